"""Traces and notifications in a browser, against the demo with real workers."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.support.axe import check_page

pytestmark = pytest.mark.integration


def test_a_request_is_announced_live_and_can_be_traced(page_for, demo_stack):
    reviewer = page_for("reviewer2")
    reviewer.goto("/notifications/")
    arguments = {"order_id": "ORD-3029", "amount_cents": 123, "reason": "A scratch"}
    demo_stack.api("requester").post("actions/", json={"agent": "desk", "tool": "refund_order", "arguments": arguments})
    notification = reviewer.get_by_role("link", name="To review: Refund $1.23")
    expect(notification).to_be_visible()
    check_page(reviewer)
    notification.click()
    action = reviewer.url
    reviewer.get_by_role("button", name="Approve").click()
    expect(reviewer.get_by_text("You approved")).to_be_visible()
    reviewer.goto(action)
    expect(reviewer.locator("#status")).to_have_text("Succeeded")

    page = page_for("admin")
    page.goto("/traces/")
    page.get_by_label("Record").fill("ORD-3029")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**record=ORD-3029**")
    check_page(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig")))
    assert ("action.voted", "reviewer2") in [(row["kind"], row["actor"]) for row in rows]
    page.get_by_role("link", name="Voted to approve").first.click()
    expect(page.get_by_text("The target replied")).to_be_visible()
    check_page(page)
    for path in ("/traces/dashboard/", "/notifications/preferences/", "/notifications/endpoints/new/slack/?shared"):
        page.goto(path)
        check_page(page)


def test_a_granted_auditor_reads_an_action_and_the_dashboard(chromium, transactional_db, desk, auditor, page_as):
    desk.with_policy()
    action = desk.run(desk.refund())
    page = page_as(auditor)
    page.goto(f"/traces/actions/{action.pk}/")
    expect(page.get_by_text("What was sent is withheld")).to_contain_text("the Audit grant on “Refund order”")
    check_page(page)

    desk.grant("audit_tool", "refund_order", "compliance")
    page.get_by_role("link", name="The action").click()
    sent = page.get_by_role("region", name="What was sent")
    sent.locator("summary").click()
    expect(sent.get_by_text("/orders/ORD-1/refunds")).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="Trace").click()
    expect(page.locator(".trace-exchange").get_by_text("/orders/ORD-1/refunds").first).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="Audit", exact=True).click()
    expect(page.get_by_role("link", name="Voted to approve")).to_be_visible()
    check_page(page)

    page.goto("/traces/dashboard/?days=7")
    writes = page.get_by_role("region", name="Writes proposed")
    expect(writes).to_contain_text("Up from none")
    days = writes.locator(".day")
    writes.get_by_role("img").focus()
    page.keyboard.press("ArrowLeft")
    expect(days.nth(5).locator(".tip")).to_be_visible()
    days.last.locator("> rect").hover()
    expect(days.last.locator(".tip .value").first).to_have_text("1")
    expect(writes.locator(".tip:visible")).to_have_count(1)
    expect(writes.get_by_role("row")).to_have_count(8)
    check_page(page)
