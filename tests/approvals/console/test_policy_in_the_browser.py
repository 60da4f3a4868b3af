"""The policy on a review, and a change to it, as a reviewer meets them."""

import pytest
from playwright.sync_api import expect

from tests.approvals.console.pages import page_of
from tests.support.axe import check_page
from tests.support.browser import announce
from tests.support.policies import FREEZE, SECTIONS, with_policies, write

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("chromium", "transactional_db")]


def test_the_rule_for_the_case_is_open_with_its_sentence_marked(desk, page_as):
    action = with_policies(desk).refund(request_text="It arrived broken")
    page = page_as(desk.reviewer)
    page.goto(page_of(action))
    policy = page.get_by_role("region", name="What the policy says")
    expect(policy.locator("summary strong")).to_have_text(["Damaged or broken goods", "Refund amounts and approval"])
    expect(policy.locator("mark:visible")).to_have_text(
        "If an item arrives broken or damaged, refund its price in full."
    )
    check_page(page)
    policy.get_by_text("Refund amounts and approval").click()
    expect(policy.locator("mark:visible")).to_have_count(2)
    page.on("dialog", lambda dialog: dialog.accept())
    policy.get_by_role("button", name="Wrong passage?").last.click()
    expect(policy.get_by_role("button", name="Wrong passage?")).to_have_count(1)
    expect(policy.locator("mark:visible")).to_have_count(2)


def test_a_new_section_is_shown_before_an_approval_is_taken_and_a_changed_one_as_a_difference(desk, page_as):
    action = with_policies(desk).refund(request_text="It arrived broken")
    page = page_as(desk.reviewer)
    page.goto(page_of(action))
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    write(*SECTIONS, FREEZE)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#drift ins")).to_have_text("No refunds may be issued until the audit is over.")
    expect(page.locator("#drift")).to_contain_text("The change will not stop it")
    assert not action.decisions.exists()
    check_page(page)

    write(*(each.replace("$500", "$20") for each in SECTIONS))
    announce(page)
    expect(page.locator("#drift del")).to_have_text("$500")
    expect(page.locator("#drift del")).to_have_css("text-decoration-line", "line-through")
    expect(page.locator("#drift ins")).to_have_css("text-decoration-line", "underline")
    expect(page.locator("#drift")).to_contain_text("it will stop as stale")
    check_page(page)
