"""The main job in a browser, against real workers and the store: ask, look up, request, review, write, configure."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.journeys.chatting import expect_status, start_chat, submit_form
from tests.support.browser import sign_in
from tests.support.building import compare


@pytest.fixture
def enter(open_page, demo_stack):
    """`enter("reviewer")` is a new browser, signed in with the demo's one click."""

    def as_(username):
        page = open_page(demo_stack.url)
        page.goto("/")
        page.get_by_role("button", name=username, exact=True).click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    return as_


@pytest.fixture
def ask_for_refund(enter):
    """The requester's card, which stays open, and a reviewer's page on the same action."""

    def ask(text, summary):
        card = submit_form(start_chat(enter("requester"), text), summary)
        expect_status(card, "awaiting_review")
        card.page.evaluate("window.neverReloaded = true")
        review = enter("reviewer")
        review.get_by_role("link", name=summary).click()
        return card, review

    return ask


def refunds(store, order):
    return [refund["amount_cents"] for refund in store.get(f"/orders/{order}/refunds").json()]


@pytest.mark.integration
def test_a_question_gets_a_cited_answer_from_what_one_may_read(open_page, demo_stack, enter):
    page = sign_in(open_page(demo_stack.url), "requester", demo_stack.set_password("requester"))

    start_chat(page, "How long does a refund take?")
    expect(page.locator(".answer")).to_contain_text("5 to 7 business days")
    page.locator(".citations a").first.click()
    expect(page.get_by_role("dialog").locator("mark").first).to_contain_text("5 to 7 business days")
    page.get_by_role("link", name="Open the whole document").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Refund policy")

    question = "What is the goodwill budget?"
    expect(start_chat(enter("reviewer"), question).locator(".answer")).to_contain_text("$12,000")
    expect(start_chat(page, question).locator(".answer")).to_contain_text(re.compile("not find|may not answer"))
    expect(page.locator("main")).not_to_contain_text("$12,000")


@pytest.mark.integration
def test_a_lookup_is_answered_by_a_live_read(enter, store):
    page = enter("requester")
    expect(start_chat(page, "Where is ORD-1042?").locator(".record-card")).to_contain_text(re.compile("shipped", re.I))

    store.post("/back-office/ORD-1042", data={"status": "delivered"})
    expect(start_chat(page, "Where is ORD-1042?").locator(".record-card")).to_contain_text(
        re.compile("delivered", re.I)
    )
    store.post("/back-office/ORD-1042", data={"status": "shipped"})

    expect(start_chat(page, "Where is ORD-9999?").locator("main")).to_contain_text("There is no order ORD-9999")


def test_an_approved_refund_is_written_reported_and_audited(ask_for_refund, store, demo_stack):
    request = "Refund $45.50 on ORD-2210, it arrived broken"
    card, review = ask_for_refund(request, "Refund $45.50 on ORD-2210")

    expect(review.get_by_role("region", name="The request")).to_contain_text(request)
    expect(review.get_by_role("row", name="Order refunded $0.00 $45.50")).to_be_visible()
    expect(review.get_by_role("region", name="The request")).to_contain_text(re.compile(r"Amount\s+\$45\.50"))
    expect(review.get_by_role("region", name="The record")).to_contain_text("Sample Bakery")
    expect(review.get_by_role("region", name="What the policy says")).to_contain_text("Refund policy")
    assert refunds(store, "ORD-2210") == []
    review.get_by_label("Comment").fill("The photo shows the crack.")
    review.get_by_role("button", name="Approve").click()

    expect_status(card, "succeeded")
    assert card.page.evaluate("window.neverReloaded")
    assert refunds(store, "ORD-2210") == [4550]
    events = demo_stack.python(
        "import json; from agentdesk.core.models import AuditEvent\n"
        f"events = AuditEvent.objects.filter(action_id={card.get_attribute('id').removeprefix('action-')!r})\n"
        "print(json.dumps([[event.kind, event.payload.data] for event in events.order_by('id')]))"
    )
    steps = dict(json.loads(events))
    assert (steps["action.proposed"]["actor"], steps["action.proposed"]["request"]) == ("requester", request)
    assert steps["action.proposed"]["passage_ids"]
    assert {"action.approved", "action.executing", "action.succeeded"} <= steps.keys()
    assert "The photo shows the crack." in events
    demo_stack.run("audit", "verify")


@pytest.mark.integration
def test_a_rejected_refund_is_not_written_and_the_requester_reads_why(ask_for_refund, store):
    card, review = ask_for_refund("Refund $20 on ORD-3004, the box was dented", "Refund $20.00 on ORD-3004")

    review.get_by_label("Comment").fill("A dented box is not damage.")
    review.get_by_role("button", name="Reject").click()

    expect_status(card, "rejected")
    expect(card).to_contain_text("A dented box is not damage.")
    assert refunds(store, "ORD-3004") == []


def test_a_refund_stops_as_stale_if_the_order_changed_while_it_waited(ask_for_refund, store, demo_stack):
    card, review = ask_for_refund("Refund $30 on ORD-3008, a lamp is scratched", "Refund $30.00 on ORD-3008")

    with review.expect_popup() as opened:
        review.get_by_role("link", name="Open the sample store").click()
    opened.value.get_by_label("Refund on ORD-3008").fill("29.99")
    opened.value.get_by_role("button", name="Save ORD-3008").click()
    expect(opened.value.get_by_role("status")).to_have_text("Saved ORD-3008.")
    review.get_by_role("button", name="Read again").click()
    expect(review.get_by_text("This can no longer go through")).to_be_visible()
    expect(review.get_by_role("button", name="Approve")).to_be_disabled()

    api, path = demo_stack.api("reviewer", "decide"), f"actions/{card.get_attribute('id').removeprefix('action-')}/"
    api.post(f"{path}decisions/", json={"verdict": "approve", "digest": api.get(path).json()["digest"]})
    expect_status(card, "stale")
    expect(card).to_contain_text("was $0.00, now $29.99")
    assert refunds(store, "ORD-3008") == [2999]


@pytest.mark.integration
def test_an_admins_edits_of_a_rule_a_tool_and_a_grant_hold_for_the_next_call(enter, demo_stack):
    admin, api = enter("admin"), demo_stack.api("requester")

    def next_call():
        body = {"agent": "desk", "tool": "hold_order", "arguments": {"order_id": "ORD-3006"}}
        action = api.post("actions/", json=body).json()
        api.post(f"actions/{action['id']}/cancel/")
        return action["status"], action["summary"]

    def save():
        admin.get_by_role("button", name="Save", exact=True).click()
        expect(admin.locator(".notice.success")).to_be_visible()

    assert next_call() == ("awaiting_confirmation", "Put ORD-3006 on hold")

    admin.goto("/admin/rules/new/")
    admin.locator("[name=name]").fill("holding this order needs review")
    admin.get_by_label("Hold order", exact=True).check()
    compare(admin.get_by_role("group", name="Only when"), "Order", "is", typed="ORD-3006")
    admin.locator("[name=effect]").select_option("review")
    save()
    assert next_call()[0] == "awaiting_review"

    admin.goto("/admin/tools/?q=hold_order")
    admin.get_by_role("link", name="Hold order", exact=True).click()
    admin.get_by_role("navigation", name="Steps").get_by_role("link", name="Wording").click()
    admin.get_by_role("textbox", name="Summary", exact=True).fill("Keep «Order» in the warehouse")
    save()
    assert next_call()[1] == "Keep ORD-3006 in the warehouse"

    admin.goto("/admin/grants/?q=hold_order")
    admin.get_by_label("support may use Hold order").uncheck()
    admin.get_by_role("button", name="Save anyway").click()
    expect(admin.get_by_text("Saved: support may no longer use")).to_be_visible()
    assert next_call()[0] == "denied"
    admin.get_by_label("support may use Hold order").check()
    expect(admin.get_by_text("Saved: support may now use")).to_be_visible()
    assert next_call()[0] == "awaiting_review"
