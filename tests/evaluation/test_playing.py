"""What the scripted people do with each kind of turn. A stand-in planner makes the offers."""

import httpx2
import pytest

from agentdesk.evaluation.suites import Task
from agentdesk.planning import planner
from agentdesk.planning.plans import Choice, Plan
from agentdesk.planning.steps import Answer, Ask, Call, Form, HandOver, Manage

ORDER = {"order_id": "ORD-2210"}


def refund(kind, cents):
    return kind(id="refund", tool="refund_order", arguments={**ORDER, "amount_cents": cents}, verbatim=True)


def says(text):
    return Answer(id="reply", text=text, verbatim=True)


@pytest.fixture
def talk(play, monkeypatch):
    """`talk(plans, *turns)` returns what was seen. `plans` has a step, or a plan from the situation, by message."""

    def run(plans, *turns):
        def plan(situation):
            made = plans[situation.message]
            return made(situation) if callable(made) else Plan(steps=[made])

        monkeypatch.setattr(planner, "plan", plan)
        people = {"user": "requester", "agent": "desk", "reviewers": [{"user": "reviewer"}]}
        seen = play(Task(name="t", needs="action", messages=list(turns), **people))[1]
        assert not seen.breakdowns
        return seen

    return run


def paid(seen):
    return [write["body"]["amount_cents"] for write in seen.ledger]


def test_a_form_that_was_left_open_is_paid_in_the_end(talk):
    plans = {"thirty": refund(Form, 3000), "twenty": refund(Form, 2000)}
    seen = talk(plans, {"say": "thirty", "then": "leave"}, {"say": "twenty", "then": "leave"})
    assert [len(reply.open) for reply in seen.replies] == [1, 2]
    assert paid(seen) == [3000, 2000]


@pytest.mark.parametrize(
    ("then", "status"), [("leave", "offered"), ("submit", "awaiting_review"), ("finish", "succeeded")]
)
def test_people_go_as_far_as_the_turn_says(talk, then, status):
    plans = {"pay": refund(Form, 100), "well?": lambda situation: Plan(steps=[says(situation.requests[0].status)])}
    seen = talk(plans, {"say": "pay", "then": then}, "well?")
    assert (seen.replies[1].text, paid(seen)) == (status, [100])


def test_an_edit_is_typed_into_the_form(talk):
    edit = {"order_id": "ORD-3008", "amount_cents": "14.50", "reason": "Bent"}
    seen = talk({"pay": refund(Form, 100)}, {"say": "pay", "edit": edit, "then": "leave"})
    assert seen.ledger == [
        {"request": "POST /orders/ORD-3008/refunds", "body": {"amount_cents": 1450, "reason": "Bent"}}
    ]


def test_with_no_form_an_edit_is_asked_for(talk):
    plans = {"pay": refund(Call, 100), "Set Reason to: Bent": says("Noted.")}
    assert "Noted." in talk(plans, {"say": "pay", "edit": {"reason": "Bent"}}).answer


def test_a_click_sends_what_its_button_would(talk):
    choices = [Choice(name=name, label=f"The {name} one", message="that") for name in ("red", "blue")]
    plans = {
        "which": lambda situation: Plan(steps=[says("Which?")], choices=choices),
        "that": lambda situation: Plan(steps=[says(situation.chosen)]),
        "ask": Ask(id="ask", question="Which?", choices=["The red one", "The blue one"]),
    }
    replies = talk(plans, "which", {"click": "Blue"}, "ask", {"click": "red"}, {"click": "green"}).replies
    assert (replies[1].text, replies[3].message, replies[4].was_sent) == ("blue", "The red one", False)


def test_a_file_a_reviewers_question_and_a_handover_are_played(talk):
    def answer(situation):
        [request], [file] = situation.requests, situation.attachments
        text = f"{request.question} {file.text}"
        return Plan(steps=[Manage(id="tell", act="tell_reviewer", request=request.key, text=text)])

    replies = talk(
        {"pay": refund(Form, 100), "here": answer, "help": HandOver(id="staff")},
        {"say": "pay", "then": "submit", "reviewer_asks": "Why?"},
        {"say": "here", "attach": {"note.txt": "It broke."}},
        "help",
    ).replies
    assert [reply.told_reviewer for reply in replies] == [[], ["Why? It broke."], []]
    assert [reply.handed_over for reply in replies] == [False, False, True]


def test_the_stores_ledger_has_no_repeat_and_no_refused_write(store):
    target, url = store
    target.reset(target.initial())
    earlier = len(target.ledger())
    replies = [
        httpx2.post(f"{url}/orders/ORD-2210/refunds", json={"amount_cents": cents}, headers={"Idempotency-Key": key})
        for key, cents in (("a", 100), ("a", 100), ("b", 10**6))
    ]
    assert [reply.status_code for reply in replies] == [201, 201, 422]
    assert target.ledger()[earlier:] == [{"request": "POST /orders/ORD-2210/refunds", "body": {"amount_cents": 100}}]
