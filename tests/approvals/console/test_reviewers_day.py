"""A reviewer's day in a browser."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.approvals.console.pages import page_of, signed_in
from tests.support.axe import check_page, findings
from tests.support.browser import LAPTOP, announce


@pytest.mark.integration
def test_a_reviewers_day(chromium, transactional_db, desk, page_as):
    desk.with_policy()
    page = page_as(desk.reviewer)
    page.goto("/review/")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    run_id = uuid4()
    approved, rejected = desk.refund(4550, request_text="It arrived broken"), desk.refund(900, "ORD-2")
    together = [desk.refund(amount, run_id=run_id) for amount in (100, 200)]
    announce(page)
    expect(page).to_have_title("(4) Waiting · Review · agentdesk")
    check_page(page)
    page.keyboard.press("/")
    page.keyboard.type("broken")
    expect(page.locator("[data-row]")).to_have_count(1)
    for key in ("Escape", "j"):
        page.keyboard.press(key)
    page.wait_for_url(f"**{page_of(approved)}?q=broken")
    page.get_by_role("searchbox").clear()
    expect(page.locator("[data-row]")).to_have_count(4)
    page.keyboard.press("Escape")

    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    for answer in ("It arrived broken", "What changes", "cannot be undone", "within 30 days", "What was checked"):
        box = page.get_by_text(answer).first.bounding_box()
        assert box["y"] + box["height"] < LAPTOP["height"], answer
    check_page(page)
    desk.target.change("ORD-2", status="returned")
    page.keyboard.press("a")
    assert not approved.decisions.exists()
    page.keyboard.press("Enter")

    page.wait_for_url(f"**{page_of(rejected)}")
    expect(page.get_by_text("it will stop as stale")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    expect(page.locator(".htmx-request, .htmx-added")).to_have_count(0)
    page.keyboard.press("r")
    page.keyboard.type("Already returned")
    signed_in(desk.second_reviewer).post(page_of(rejected), {"do": "say", "comment": "Which carrier?"})
    announce(page)
    expect(page.get_by_text("Which carrier?")).to_be_visible()
    expect(page.get_by_label("Comment")).to_have_value("Already returned")
    page.keyboard.press("Control+Enter")

    page.get_by_role("link", name="Decide together").click()
    check_page(page)
    page.get_by_role("button", name="Approve those ticked").click()
    expect(page.get_by_text("You approved 2 requests: 2 running.")).to_be_visible()
    statuses = [desk.view(action).action.status for action in (approved, rejected, *together)]
    assert statuses == ["approved", "rejected", "approved", "approved"]

    for path in (f"{page_of(desk.refund(7))}edit/", "/review/away/"):
        page.goto(path)
        check_page(page)
    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert any("button-name" in finding for finding in findings(page))
