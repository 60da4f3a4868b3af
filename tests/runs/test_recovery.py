"""Lost messages, doubled messages and dead workers."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agentdesk.chat import conversations
from agentdesk.chat.models import Conversation, Run
from agentdesk.core import access, leases
from agentdesk.core.leases import LeaseLost
from agentdesk.core.models import AuditEvent
from agentdesk.runs import control, lease, progress, runner
from approvals import gate
from approvals.models import Action
from tests.runs.steps import answer, hold, look, refund
from tests.support.leasing import let_leases_lapse


class Killed(BaseException):
    pass


def a_minute_passes():
    past = timezone.now() - timedelta(minutes=1)
    Run.objects.exclude(due_at=None).update(due_at=past)
    let_leases_lapse(Run)
    lease.sweep()


def test_the_sweeper_finds_a_lost_wake_up(chat, monkeypatch):
    chat.script([answer()])
    with monkeypatch.context() as patch:
        patch.setattr(lease, "send", lambda run_id: None)
        run = chat.say("hello")
    assert run.status == "running"
    a_minute_passes()
    assert chat.settle(run).status == "finished"


def test_a_worker_killed_after_proposing_makes_no_second_action(chat, monkeypatch):
    def die(*_):
        raise Killed

    chat.desk.rule(tool="set_status", effect="allow")
    chat.script([hold()], [answer()])
    run = chat.send("put ORD-1 on hold")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(progress, "save", die)
        chat.drain()
    assert chat.settle(run).status == "running"  # Its lease still keeps others off.
    a_minute_passes()
    assert chat.settle(run).status == "finished"
    assert (Action.objects.count(), len(chat.desk.target.ledger), len(chat.situations)) == (1, 1, 2)


def test_a_worker_that_lost_its_lease_saves_nothing(chat):
    run = chat.send("hello")
    slow = lease.claim(run.pk)
    assert lease.claim(run.pk) is None
    a_minute_passes()
    assert lease.claim(run.pk).ticket.takeovers == 1
    slow.run.goal = "late"
    slow.later(lambda: Run.objects.update(text="late"))
    with pytest.raises(LeaseLost):
        lease.save(slow)
    assert Run.objects.values_list("goal", "text").get() == ("", "hello")


def test_an_outcome_that_arrives_while_the_worker_lets_go_is_not_lost(chat, monkeypatch):
    chat.script([refund()], [answer()])
    release = lease.release

    def decide_first(state, **options):
        monkeypatch.setattr(lease, "release", release)
        chat.desk.decide(Action.objects.get(), verdict="reject")
        runner.advance(state.run.pk)  # Its message reaches a worker that finds the run taken.
        release(state, **options)

    monkeypatch.setattr(lease, "release", decide_first)
    assert chat.say("refund").status == "finished"


def test_a_proposal_under_way_when_the_run_is_stopped_is_cancelled(chat, monkeypatch):
    propose = gate.propose
    monkeypatch.setattr(gate, "propose", lambda proposal: control.stop(run=Run.objects.get()) or propose(proposal))
    chat.script([refund()])
    assert [action.status for action in chat.actions(chat.say("refund"))] == ["cancelled"]


def test_a_follow_up_is_planned_after_the_message_before_it(chat):
    chat.script([look()], [answer()], [answer()])
    first, second = chat.send("one"), chat.send("two")
    runner.advance(second.pk)
    assert chat.situations == []
    assert (chat.settle(first).status, chat.settle(second).status) == ("finished", "finished")
    assert chat.situations[-1].turns[0].references[0].tool == "get_order"


def test_a_planner_that_breaks_fails_the_run_loudly(chat):
    chat.script(lambda situation: 1 / 0)
    assert chat.say("hello").status == "failed"
    assert "went wrong" in chat.page()


def test_a_run_ends_when_its_user_loses_the_agent(chat):
    run = chat.send("hello")
    access.set_grants("use_agent", chat.desk.agent)
    assert "no longer use the agent" in chat.settle(run).error


def test_erasing_conversations_cancels_their_requests_and_keeps_the_actions(chat, admin):
    chat.script([refund()])
    chat.say("refund")
    assert conversations.erase(Conversation.objects.filter(owner=chat.user), actor=admin) == 1
    chat.drain()
    assert (Run.objects.count(), Action.objects.get().status) == (0, "cancelled")


def test_a_lease_whose_run_was_deleted_is_forgotten_and_one_whose_run_waits_is_not(chat):
    gone, kept = chat.send("one"), chat.send("two")
    assert lease.claim(gone.pk) and lease.claim(kept.pk)
    a_minute_passes()
    gone.delete()
    leases.prune()
    assert leases.lapsed(Run) == [str(kept.pk)]


def test_a_reads_event_and_result_are_stored_before_the_planner_is_asked_again(chat):
    def then(situation):
        assert AuditEvent.objects.filter(kind="read").count() == 1
        assert Run.objects.get().steps.get().status == "done"
        return [answer()]

    chat.script([look()], then)
    assert chat.say("Where is ORD-1?").status == "finished"
