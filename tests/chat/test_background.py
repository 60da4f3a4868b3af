"""What a reviewer sees of the conversation behind an action."""

import pytest
from playwright.sync_api import expect

from tests.approvals.console.pages import page_of, read
from tests.runs.steps import answer, look, refund, search
from tests.support.axe import check_page
from tests.support.browser import PHONE


def converse(chat):
    """A question, a lookup, the request, and a later remark."""
    chat.script([search()], lambda situation: [answer("Within thirty days.", citations=cited(chat))])
    chat.say("How long is the window?")
    chat.script([look()], [answer("It was delivered.")])
    chat.say("Where is ORD-1?")
    chat.script([refund()])
    [action] = chat.actions(chat.say("Refund $45.50 on it"))
    chat.script([answer("Noted.")])
    chat.say("By the way, about my holiday")
    return action


def cited(chat):
    return chat.conversation.runs.last().steps.get(kind="search").passage_ids[:1]


def test_a_reviewer_sees_the_earlier_turns_and_what_was_retrieved_but_nothing_later(chat, admin):
    chat.desk.with_policy()
    action = converse(chat)
    page = read(chat.desk.reviewer, page_of(action))
    for words in ("How long is the window?", "Within thirty days.", "Where is ORD-1?", "that the agent retrieved"):
        assert words in page
    assert "holiday" not in page
    assert "It was delivered." not in page and "The reply is withheld" in page  # Finance may not look an order up.
    assert "How long is the window?" not in read(admin, page_of(action))


def test_a_turn_about_a_document_that_the_reviewer_may_not_read_is_withheld_with_its_question(chat):
    chat.desk.with_policy(read_by=("support",))
    page = read(chat.desk.reviewer, page_of(converse(chat)))
    assert "A turn is withheld" in page and "Where is ORD-1?" in page
    for words in ("the window", "thirty days", "30 days", "Refund policy"):
        assert words not in page


@pytest.mark.integration
def test_a_review_in_the_browser(chromium, transactional_db, chat, page_as):
    desk = chat.desk
    desk.with_policy()
    desk.decide(desk.refund(4000, "ORD-2"), verdict="reject", comment="Ask for a photograph")
    desk.target.change("ORD-1", items=[{"name": "Desk lamp", "quantity": 2, "price_cents": 2275}])
    action, page = converse(chat), page_as(desk.reviewer)
    page.goto(page_of(action))
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    expect(page.get_by_role("table", name="Items").get_by_role("row").last).to_have_text("Desk lamp 2 $22.75")
    expect(page.get_by_role("region", name="What led to this")).to_contain_text("Where is ORD-1?")
    expect(page.get_by_role("region", name="How like requests were decided")).to_contain_text("Ask for a photograph")
    for jargon in ("argument", "caller", "items 1", "get_order", "refund_order"):
        assert jargon not in page.locator("#action").inner_text().lower()
    check_page(page)

    page.set_viewport_size(PHONE)
    for name in ("Approve", "Reject"):
        button = page.get_by_role("button", name=name, exact=True)
        expect(button).to_be_in_viewport(ratio=1)
        assert button.bounding_box()["height"] >= 44


def test_what_a_withheld_turn_searched_for_is_withheld_too(chat):
    chat.desk.with_policy()
    chat.script([look()], [search("water the office plants")], [answer()])
    chat.say("Look at ORD-1, and find the rule for what its note says")
    chat.script([refund()])
    [action] = chat.actions(chat.say("Refund $45.50 on ORD-1"))
    assert "Gardening" not in read(chat.desk.reviewer, page_of(action))
