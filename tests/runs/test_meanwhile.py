"""A worker keeps its run in memory, and must still notice what happens meanwhile."""

import threading
from contextlib import suppress

import pytest
from django.db import OperationalError, connection, transaction
from django.db.models.functions import Now

from agentdesk.chat.models import Attachment, Run
from agentdesk.core.rows import query
from agentdesk.planning import planner
from agentdesk.planning.model_planner import routes
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers import adapter
from agentdesk.planning.providers.messages import Reply
from agentdesk.runs import control, runner
from approvals import stops
from approvals.models import Action, Agent
from tests.runs.steps import look, refund
from tests.support.leasing import let_leases_lapse
from tests.support.stack import wait_for
from tests.support.target import Fault


def elsewhere(do):
    def go():
        try:
            do()
        finally:
            connection.close()

    return go


def after(name, *needs, order="ORD-1"):
    return {
        "id": name,
        "do": "call",
        "tool": "get_order",
        "arguments": {"order_id": f"'{order}'"},
        "when": " && ".join(f"steps.{n} != 1" for n in needs),
    }


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("change", ["stop", "grant"])
def test_a_change_during_reads_side_by_side_holds_for_the_next_call(chat, settings, change):
    settings.RUN_PARALLEL_STEPS = 4
    plan = [look("a"), look("b", "ORD-2"), after("c", "a", "b")]
    for _ in range(2):
        chat.script(plan)
        assert chat.statuses(chat.say("warm"))["c"] == "done"
    do = (
        (lambda: stops.turn_on(scope="everything", actor=None))
        if change == "stop"
        else (lambda: chat.desk.grant("use_tool", "get_order"))
    )
    both = threading.Barrier(2, action=elsewhere(do), timeout=20)
    chat.desk.target.read_faults.extend([Fault(before=both.wait)] * 2)
    before = len(chat.desk.target.requests)
    chat.script(plan)
    statuses = chat.statuses(chat.say("go"))
    assert (statuses["c"], len(chat.desk.target.requests) - before) == ("denied", 2)


@pytest.mark.django_db(transaction=True)
def test_a_stopped_run_sends_none_of_its_queued_reads(chat, settings):
    settings.RUN_PARALLEL_STEPS = 2
    chat.script([look(f"s{i}") for i in range(10)])
    run = chat.send("go")
    both = threading.Barrier(2, action=elsewhere(lambda: control.stop(run=Run.objects.get(pk=run.pk))), timeout=20)
    chat.desk.target.read_faults.extend([Fault(before=both.wait)] * 2)
    chat.settle(run)
    assert len(chat.desk.target.requests) == 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("to", ["unknown", "rejected"])
def test_nothing_starts_after_a_write_went_wrong_during_a_read(chat, to):
    ask = {"id": "q", "do": "ask", "question": "Which?", "verbatim": True}
    chat.script([refund("a"), ask, after("c", "q"), after("e", "c")])
    run = chat.say("Refund $45.50 on ORD-1")
    [action] = chat.actions(run)

    def do():
        return Action.objects.filter(pk=action.pk).update(status=to)

    chat.desk.target.read_faults.append(Fault(before=elsewhere(do)))
    statuses = chat.statuses(chat.say("that one"))
    assert statuses["c"] == "done" and statuses["e"] != "done", statuses


def test_a_draft_does_not_keep_a_run_going_whose_workers_all_die(chat, monkeypatch):
    calls = []

    def plan(situation):
        calls.append(1)
        situation.stream(f"draft {len(calls)}")
        raise OperationalError("worker lost")

    monkeypatch.setattr(planner, "plan", plan)
    run = chat.send("hi")
    for _ in range(15):
        with suppress(OperationalError):
            runner.advance(run.pk)
        let_leases_lapse(Run)
    assert (Run.objects.get(pk=run.pk).status, len(calls)) == ("failed", 6)


@pytest.mark.django_db(transaction=True)
def test_a_reply_that_comes_while_the_run_is_claimed_keeps_its_origin_and_files(chat):
    ask = {"id": "q", "do": "ask", "question": "Which?", "verbatim": True}
    chat.script([ask], [refund()])
    run = chat.say("refund")
    Run.objects.filter(pk=run.pk).update(due_at=Now())
    worker = threading.Thread(target=elsewhere(lambda: runner.advance(run.pk)))
    with transaction.atomic():
        chat.send("$45.50 on ORD-1", attachments=[Attachment(name="a.txt", text="x")])
        worker.start()
        wait_for(
            lambda: query("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"), "the claim"
        )
    worker.join()
    [action] = chat.actions(run)
    assert (len(chat.situations[-1].attachments), {o["source"] for o in action.origins.values()}) == (1, {"user"})


def test_a_model_changed_while_routing_is_called_as_it_is_now(chat, monkeypatch):
    definition = {"provider": "openai", "model": "old", "base_url": "http://127.0.0.1:9/v1"}
    ModelConfig.objects.create(name="m", definition=definition)
    Agent.objects.update(model_name="m")
    sent = []
    monkeypatch.setattr(adapter, "send", lambda spec, *a, **k: sent.append(spec.model) or Reply(text="Hello."))
    chat.say("hello")
    chat.say("hello")
    real = routes.route

    def slow(*a):
        found = real(*a)
        ModelConfig.objects.update(definition={**definition, "model": "new"})
        return found

    monkeypatch.setattr(routes, "route", slow)
    chat.say("hello")
    assert sent == ["old", "old", "new"]
