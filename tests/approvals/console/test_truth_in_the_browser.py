"""An action that is overtaken while it waits, as its reviewer meets it."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from approvals.execution import lookout
from tests.approvals.console.pages import page_of
from tests.approvals.console.test_telling_the_truth import FROZEN
from tests.support.axe import check_page
from tests.support.browser import LAPTOP, PHONE, announce

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("chromium", "transactional_db")]


def test_a_lost_right_shows_in_the_row_and_on_the_open_review(desk, page_as):
    action = desk.refund()
    page = page_as(desk.reviewer)
    page.goto(page_of(action))
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    desk.grant("use_tool", "refund_order")
    lookout.sweep()
    announce(page)
    expect(page.get_by_text("This can no longer go through")).to_be_visible()
    expect(page.locator("#queue").get_by_text("Will be stopped")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    expect(page.get_by_label("Comment")).to_have_value("Access to this was taken away after you asked.")
    check_page(page)
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_text("You rejected")).to_be_visible()
    assert "taken away" in desk.said(action)


def test_an_approval_under_an_older_rule_is_shown_again(desk, page_as):
    action = desk.refund()
    page = page_as(desk.reviewer)
    page.goto(page_of(action))
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    page.get_by_label("Comment").fill("Looks fine")
    desk.rule("large refunds", tool="refund_order", effect="review", quorum=2)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert").filter(has_text="was not taken")).to_be_visible()
    expect(page.get_by_text("It needs 2 approvals from finance.")).to_be_visible()
    expect(page.get_by_label("Comment")).to_have_value("Looks fine")
    assert not action.decisions.exists()
    check_page(page)


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_late_notice_leaves_approve_where_it_is(desk, page_as, size):
    action = desk.refund()
    desk.target.change("ORD-1", status="returned")
    page, held = page_as(desk.reviewer), []
    page.set_viewport_size(size)
    page.route("**/look/", lambda route: held.append(route), times=1)
    with page.expect_request("**/look/"):
        page.goto(page_of(action))
    page.evaluate("document.fonts.ready")
    approve = page.get_by_role("button", name="Approve")
    place = approve.bounding_box()
    held[0].continue_()
    expect(approve).to_be_disabled()
    expect(page.get_by_label("Comment")).not_to_be_empty()
    expect(page.locator("#drift").get_by_role("cell", name="returned")).to_be_in_viewport()
    assert approve.bounding_box() == pytest.approx(place, abs=1)


def test_the_message_follows_an_approval_while_the_reviewer_has_moved_on(desk, page_as):
    action, following = desk.refund(), desk.refund(900, "ORD-2")
    page = page_as(desk.reviewer)
    page.goto(page_of(action))
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    desk.target.change("ORD-1", status="returned")
    page.get_by_role("button", name="Approve").click()
    page.wait_for_url(f"**{page_of(following)}")
    expect(page.locator(".decided")).to_contain_text("It is running")
    desk.execute(action)
    expect(page.locator(".decided .warning")).to_contain_text("Stopped as stale. Nothing was changed.")
    check_page(page)


def test_a_batch_shows_drift_and_adds_up_what_is_ticked(desk, page_as):
    desk.with_policy()
    desk.target.add_order("ORD-3")
    run_id = uuid4()
    actions = [desk.refund(cents, f"ORD-{n}", run_id=run_id) for n, cents in enumerate((1999, 64000, 3456), start=1)]
    desk.target.change("ORD-2", status="returned")
    page = page_as(desk.reviewer)
    page.goto(f"/review/plans/{run_id}/")
    expect(page.get_by_role("cell", name="returned")).to_be_visible()
    expect(page.locator(".batch-total")).to_have_text("2 of 3 ticked Total $54.55")
    page.get_by_role("checkbox", name="ORD-3").uncheck()
    expect(page.locator(".batch-total")).to_have_text("1 of 3 ticked Total $19.99")
    desk.with_policy(text=FROZEN)
    page.get_by_role("button", name="Approve those ticked").click()
    expect(page.get_by_text("until the audit is over")).to_be_visible()
    check_page(page)
    page.get_by_role("checkbox", name="ORD-1").check()
    page.get_by_role("button", name="Approve those ticked").click()
    expect(page.get_by_text("You approved")).to_be_visible()
    assert [desk.view(each).action.status for each in actions] == ["approved", "awaiting_review", "awaiting_review"]
