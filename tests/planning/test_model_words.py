"""A model's words are kept. The record stands beside them, and a warning is only for something real."""

import re

import pytest

from agentdesk.planning.model_planner.remarks import OVERCLAIMED, UNCHANGED
from approvals.models import Action
from tests.planning.conftest import ORDER_ID
from tests.support.scripted_model import calls, says

READ = calls("get_order", order_id="ORD-1")
REFUND = calls("refund_order", order_id="ORD-1", amount_cents=4550)
TOO_MUCH = calls("refund_order", order_id="ORD-1", amount_cents=200_000)


def on_record(chat):
    """What the page shows under a reply as coming from the record."""
    return " ".join(re.findall(r'(?s)class="on-record[^>]*>(.*?)</p>', chat.page()))


@pytest.mark.parametrize("end", ["denied", "declined", "rejected"])
@pytest.mark.parametrize(
    ("words", "warnings"),
    [
        ("I submitted it, but no refund has been issued. Would $10 do?", []),
        ("Good news, the money is on its way!", []),
        ("I have refunded it.", [OVERCLAIMED]),
    ],
)
def test_words_after_a_write_that_did_not_happen_have_its_outcome_beside_them(
    ask, chat, store, modelled, end, words, warnings
):
    if end != "rejected":
        store.rule(tool="refund_order", effect="deny" if end == "denied" else "confirm")
    modelled.script(REFUND, says(words))

    turn = ask("Refund $45.50 on ORD-1")
    if end != "denied":
        turn = ask.view(chat.decide(Action.objects.get(), chat.user if end == "declined" else None, verdict="reject"))

    outcome = turn.actions[0].told.headline
    said, _, recorded = turn.answer.partition("\n\n[On record] ")
    assert (said, turn.warnings, store.target.writes) == (words, warnings, [])
    assert outcome in recorded and outcome in on_record(chat)


def test_one_write_that_succeeded_does_not_vouch_for_another_that_was_rejected(ask, chat, modelled):
    modelled.script(REFUND + calls("refund_order", order_id="ORD-2", amount_cents=4550), says("I have refunded both."))

    ask("Refund $45.50 on ORD-1 and on ORD-2")
    first, second = Action.objects.order_by("created_at")
    chat.decide(first, verdict="reject")
    turn = ask.view(chat.decide(second))

    assert (turn.warnings, "ORD-1" in on_record(chat), "ORD-2" in on_record(chat)) == ([OVERCLAIMED], True, False)


def test_a_refusal_that_the_model_put_right_brings_no_warning(ask, chat, modelled):
    modelled.script(TOO_MUCH, REFUND, says("I have refunded $45.50."))

    ask("Refund $2,000 on ORD-1, or else $45.50")

    assert ask.view(chat.decide(Action.objects.get(status="awaiting_review"))).warnings == []


@pytest.mark.parametrize(
    ("words", "warnings"),
    [("Done! I've refunded $5.", [OVERCLAIMED]), ("The money is on its way.", []), ("That is not allowed.", [])],
)
def test_a_request_that_led_to_no_proposal_says_so(ask, chat, modelled, words, warnings):
    modelled.script(says(words))

    turn = ask("Refund $5 on ORD-1")

    assert (turn.answer, turn.warnings) == (f"{words}\n\n[On record] {UNCHANGED}", warnings)
    assert UNCHANGED in on_record(chat)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Refund ORD-1", "I can do that for ORD-1. How much should I refund?"),
        ("What is the deadline for that sort of thing?", "Do you mean refunds or cancellations?"),
    ],
)
def test_a_question_back_stands_alone(ask, modelled, message, words):
    modelled.script(says(words))

    turn = ask(message)

    assert (turn.answer, turn.warnings, turn.grounding) == (words, [], None)


@pytest.mark.parametrize("words", ["Spain.", "Spain won in 2010. Anything else?"])
def test_an_answer_that_no_document_gave_has_no_grounding_and_a_warning(ask, modelled, words):
    modelled.script(says(words))

    turn = ask("Who won the world cup?")

    assert (turn.grounding, len(turn.warnings)) == ("none", 1)


@pytest.mark.parametrize(
    ("is_approved", "words", "warnings"),
    [
        (False, "It is still with a reviewer.", []),
        (True, "Yes, the refund has been processed.", []),
        (False, "Yes, the refund has been processed.", [OVERCLAIMED]),
    ],
)
def test_a_status_update_is_warned_of_only_if_it_is_false(ask, chat, modelled, is_approved, words, warnings):
    modelled.script(REFUND, says("Anything else?"))
    ask("Refund $45.50 on ORD-1")
    if is_approved:
        chat.decide(Action.objects.get())
    modelled.script(says(words))

    turn = ask("any news?")

    assert (turn.answer.startswith(words), turn.warnings) == (True, warnings)


def test_text_beside_calls_is_shown_in_order_with_its_citations(ask, chat, modelled):
    search = calls("search_documents", query="watering the office plants")

    def closing(heard):
        [number] = re.findall(r"\[(\d+)\][^\[]*office plants", heard.results[-1])
        return says(f"Water the office plants on Mondays [{number}].")

    moves = iter([says("Refunds take 30 days [1].") + READ, says("Now the plants.") + search])
    modelled.respond = lambda heard: next(moves, None) or closing(heard)

    turn = ask("Where is ORD-1?")

    assert turn.answer == "Refunds take 30 days [1].\n\nNow the plants.\n\nWater the office plants on Mondays [2]."
    assert ["plants" in each.shown.text for each in turn.citations] == [False, True]
    page = chat.page()
    assert (
        page.index("Refunds take") < page.index("delivered") < page.index("Now the plants") < page.index("on Mondays")
    )


def test_text_beside_a_write_is_shown_while_it_waits_and_cannot_pass_for_its_outcome(ask, chat, modelled):
    modelled.script(says("I have refunded it.") + REFUND)

    turn = ask("Refund $45.50 on ORD-1")

    assert (turn.status, turn.answer.startswith("I have refunded it.")) == ("waiting", True)
    assert "before anything was done" in turn.answer and "before anything was done" in on_record(chat)


def test_a_secret_beside_its_call_is_masked(ask, chat, store, modelled):
    properties = {"order_id": ORDER_ID, "pin": {"type": "string", "format": "password"}}
    call = {"method": "PATCH", "path": "/orders/{order_id}"}
    store.define("set_pin", risk="reversible", call=call, parameters={"type": "object", "properties": properties})
    modelled.script(says("Setting it to hunter22.") + calls("set_pin", order_id="ORD-1", pin="hunter22"))

    turn = ask("Set the pin of ORD-1 to hunter22")

    assert turn.answer.startswith("Setting it to") and "hunter22" not in str(list(turn.run.steps.values()))
