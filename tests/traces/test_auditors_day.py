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
