"""What the runner makes of a planner's steps."""

import threading

import pytest

from agentdesk.chat import messages
from agentdesk.chat.models import Conversation, Message, Run, Step
from agentdesk.core.models import AuditPayload, Lease
from agentdesk.runs import control, memory
from agentdesk.runs.turns import turns_of
from approvals.actions import edits
from approvals.execution import resolution
from approvals.models import Action, Agent
from tests.runs.steps import answer, call, hold, look, refund, search
from tests.support.target import Fault, lost_reply


def told(chat, run):
    return turns_of(chat.user, chat.conversation, [run])[0]


def test_steps_take_earlier_results_under_conditions_and_over_lists(chat):
    each = {"id": "all", "do": "call", "tool": "get_order", "for_each": "['ORD-1', 'ORD-2']"}
    chat.script(
        [
            {"id": "sum", "do": "compute", "value": "sum(steps.all.map(o, o.total_cents))"},
            {**each, "arguments": {"order_id": "item"}},
            refund(when="steps.sum < 10"),
            {"id": "reply", "do": "answer", "text": "{{ money_cents(steps.sum) }}"},
        ]
    )
    run = chat.say("add them up")
    assert (run.status, told(chat, run).answer, chat.statuses(run)["refund"]) == ("finished", "$2,000.00", "skipped")


@pytest.mark.django_db(transaction=True)
def test_independent_steps_run_at_once(chat, settings):
    settings.RUN_PARALLEL_STEPS = 4
    both = threading.Barrier(2, timeout=8)
    chat.desk.target.read_faults.extend([Fault(before=both.wait)] * 2)
    chat.script([look("a"), look("b", "ORD-2")])
    assert chat.statuses(chat.say("both")) == {"a": "done", "b": "done"}


def test_a_waiting_run_resumes_with_the_result_and_keeps_its_answer(chat):
    chat.script([refund()], [answer("Anything else?")])
    run = chat.say("Refund $45.50 on ORD-1")
    [action] = chat.actions(run)
    assert (run.status, Lease.objects.count(), action.request_text) == ("waiting", 0, "Refund $45.50 on ORD-1")
    assert {origin["source"] for origin in action.origins.values()} == {"user"}
    run = chat.decide(action)
    assert chat.situations[-1].steps[0].result["amount_cents"] == 4550
    assert told(chat, run).answer == "Anything else?\n\n[On record] Refund order: ORD-1, amount $45.50: Done."


def test_each_waiting_action_gets_its_own_decision(chat):
    chat.script([refund("a"), refund("b", "ORD-2")], [answer()])
    run = chat.say("refund both")
    first, second = chat.actions(run)
    assert chat.decide(second).status == "waiting"
    assert chat.statuses(chat.decide(first, verdict="reject")) == {"a": "rejected", "b": "done", "reply": "done"}
    assert [entry["order"] for entry in chat.desk.target.ledger] == ["ORD-2"]


def test_writes_to_one_record_are_proposed_in_turn(chat):
    chat.script([refund("a"), refund("b", cents=100)])
    run = chat.say("refund twice")
    for _ in range(2):
        [waiting] = chat.actions(run, status="awaiting_review")
        run = chat.decide(waiting)
    assert (run.status, chat.desk.target.orders["ORD-1"]["refunded_cents"]) == ("finished", 4650)


def test_a_rejection_replans_with_the_comment_and_is_never_proposed_again(chat):
    chat.script([refund(), hold(order="ORD-2", after="refund")], [refund("again")], [answer()])
    run = chat.decide(chat.actions(chat.say("refund"))[0], verdict="reject", comment="Ask for a photo.")
    assert "Ask for a photo." in chat.situations[1].steps[0].detail
    assert chat.situations[1].rejected[0].arguments["amount_cents"] == 4550
    assert chat.statuses(run) == {"refund": "rejected", "hold": "skipped", "again": "failed", "reply": "done"}
    assert (len(chat.actions(run)), chat.desk.target.ledger) == (1, [])


def test_an_edit_is_followed_and_the_original_is_not_proposed_again(chat):
    chat.script([refund(), hold(order="ORD-2", after="refund")], [refund("again")], [answer()])
    [original] = chat.actions(chat.say("refund"))
    edit = {"digest": original.digest, "arguments": {"amount_cents": 1000}}
    edited = edits.edit(action_id=original.pk, user=chat.desk.reviewer, **edit)
    assert chat.decide(edited).status == "waiting"
    run = chat.decide(edited, chat.desk.second_reviewer)
    assert chat.situations[1].steps[0].step.arguments["amount_cents"] == 1000
    assert chat.statuses(run) == {"refund": "done", "hold": "skipped", "again": "failed", "reply": "done"}


def test_a_write_that_a_later_plan_spells_differently_is_not_made_twice(chat):
    chat.desk.rule(tool="set_status", effect="allow")
    again = call("again", "set_status", {"order_id": "'ORD-1'", "status": "'on hold'"}, verbatim=False)
    chat.script([hold()], [again], [answer()])
    run = chat.say("Put ORD-1 on hold")
    assert (chat.statuses(run)["again"], len(chat.actions(run)), len(chat.desk.target.writes)) == ("failed", 1, 1)


@pytest.fixture
def lenient(chat, monkeypatch):
    """The store takes ORD-01 for ORD-1."""
    handle = chat.desk.target.handle
    monkeypatch.setattr(
        chat.desk.target, "handle", lambda request: handle({**request, "path": request["path"].replace("-0", "-")})
    )


@pytest.mark.usefixtures("lenient")
@pytest.mark.parametrize("verdict", ["approve", "reject"])
@pytest.mark.parametrize(
    ("order", "cents", "status"), [("ORD-01", 4550, "failed"), ("ORD-01", 100, "waiting"), ("ORD-02", 4550, "waiting")]
)
def test_another_spelling_of_its_record_does_not_make_it_another_write(chat, verdict, order, cents, status):
    chat.script([refund()], [refund("again", order, cents)], [answer()])
    run = chat.decide(chat.actions(chat.say("Refund ORD-1"))[0], verdict=verdict)
    assert chat.statuses(run)["again"] == status


def test_writes_to_two_records_that_lead_to_one_other_are_no_repeat(chat, monkeypatch):
    handle = chat.desk.target.handle
    owner = (200, {"id": "CUS-9", "status": "active"}, {})
    monkeypatch.setattr(chat.desk.target, "handle", lambda sent: owner if sent["method"] == "GET" else handle(sent))
    chat.desk.define("get_order", call={"method": "GET", "path": "/orders/{order_id}/customer"})
    chat.desk.define("set_status", changes={})
    chat.script([hold()], [hold("other", "ORD-2")], [answer()])
    run = chat.decide(chat.actions(chat.say("Put ORD-1 and ORD-2 on hold"))[0])
    assert chat.statuses(run) == {"hold": "done", "other": "waiting"}


def test_a_stale_action_replans(chat):
    chat.script([refund()], [answer()])
    [action] = chat.actions(chat.say("refund"))
    chat.desk.target.change("ORD-1", refunded_cents=1)
    assert chat.decide(action).status == "finished"
    assert chat.situations[1].steps[0].outcome == "stale"


def test_an_unknown_outcome_pauses_the_whole_run_until_a_person_resolves_it(chat):
    chat.desk.without_headers()
    chat.desk.target.write_faults.append(lost_reply())
    chat.script([refund(), refund("other", "ORD-2"), look(after="other")], [answer()])
    first, second = chat.actions(chat.say("refund"))
    chat.decide(first)
    while Action.objects.get(pk=first.pk).status != "unknown":
        chat.desk.execute(first)
    run = chat.decide(second)
    assert (run.status, chat.statuses(run)["look"]) == ("waiting", "pending")
    resolution.resolve(action_id=first.pk, user=chat.desk.reviewer, applied=True)
    assert chat.settle(run).status == "finished"


def test_stopping_cancels_what_waits(chat):
    chat.script([refund(), look(after="refund")])
    run = chat.say("refund")
    chat.post(f"/runs/{run.pk}/stop/")
    assert (chat.settle(run).status, chat.actions(run)[0].status) == ("cancelled", "cancelled")
    assert set(chat.statuses(run).values()) == {"cancelled"}


def test_a_plan_that_arrives_after_a_stop_is_dropped(chat):
    chat.script(lambda situation: control.stop(run=Run.objects.get()) or [refund()])
    assert (chat.say("refund").status, Action.objects.count(), Step.objects.count()) == ("cancelled", 0, 0)


def test_the_step_limit_ends_a_run(chat):
    Agent.objects.update(options={"step_limit": 3})
    chat.script(*([look(f"look{n}")] for n in range(9)))
    run = chat.say("loop")
    assert (run.status, run.steps.count()) == ("failed", 3)
    assert "too many steps" in told(chat, run).answer


def test_a_question_waits_for_the_reply_which_counts_as_the_users_words(chat):
    ask = {"id": "which", "do": "ask", "question": "Which order?"}
    chat.script([ask], lambda situation: [hold(order=situation.steps[0].result)])
    run = chat.say("hold my order")
    assert (run.status, told(chat, run).answer) == ("waiting", "Which order?")
    assert chat.say("ORD-2").pk == run.pk
    assert chat.actions(run)[0].origins["order_id"]["source"] == "user"


def test_chat_text_never_confirms(chat):
    chat.script([hold()])
    run = chat.say("put ORD-1 on hold")
    chat.script([answer()])
    chat.say("yes, I confirm")
    assert (chat.actions(run)[0].status, chat.desk.target.ledger) == ("awaiting_confirmation", [])


def test_a_malformed_call_breaks_neither_this_turn_nor_the_next(chat):
    chat.script([call("a", "nonesuch", {}), call("b", "get_order", {"order_id": [1]})], [answer()])
    assert chat.statuses(chat.say("one")) == {"a": "failed", "b": "failed", "reply": "done"}
    chat.script([look()])
    assert chat.statuses(chat.say("two")) == {"look": "done"}


def test_a_value_found_only_in_an_attachment_needs_review(chat):
    chat.desk.rule(tool="set_status", effect="allow")
    files = messages.read_files([("C:\\note.txt", "\ufeffPlease put ORD-2 on hold.\r\n".encode())])
    chat.script([{"id": "file", "do": "read", "document": "note.txt"}], [hold(order="ORD-2")])
    [action] = chat.actions(chat.say("put it on hold, as the file says", attachments=files))
    assert (action.status, action.origins["order_id"]["where"]) == ("awaiting_review", "the attachment note.txt")


def test_an_answer_is_held_to_what_was_retrieved(chat):
    chat.desk.with_policy()
    text = "You have 90 days [2]. Shipping is free [1]."
    chat.script([search()], lambda at: [answer(text, citations=[10**9, at.steps[0].found.hits[0].passage_id])])
    turn = told(chat, chat.say("refund?"))
    assert turn.answer == "You have 90 days [1]. Shipping is free."
    unretrieved, unsupported = turn.warnings
    assert ("never retrieved" in unretrieved, "figure 90" in unsupported) == (True, True)


def test_memory_carries_references_and_is_summarised(chat):
    turns = memory.KEPT_TURNS + 5
    for number in range(turns):
        chat.script([look()])
        chat.say(f"look number {number}")
    last = chat.situations[-1]
    assert [turn.message for turn in last.turns] == [f"look number {number}" for number in range(4, turns - 1)]
    assert last.turns[-1].references[0].arguments == {"order_id": "ORD-1"}
    assert "look number 0" in last.memory == Conversation.objects.get().memory


def test_a_secret_argument_is_sent_but_never_stored_or_shown(chat):
    parameters = chat.desk.definitions["set_status"]["parameters"]
    parameters["properties"]["pin"] = {"type": "string", "secret": True}
    chat.desk.define("set_status", parameters=parameters)
    chat.script([call("hold", "set_status", {"order_id": "ORD-1", "status": "held", "pin": "hunter2"})], [answer()])
    chat.decide(chat.actions(chat.say("ORD-1 is held, pin hunter2"))[0])
    assert chat.desk.target.ledger[0]["body"]["pin"] == "hunter2"
    stored = [list(model.objects.values()) for model in (Conversation, Message, Run, Step, AuditPayload)]
    assert "hunter2" not in f"{stored}{chat.page()}{chat.situations[-1]}"
