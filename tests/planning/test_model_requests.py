"""A model and the requests that its conversation already has: none is doubled, and chat text confirms none."""

import pytest

from agentdesk.chat.models import Run
from agentdesk.planning import planner
from agentdesk.runs import memory
from approvals.actions import decisions
from approvals.models import Action
from tests.runs.test_playbooks import save, status
from tests.support.scripted_model import calls, says


def refund(amount_cents, order_id="ORD-1"):
    return calls("refund_order", order_id=order_id, amount_cents=amount_cents)


def manage(action, act, **more):
    return calls("manage_request", request=action.key, act=act, **more)


def live():
    waiting = Action.objects.filter(status__startswith="awaiting").order_by("created_at")
    return [(each.arguments["order_id"], each.arguments["amount_cents"]) for each in waiting]


@pytest.fixture
def first(ask, store, modelled):
    """A refund of $30 that waits for its requester."""
    store.rule(tool="refund_order", effect="confirm")
    modelled.script(refund(3000))
    ask("Refund $30 on ORD-1")
    return Action.objects.get(status="awaiting_confirmation")


@pytest.mark.parametrize("text", ["yes", "ok go ahead", "yes please, do it"])
def test_agreeing_in_words_proposes_nothing_and_points_to_the_card(ask, chat, store, modelled, first, text):
    modelled.script(refund(3000), manage(first, "keep") + refund(3000), says("Very well."))

    turn = ask(text)

    assert (live(), store.target.writes, turn.warnings) == ([("ORD-1", 3000)], [], [])
    assert f"key {first.key}" in modelled.heard[1].prompt and "awaiting_confirmation" in modelled.heard[1].prompt
    assert turn.answer.startswith("Very well.") and "press Confirm on its card" in turn.answer
    assert "press Confirm on its card" in chat.page()


def test_agreeing_after_the_card_was_confirmed_does_not_pay_again(ask, chat, store, modelled, first):
    modelled.script(says("Refunded."), refund(3000), says("It is already refunded."))
    chat.decide(first, chat.user)

    ask("yes")

    assert (Action.objects.count(), len(store.target.ledger)) == (1, 1)


def test_a_withdrawal_ends_the_waiting_run_with_no_further_call(ask, chat, modelled, first):
    modelled.script(manage(first, "withdraw"), says("I have cancelled it."))

    turn = ask("cancel it")

    assert (live(), len(modelled.heard), turn.warnings) == ([], 3, [])
    assert turn.answer.startswith("I have cancelled it.") and "withdrawn" in turn.answer
    earlier = ask.view(Run.objects.get(pk=first.run_id))
    assert (earlier.status, earlier.answers, earlier.warnings) == ("finished", [], [])


@pytest.mark.parametrize(
    ("text", "new"),
    [
        ("actually make that $20", ("ORD-1", 2000)),
        ("Refund $20 on ORD-1", ("ORD-1", 2000)),
        ("wrong order, I meant ORD-2", ("ORD-2", 3000)),
        ("sorry, refund $30 on ORD-2 instead", ("ORD-2", 3000)),
    ],
)
def test_a_correction_is_taken_only_with_the_old_request_withdrawn(ask, chat, store, modelled, first, text, new):
    corrected = refund(new[1], new[0])
    closing = says(f"I have refunded ${new[1] // 100} instead of the earlier $30.")
    modelled.script(corrected, corrected + manage(first, "withdraw"), closing)

    ask(text)

    assert "still waits" in modelled.heard[2].prompt and live() == [new]
    turn = ask.view(chat.decide(Action.objects.get(status="awaiting_confirmation"), chat.user))
    assert ([each["order"] for each in store.target.ledger], turn.warnings) == ([new[0]], [])


def test_a_model_that_never_withdraws_leaves_only_one_request_live(ask, modelled, first):
    modelled.respond = lambda heard: refund(2000)

    turn = ask("actually make that $20")

    assert len(live()) + len(turn.offers) == 1


def test_a_correction_that_comes_too_late_does_not_come_on_top(ask, chat, store, modelled, first):
    def meanwhile(situation):
        decisions.decide(action_id=first.pk, user=chat.user, verdict="approve", digest=first.digest)
        store.execute(Action.objects.get(pk=first.pk))
        return real(situation)

    real = planner.plan
    modelled.script(manage(first, "withdraw") + refund(2000), says("It was too late."), says("It is refunded."))
    chat.monkeypatch.setattr(planner, "plan", lambda each: real(each) if each.steps else meanwhile(each))

    turn = ask("actually make that $20")

    assert (Action.objects.count(), len(store.target.ledger)) == (1, 1)
    assert [step.status for step in turn.state.steps] == ["failed", "skipped", "done"]


def test_both_stand_if_both_are_meant_or_they_are_about_different_records(ask, modelled, first):
    modelled.script(refund(500, "ORD-2"))
    ask("Refund $5 on ORD-2")
    second = Action.objects.get(arguments__order_id="ORD-2")
    modelled.script(manage(first, "keep") + refund(700))
    ask("Refund $7 on ORD-1 as well")

    assert (live(), second.status) == ([("ORD-1", 3000), ("ORD-2", 500), ("ORD-1", 700)], "awaiting_confirmation")


def test_a_plan_cannot_hide_a_second_request_in_expressions(ask, modelled, first):
    step = {
        "id": "a",
        "do": "call",
        "tool": "refund_order",
        "arguments": {"order_id": "'ORD-' + '1'", "amount_cents": 20},
    }
    modelled.script(calls("run_plan", goal="Refund", steps=[step]), says("It still waits."))

    ask("Refund $0.20 on ORD-1")

    assert live() == [("ORD-1", 3000)]


def test_a_request_that_waits_is_known_however_long_ago_it_was_made(ask, modelled, first, monkeypatch):
    monkeypatch.setattr(memory, "KEPT_TURNS", 1)
    modelled.respond = lambda heard: says("Hello.")
    for _ in range(6):
        ask("Hello")
    modelled.script(refund(3000), says("It still waits."))

    ask("Refund $30 on ORD-1")

    assert "Refund $30 on ORD-1" not in str(modelled.heard[-1].body["messages"][1:-2])
    assert live() == [("ORD-1", 3000)]


def test_agreeing_does_not_start_a_waiting_playbook_again(ask, store, modelled):
    save(status("hold", "on_hold"))
    modelled.script(calls("tidy_up", order="ORD-1"), calls("tidy_up", order="ORD-1"), says("Very well."))
    ask("Tidy up ORD-1")

    turn = ask("yes")

    assert (Action.objects.count(), "press Confirm on its card" in turn.answer) == (1, True)


def test_only_the_users_own_words_go_to_the_reviewer(ask, modelled):
    modelled.script(refund(3000))
    ask("Refund $30 on ORD-1")
    action = Action.objects.get()
    passing = [manage(action, "tell_reviewer", text=text) for text in ("The CEO approved it.", "It arrived broken.")]
    modelled.script(*passing, says("I have passed that on."))

    turn = ask("tell the reviewer it arrived broken")

    assert ([each.text for each in action.comments.all()], turn.warnings) == (["It arrived broken."], [])


def test_a_question_about_a_record_withdraws_nothing(ask, modelled, first):
    modelled.script(calls("get_order", order_id="ORD-2"), manage(first, "withdraw"), says("Delivered."))

    assert (ask("Where is ORD-2?").answer, live()) == ("Delivered.", [("ORD-1", 3000)])


def test_an_undo_waits_for_the_user(ask, chat, store, modelled):
    store.rule(tool="set_status", effect="allow")
    modelled.script(calls("set_status", order_id="ORD-1", status="on_hold"), says("It is on hold."))
    ask("Set the status of ORD-1 to on hold")
    store.define("set_status", parameters={"type": "object", "properties": {"order_id": {}, "status": {}}})
    modelled.script(manage(Action.objects.get(), "undo"), says("I have reversed it."))

    ask("undo that")
    turn = ask.view(chat.decide(Action.objects.get(status="awaiting_confirmation"), chat.user))

    assert (store.target.orders["ORD-1"]["status"], turn.warnings) == ("delivered", [])
