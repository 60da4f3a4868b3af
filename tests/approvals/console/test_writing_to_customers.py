"""Reviewers know what reaches a customer, and staff carry out a customer's draft."""

import pytest
from playwright.sync_api import expect

from agentdesk.notifications.models import Notification
from approvals.actions import decisions, undo
from approvals.autonomy.slices import trials_of
from tests.approvals.console.pages import listed, page_of, press, read, signed_in, words
from tests.notifications.conftest import deliver  # noqa: F401
from tests.support.axe import check_page
from tests.support.browser import announce


@pytest.fixture
def customer(shop):
    return shop.customer().user


def test_a_note_for_staff_is_never_sent_as_a_question(desk, customer):
    action = desk.refund(user=customer)
    refused = press(desk.reviewer, action, "say", comment="Smells of fraud.")
    assert refused.status_code == 400 and "Smells of fraud." in words(refused) and not action.comments.exists()
    press(desk.reviewer, action, "say", comment="Smells of fraud.", message="Was it opened?")
    assert [each.text for each in desk.view(action, customer).told.remarks] == ["Was it opened?"]


@pytest.mark.parametrize(
    ("typed", "status"),
    [({}, "awaiting_review"), ({"comment": "Fraud?"}, "rejected"), ({"message": "It was worn."}, "rejected")],
)
def test_a_rejection_needs_a_message_or_a_note(desk, customer, typed, status):
    press(desk.reviewer, action := desk.refund(user=customer), "reject", **typed)
    assert action.status == status


def test_each_field_says_who_reads_it(desk, customer):
    theirs = page_of(desk.refund(user=customer))
    assert "Note for staff · the customer never sees it" in read(desk.reviewer, theirs)
    assert "The customer sees only the new values." in read(desk.reviewer, f"{theirs}edit/")
    assert "Message to the customer" not in read(desk.reviewer, page_of(desk.refund()))


def test_what_a_customer_types_stays_text(desk, shop):
    typed = "<a href='//x'>**Approved**</a> [here](//x)"
    customer = shop.customer(name=typed).user
    action = desk.set_status(typed, user=customer, request_text=typed)
    decisions.say(action_id=action.pk, user=customer, text=typed)
    page = signed_in(desk.reviewer).get(page_of(desk.decide(action, comment=typed)))
    assert words(page).count(typed) >= 5
    assert "href='//x'" not in page.text and 'href="//x"' not in page.text


def test_admins_carry_out_a_customers_draft_that_has_no_reviewers(desk, customer, admin, deliver):  # noqa: F811
    desk.grant("review_tool", "refund_order")
    desk.rule(tool="refund_order", effect="draft")
    theirs, a_colleagues = desk.refund(user=customer), desk.refund()
    deliver()
    assert [each.user for each in Notification.objects.filter(action=theirs)] == [admin]
    assert listed(admin, "/review/drafts/") == [theirs]
    assert press(admin, a_colleagues, "done", comment="By phone.").status_code == 403
    press(admin, theirs, "done", comment="By phone.")
    assert theirs.status == "succeeded"


def test_staff_who_want_an_undo_ask_staff(desk, customer, admin, deliver):  # noqa: F811
    action = desk.run(desk.set_status(user=customer))
    assert desk.view(action, customer).may_undo
    undo.ask_for(action_id=action.pk, user=desk.reviewer, reason="A mistake.")
    deliver()
    assert [each.user for each in Notification.objects.filter(news__event="undo_asked")] == [admin]


def test_what_customers_confirm_or_undo_moves_no_tool_up_or_down(desk, customer):
    tool = desk.define("set_status", stage="with_approval")
    for status in "abc":
        done = desk.run(desk.set_status(status, user=customer))
        assert desk.run(undo.undo(action_id=done.pk, user=customer, channel="chat")).status == "succeeded"
    assert (trials_of(tool), tool.demotions.count()) == ([], 0)


@pytest.mark.integration
def test_a_message_goes_to_its_own_customer_and_the_note_stays(chromium, transactional_db, desk, customer, page_as):
    first, second = (
        desk.refund(user=customer, request_text="It arrived broken."),
        desk.refund(900, "ORD-2", user=customer),
    )
    page = page_as(desk.reviewer)
    page.goto(page_of(first))
    message, note = page.get_by_label("Message to the customer"), page.get_by_label("Note for staff")
    note.fill("Third one this month.")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    page.keyboard.type("It has been worn.")
    check_page(page)
    decisions.say(action_id=first.pk, user=customer, text="Any news?")
    announce(page)
    expect(page.get_by_text("Any news?")).to_be_visible()
    expect(message).to_have_value("It has been worn.")
    page.keyboard.press("Control+Enter")

    page.wait_for_url(f"**{page_of(second)}")
    expect(message).to_have_value("")
    expect(note).to_have_value("")
    assert desk.said(first, customer) == "Our team did not approve this request. Our team says: “It has been worn.”"
    assert first.decisions.get().comment == "Third one this month."
