"""Plans, forms and playbooks in a browser."""

import pytest
from playwright.sync_api import expect

from agentdesk.chat.models import Run
from approvals.actions import decisions
from approvals.models import Action
from tests.approvals.console.pages import page_of
from tests.runs.test_playbook_records import ORDERS, halfway
from tests.runs.test_playbooks import LOOK, refund, save, start, status  # noqa: F401
from tests.support.axe import check_page
from tests.support.browser import announce

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("chromium", "transactional_db")]


def press(chat, page, button):
    """Click, let the workers do what that woke, and tell the page."""
    with page.expect_response(lambda response: response.request.method == "POST" and response.status == 204):
        button.click()
    chat.drain()
    announce(page, "chat")


def test_a_timeline_stays_as_the_person_left_it(chat, start, page_as):  # noqa: F811
    chat.desk.rule("two", tool="refund_order", effect="review", quorum=2)
    chat.desk.rule("ask", tool="set_status", when="args.status == 'b'", effect="confirm")
    save(
        {**LOOK, "title": "Look it up"},
        status("hold", "a", title="Hold it", after="order"),
        refund(after="hold", title="Pay back"),
        status("release", "b", title="Release it", after="refund"),
    )
    run = start()
    page = page_as(chat.user)
    page.goto(run.conversation.get_absolute_url())
    plan = page.locator(".plan")
    look, hold, pay, release = (plan.locator(".steps > li").nth(place) for place in range(4))
    expect(plan.locator(".plan-summary")).to_contain_text("2 of 4 done")
    expect(page.locator(".action-card:visible")).to_have_count(0)
    look.get_by_text("Look it up").click()
    expect(look.locator(".record-card")).to_be_visible()

    waiting = chat.actions(run)[-1]
    decisions.say(action_id=waiting.pk, user=chat.desk.reviewer, text="Why a quarter?")
    announce(page, "actions")
    answer = pay.get_by_label("Your answer")
    answer.fill("Because of the")
    check_page(page)
    chat.decide(waiting)
    announce(page, "actions")
    expect(pay.locator(".outcome")).to_contain_text("It needs 1 approval")
    expect(answer).to_be_focused()
    page.keyboard.type(" dent")
    expect(answer).to_have_value("Because of the dent")
    press(chat, page, pay.get_by_role("button", name="Answer"))
    expect(pay.locator(".action-card")).to_be_hidden()
    expect(pay.locator("summary")).to_be_focused()

    reviewing = page_as(chat.desk.second_reviewer)
    reviewing.goto(page_of(waiting))
    expect(reviewing.locator(".rest-of-plan [aria-current]")).to_contain_text("Pay back")
    check_page(reviewing)

    chat.decide(waiting, chat.desk.second_reviewer)
    announce(page, "actions")
    expect(release.get_by_role("button", name="Confirm")).to_be_visible()
    expect(pay.locator("summary")).to_be_focused()
    press(chat, page, release.get_by_role("button", name="Confirm"))
    expect(plan).to_have_attribute("data-status", "done")
    expect(look.locator(".record-card")).to_be_visible()
    expect(page.locator(".action-card:visible")).to_have_count(0)
    hold.locator("summary").click()
    expect(hold.get_by_role("button", name="Undo")).to_be_visible()


def test_a_playbook_stopped_halfway_is_undone_from_its_next_form(chat, start, page_as):  # noqa: F811
    chat.desk.define("get_order", options=ORDERS)
    chat.desk.target.change("ORD-1", name="Sample Bakery")
    halfway(chat, start)
    page = page_as(chat.user)
    page.goto("/playbooks/")
    expect(page.locator(".playbook-run")).to_contain_text("Tidy up: Sample Bakery")
    check_page(page)
    page.get_by_role("button", name="Start Tidy up").click()
    page.wait_for_url("**/chat/*/")
    chat.drain()
    announce(page, "chat")
    form, earlier = page.locator("form.offer"), page.locator(".unfinished")
    expect(form.locator(".steps > li")).to_have_count(4)
    form.get_by_label("Order").select_option(label="ORD-1")
    expect(earlier).to_contain_text("Your earlier run was not finished")
    check_page(page)

    press(chat, page, form.get_by_role("button", name="Submit"))
    expect(page.locator(".plan")).to_contain_text("It is on hold.")
    expect(page.get_by_role("heading", level=1)).to_have_text("Tidy up: Sample Bakery")
    press(chat, page, earlier.get_by_role("button", name="Undo"))
    expect(earlier.get_by_role("button", name="Confirm")).to_be_visible()
    check_page(page)
    press(chat, page, earlier.get_by_role("button", name="Confirm"))
    expect(earlier).to_contain_text("has been undone")
    press(chat, page, page.get_by_role("button", name="Start again"))
    press(chat, page, form.get_by_role("button", name="Submit"))
    expect(page.locator(".plan").last).to_contain_text("Waiting for review")
    assert chat.decide(chat.actions(Run.objects.last())[-1]).status == "finished"


def test_submit_is_not_ready_under_a_refusal(chat, page_as):
    filled = {"order_id": "ORD-1", "amount_cents": 200_000}
    chat.script([{"id": "form", "do": "form", "tool": "refund_order", "arguments": filled, "verbatim": True}])
    chat.say("Refund $2,000 on ORD-1")
    page = page_as(chat.user)
    page.goto(chat.conversation.get_absolute_url())
    form, submit = page.locator("form.offer"), page.get_by_role("button", name="Submit")
    expect(form).to_contain_text("This cannot go ahead")
    expect(submit).to_be_disabled()
    check_page(page)
    chat.desk.target.change("ORD-1", total_cents=300_000)
    form.get_by_role("button", name="Check again").click()
    expect(submit).to_be_enabled()
    form.get_by_label("Amount").fill("4000")
    expect(submit).to_be_disabled()
    form.get_by_label("Amount").fill("40")
    press(chat, page, submit)
    expect(page.locator(".stages [aria-current]")).to_have_text("Review")
    assert Action.objects.get().arguments["amount_cents"] == 4000
