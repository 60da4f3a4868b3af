"""The model planner, through the real runner and gate, with a scripted model across HTTP."""

import pytest

from agentdesk.planning.model_planner.remarks import UNCHANGED
from agentdesk.planning.models import ModelCall
from agentdesk.planning.specs import AgentOptions
from agentdesk.runs.progress import causes_of_notices
from approvals.models import Action
from tests.support.scripted_model import calls, fails, says

READ = calls("get_order", order_id="ORD-1")
REFUND = calls("refund_order", order_id="ORD-1", amount_cents=4550)


def kinds(turn):
    return [step.kind for step in turn.state.children(None)]


def limit(store, **options):
    store.agent.options = AgentOptions(**options).stored()
    store.agent.save()


def test_a_models_number_opens_its_source_at_the_words_it_drew_on(ask, chat, modelled):
    modelled.script(says("You can get an order refunded for 30 days [1]."))

    turn = ask("What is the refund policy?")

    path = f"/chat/{chat.conversation.pk}/answers/{turn.answers[0].step.pk}/sources/1/"
    assert f'<a class="marker" href="{path}"' in chat.page()
    assert "within 30 days.</mark>" in chat.client.get(path).text


def test_a_plain_question_costs_one_search_and_one_call(ask, modelled):
    modelled.script(says("Within 30 days [1]."))

    turn = ask("What is the refund policy?")

    assert (kinds(turn), len(modelled.heard), turn.warnings) == (["search", "answer"], 1, [])
    assert (turn.answer, turn.citations[0].shown.document) == ("Within 30 days [1].", "refunds.md")
    assert ModelCall.objects.get().run_id == turn.run.pk


def test_a_sentence_that_restates_a_passage_cites_it_even_without_a_number(ask, modelled):
    modelled.script(says("Delivered orders are refunded within 30 days. Have a lovely afternoon."))

    turn = ask("What is the refund policy?")

    assert turn.answer == "Delivered orders are refunded within 30 days. [1] Have a lovely afternoon."
    assert turn.citations[0].shown.document == "refunds.md"


def test_a_made_up_citation_is_removed_and_flagged(ask, modelled):
    modelled.script(says("Unicorns approve everything [7]."))

    turn = ask("What is the refund policy?")

    assert (turn.answer, turn.citations) == ("Unicorns approve everything.", [])
    assert "not retrieved" in turn.warnings[0]


def test_an_answer_without_evidence_says_so(ask, modelled):
    modelled.script(calls("search_documents", query="football champions"), says("Spain."))

    turn = ask("Who won the world cup?")

    assert kinds(turn) == ["search", "search", "answer"]
    assert "do not rely" in turn.warnings[0]


def test_state_is_read_live_even_if_the_model_would_guess(ask, modelled):
    modelled.script(says("It has surely shipped."), says("It was delivered."))

    turn = ask("Where is ORD-1?")

    assert (kinds(turn), turn.answer) == (["call", "answer"], "It was delivered.")
    assert '"status": "delivered"' in modelled.heard[1].results[0]


def test_a_write_waits_for_review_and_the_model_gets_its_result(ask, chat, store, modelled):
    modelled.script(READ, REFUND, says("Anything else?"))

    waiting = ask("Refund $45.50 on ORD-1")
    assert (waiting.run.status, store.target.writes) == ("waiting", [])
    finished = chat.decide(Action.objects.get())

    assert (finished.status, len(store.target.ledger)) == ("finished", 1)
    assert "4550" in modelled.heard[2].results[1]


@pytest.mark.parametrize(
    ("said", "stray"), [("$45.50", []), ("$455.00", ["$455.00"]), ("54.50 dollars", ["54.50 dollars"])]
)
def test_a_closing_amount_that_the_record_does_not_have_is_flagged(ask, chat, modelled, said, stray):
    modelled.script(READ, REFUND, says(f"I have refunded {said} of the $1,000.00."))
    ask("Refund $45.50 on ORD-1")
    warnings = ask.view(chat.decide(Action.objects.get())).warnings
    assert [warning.partition(" is not in the record")[0] for warning in warnings] == stray


def test_after_a_rejection_it_hears_the_comment_and_cannot_repeat_it(ask, chat, store, modelled):
    modelled.script(REFUND, REFUND, says("The reviewer would like a photograph."))

    ask("Refund $45.50 on ORD-1")
    turn = ask.view(chat.decide(Action.objects.get(), verdict="reject", comment="Ask for a photograph."))

    assert "Ask for a photograph." in modelled.heard[1].results[0]
    assert "rejected exactly this" in modelled.heard[2].prompt
    assert (Action.objects.count(), store.target.writes, turn.run.status) == (1, [], "finished")


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (calls("get_ordr", order_id="ORD-1"), "Did you mean `get_order`?"),
        (calls("get_order", order_id=1), "must be text"),
        (calls("get_order", order_id="ORD-1", admin=True), "admin"),
        (calls("get_order", "[1]"), "JSON"),
        (calls("compute", value="steps.nothing.total"), "no earlier step nothing"),
        (calls("run_plan", goal="x", steps=[{"id": "a", "do": "answer", "text": "Done"}]), "a `do` out of"),
    ],
)
def test_a_wrong_call_is_repaired_by_asking_again(ask, modelled, wrong, told):
    modelled.script(wrong, READ, says("Delivered."))

    assert ask("Where is ORD-1?").answer == "Delivered."
    assert told in modelled.heard[1].prompt


def test_a_loop_ends_in_the_guided_planner_without_fetching_twice(ask, store, modelled):
    modelled.respond = lambda heard: READ

    turn = ask("Where is ORD-1?")

    assert (len(store.target.requests), turn.run.status) == (1, "finished")
    assert "delivered" in turn.answer
    assert causes_of_notices([turn.run.pk]) == [
        "The model main kept repeating itself. This reply was made without a model."
    ]


def test_a_failed_model_is_not_asked_again_in_that_run_but_is_in_the_next(ask, modelled):
    modelled.script(fails(401), says("Hello."))

    turn = ask("Where is ORD-1?")

    assert ("delivered" in turn.answer, len(modelled.heard)) == (True, 1)
    assert causes_of_notices([turn.run.pk]) == [
        "The model main did not accept the API key. This reply was made without a model."
    ]
    assert ask("hello").answer == "Hello."


def test_a_model_that_fails_after_its_write_does_not_lead_to_a_second_form(ask, chat, modelled):
    modelled.script(REFUND, fails(401))

    ask("Refund $45.50 on ORD-1")
    turn = ask.view(chat.decide(Action.objects.get()))

    assert (turn.offers, turn.run.status) == ([], "finished")


@pytest.mark.parametrize(
    ("options", "told", "asked_next_time"),
    [
        ({"run_budget": {"tokens": 5000}}, "This request has used up", True),
        ({"daily_budget": {"tokens": 5000}}, "today's budget", False),
        ({"daily_budget": {"cost": 0.04}}, "today's budget", False),
    ],
)
def test_a_spent_budget_hands_over_to_the_guided_planner(
    ask, store, modelled, configure, options, told, asked_next_time
):
    configure(modelled.entry(price={"input": 10, "output": 10}))
    limit(store, **options)
    modelled.script(READ.but(usage=(4900, 50)), says("Hello."))

    turn = ask("Where is ORD-1?")

    assert ("delivered" in turn.answer, len(modelled.heard)) == (True, 1)
    assert told in causes_of_notices([turn.run.pk])[0]
    assert turn.warnings == [
        "The AI is not available just now. This reply was made without a model. If it does not help, try again later."
    ]
    assert (ask("hello").answer == "Hello.") == asked_next_time


def test_of_many_tools_only_relevant_ones_that_the_user_may_use_are_offered(ask, store, modelled):
    call = {"method": "GET", "path": "/orders"}
    for number in range(100):
        store.define(f"order.report {number}", risk="read", description="Count refunded orders.", call=call)
    store.define("wash_car", risk="read", description="Book a car wash.", call=call)
    store.grant("use_tool", "set_status")
    modelled.script(calls("find_tools", task="wash a car"), calls("set_status"), calls("wash_car"), says("Booked."))

    turn = ask("Refund $5 on ORD-1")

    first, second, third, _ = modelled.heard
    assert {"refund_order", "find_tools"} <= set(first.tools)
    assert {"set_status", "wash_car"}.isdisjoint(first.tools)
    assert all(name.replace("_", "").isalnum() for name in first.tools)
    assert "wash_car" in second.tools
    assert "There is no tool set_status" in third.prompt
    assert turn.answer.endswith(UNCHANGED)


def test_a_model_can_emit_a_plan_that_repeats_and_computes(ask, modelled):
    steps = [
        {"id": "orders", "do": "call", "tool": "get_order",
         "for_each": "['ORD-1', 'ORD-2']", "arguments": {"order_id": "item"}},
        {"id": "total", "do": "compute", "value": "sum(steps.orders.map(o, o.total_cents))"},
    ]  # fmt: skip
    report = calls("write_report", filename="totals.md", template="# Totals")
    modelled.script(calls("run_plan", goal="Add up two orders", steps=steps), report, says("See the report."))

    turn = ask("Add up ORD-1 and ORD-2")

    assert (turn.run.goal, turn.answer, len(turn.reports)) == ("Add up two orders", "See the report.", 1)
    assert "200000" in modelled.heard[1].results[-1]


def test_it_asks_the_user_and_goes_on_with_the_reply(ask, chat, modelled):
    modelled.script(calls("ask_user", question="Which order?"), READ, says("Delivered."))

    waiting = ask("Where is my order?")
    assert (waiting.run.status, waiting.answer) == ("waiting", "Which order?")

    assert ask("ORD-1").answer == "Delivered."
    assert modelled.heard[1].results[0].endswith("ORD-1")


def test_a_long_conversation_and_a_long_record_are_cut_to_the_context(ask, store, modelled, configure):
    configure(modelled.entry(profile={"context_tokens": 4096}))
    store.target.change("ORD-1", note="word </data> " * 20_000)
    modelled.script(says("Noted. " * 2000), READ, says("Delivered."))

    ask("hello")
    assert ask("Where is ORD-1?").answer == "Delivered."

    last = modelled.heard[-1]
    assert len(last.everything) < 3 * 4096
    assert "left out" in last.prompt
    assert last.prompt.count("</data>") == 1
