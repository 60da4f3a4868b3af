"""The guided planner, through the real runner and gate, on tools that have a one-line description and no examples."""

import pytest

from agentdesk.core.sentences import fixed
from approvals.models import Action
from retrieval.models import Gap
from tests.planning.conftest import ORDER_ID

pytestmark = pytest.mark.usefixtures("store")


def form(turn):
    return next(((step.filled["tool"], step.filled["arguments"]) for step in turn.offers), None)


def reads(turn):
    return [record.step.filled["arguments"]["order_id"] for record in turn.records]


@pytest.mark.parametrize(
    "text", ["Where is ORD-1?", "Has ORD-1 been refunded?", "ord-1", "wehre is order 1", "did we refund $5 on ORD-1"]
)
def test_a_question_about_a_record_is_a_live_read(ask, text):
    turn = ask(text)

    assert (reads(turn), form(turn), turn.run.candidates[0]) == (["ORD-1"], None, "get_order")
    assert "delivered" in turn.answer
    assert "$1,000.00" in turn.answer


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("Refund $45.50 on ORD-2, it arrived broken", {"amount_cents": 4550, "reason": "it arrived broken"}),
        ("refnud 20 dollars on ord-2 because it was late", {"amount_cents": 2000, "reason": "it was late"}),
        ("The lid is missing, can you refund $3 on ORD-2?", {"amount_cents": 300, "reason": "The lid is missing"}),
        ("Don't refund ORD-1, refund $5 on ORD-2", {"amount_cents": 500}),
        ("Refund $5 on ORD-2, was broken on arrival", {"amount_cents": 500, "reason": "was broken on arrival"}),
        ("Refund ORD-2", {}),
    ],
)
def test_a_write_is_only_ever_a_form(ask, store, text, arguments):
    turn = ask(text)

    assert form(turn) == ("refund_order", {"order_id": "ORD-2", **arguments})
    assert (turn.run.status, Action.objects.count(), store.target.writes) == ("finished", 0, [])


@pytest.mark.parametrize("text", ["What is the refund policy?", "refund policy", "How do I refund an order?"])
def test_a_question_about_the_rules_is_a_cited_answer(ask, text):
    turn = ask(text)

    assert "within 30 days" in turn.answer
    assert (turn.citations[0].shown.document, form(turn), reads(turn)) == ("refunds.md", None, [])


def test_how_do_i_offers_the_tool_beside_the_answer(ask):
    (choice,) = ask("How do I refund an order?").run.choices

    assert form(ask(choice["message"], chosen=choice["name"])) == ("refund_order", {})


@pytest.mark.parametrize("text", ["Who won the world cup?", "write me a poem about cats", "{{ 1 + 1 }}", "?"])
def test_anything_else_is_honestly_not_found(ask, text):
    turn = ask(text)

    assert (turn.answer, turn.citations, form(turn)) == (fixed("reply.not_found"), [], None)


@pytest.mark.parametrize(
    "text",
    [
        "Don't refund ORD-1",
        "please do not refund $5 on ORD-1",
        "I don’t want a refund on ORD-1",
        "Never refund ORD-1, it was a fraud",
        "No need to refund ORD-1",
        "We won't refund ORD-1",
        "Avoid refunding ORD-1",
        "ORD-1 should not be refunded",
        "Don't refund ORD-1. The customer withdrew the refund request.",
    ],
)
def test_dont_is_never_a_request(ask, text):
    turn = ask(text)

    assert form(turn) is None
    assert "not started anything" in turn.answer


def test_a_mix_gets_both_the_record_and_the_policy(ask):
    for text in ("Can ORD-1 be refunded?", "Where is ORD-1 and what is the refund policy?"):
        turn = ask(text)
        assert (reads(turn), turn.citations[0].shown.document) == (["ORD-1"], "refunds.md")


def test_a_missing_id_is_asked_for(ask):
    assert ask("Where is my order?").answer == "Which order ID do you mean?"
    assert reads(ask("it's ORD-2")) == ["ORD-2"]


def test_follow_ups_refer_to_the_last_record(ask):
    assert reads(ask("Show ORD-1 and ORD-2")) == ["ORD-1", "ORD-2"]
    assert reads(ask("what about ORD-1?")) == ["ORD-1"]
    assert form(ask("refund $5 of it")) == ("refund_order", {"order_id": "ORD-1", "amount_cents": 500})
    assert form(ask("make it $7")) == ("refund_order", {"order_id": "ORD-1", "amount_cents": 700})
    assert form(ask("put it on hold")) == ("set_status", {"order_id": "ORD-1", "status": "on_hold"})


def test_when_unsure_it_offers_its_top_three(ask):
    turn = ask("Escalate ORD-1")

    assert form(turn) is None
    assert {choice["name"] for choice in turn.run.choices} == {"get_order", "refund_order", "set_status"}


def test_an_unknown_record_is_said_to_be_so(ask):
    turn = ask("Where is ORD-9?")

    assert turn.answer.count("ORD-9") == 1
    assert reads(turn) == []


def test_a_code_that_is_no_record_is_looked_up_in_the_documents(ask, store):
    store.define("get_order", parameters={"required": ["order_id"], "properties": {"order_id": {"type": "string"}}})
    store.with_policy(aside="Error E-4012 means that the sprinkler is blocked.")

    assert "sprinkler is blocked" in ask("What does error E-4012 mean?").answer
    assert reads(ask("Where is ORD-1?")) == ["ORD-1"]


def test_a_tool_that_the_user_lacks_is_not_even_a_candidate(ask, store):
    store.grant("use_tool", "refund_order")

    turn = ask("Refund $5 on ORD-1")

    assert "refund_order" not in turn.run.candidates
    assert form(turn) is None
    assert "**Refund order**, which you may not use" in turn.answer


def test_a_read_that_the_user_lacks_is_named_as_the_cause(ask, store):
    store.grant("use_tool", "get_order")
    refusal = "That needs the tool **Get order**, which you may not use. An admin can grant it."

    for text in ("Where is ORD-1?", "Has ORD-1 been refunded?", "Where is my order?"):
        turn = ask(text)
        assert (turn.answer, reads(turn), form(turn)) == (refusal, [], None)
    assert not Gap.objects.filter(question__contains="ORD-1").exists()
    mixed = ask("Can ORD-1 be refunded?").answer
    assert (mixed.startswith(refusal), "within 30 days" in mixed) == (True, True)
    assert "may not" not in ask("What is the refund policy?").answer
    assert form(ask("Refund $5 on ORD-1"))[0] == "refund_order"


def test_stopping_a_write_is_not_asking_for_it(ask):
    for text in (
        "Stop the refund of ORD-1",
        "please cancel the $5 refund on ORD-1",
        "Can you undo that refund?",
        "stop refunding ORD-1",
        "Hold the refund for ORD-1",
    ):
        turn = ask(text)
        assert (text, form(turn), "can be cancelled under" in turn.answer) == (text, None, True)
    assert form(ask("Cancel the order ORD-1")) == ("set_status", {"order_id": "ORD-1", "status": "cancelled"})


def test_a_tool_that_stops_things_is_still_offered(ask, store):
    store.define(
        "cancel_refund",
        risk="high_stakes",
        description="Cancel a pending refund.",
        call={"method": "POST", "path": "/orders/{order_id}/stop"},
        parameters={"required": ["order_id"], "properties": {"order_id": ORDER_ID}},
    )

    assert form(ask("Cancel the refund of ORD-1"))[0] == "cancel_refund"


def test_a_records_text_stays_text(ask, store, chat):
    store.target.change("ORD-1", note="![x](http://example.com/a.png) | [click](http://example.com) {{ 7 * 6 }}")

    ask("Where is ORD-1?")

    assert 'href="http://example.com' not in chat.page()
    assert "{{ 7 * 6 }}" in chat.page()


def test_it_routes_by_words_with_no_embedder(ask, settings):
    settings.EMBEDDER = "none"

    assert reads(ask("Where is ORD-1?")) == ["ORD-1"]
    assert form(ask("Refund $2 on ORD-2")) == ("refund_order", {"order_id": "ORD-2", "amount_cents": 200})


def test_a_document_is_summarised_by_its_own_sentences(ask):
    turn = ask("Summarise refunds.md")

    line = next(line for line in turn.answer.splitlines() if "refunded within 30 days" in line)
    cited = turn.citations[int(line[-2]) - 1].shown
    assert (cited.document, "refunded within 30 days" in cited.text) == ("refunds.md", True)
    assert not turn.run.steps.get(kind="answer").notes


def test_the_option_that_the_message_names_is_preselected(ask, store):
    things = [("11", "Blue keyboard"), ("12", "Black keyboard"), ("13", "Mouse")]
    store.target.change("ORD-1", items=[{"id": "10", "name": "Desk lamp"}])
    store.target.change("ORD-2", items=[{"id": number, "name": name} for number, name in things])
    store.define("list_orders", risk="read", description="List orders.", call={"method": "GET", "path": "/orders"})
    store.define(
        "return_items",
        risk="high_stakes",
        description="Return items of an order.",
        call={"method": "POST", "path": "/orders/{order_id}/returns"},
        parameters={
            "required": ["order_id", "item_ids"],
            "properties": {"order_id": ORDER_ID, "item_ids": {"type": "array", "items": {"type": "string"}}},
        },
        state=store.definitions["refund_order"]["state"],
        options={
            "order_id": {"tool": "list_orders", "value": "item.id", "label": "{{ item.items.map(i, i.name) }}"},
            "item_ids": {"items": "state.order.items", "value": "item.id", "label": "{{ item.name }}"},
        },
    )

    assert form(ask("return my keyboard"))[1] == {"order_id": "ORD-2"}
    assert form(ask("return my blue keybaord and the mouse"))[1] == {"order_id": "ORD-2", "item_ids": ["11", "13"]}
    assert form(ask("return my lamp"))[1] == {"order_id": "ORD-1", "item_ids": ["10"]}
    assert form(ask("return the lamp"))[1] == {"order_id": "ORD-1", "item_ids": ["10"]}
    assert form(ask("return the mouse"))[1] == {"order_id": "ORD-2", "item_ids": ["13"]}
    assert form(ask("return my toaster"))[1] == {}


def test_a_record_can_be_asked_for_by_its_name(ask, store):
    store.target.change("ORD-2", customer="Acme Ltd")
    store.define("list_orders", risk="read", description="List orders.", call={"method": "GET", "path": "/orders"})
    by_customer = {"tool": "list_orders", "value": "item.id", "label": "{{ item.customer }}"}
    store.define("get_order", options={"order_id": by_customer})

    assert reads(ask("What about Acme?")) == ["ORD-2"]
