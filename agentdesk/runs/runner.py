"""Take a run as far as it can go now, then let go of it."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import InterfaceError, OperationalError, connections
from django.utils import timezone

from agentdesk.chat.models import Run, RunStatus, Step, StepStatus
from agentdesk.core import outside, snapshot
from agentdesk.core.errors import Refusal
from agentdesk.core.expressions import pool
from agentdesk.core.leases import LeaseLost
from agentdesk.core.plain import Explained, plain
from agentdesk.core.shares import Shares
from agentdesk.core.work import Queue
from agentdesk.runs import calls, control, groups, lease, performing, planning, progress
from agentdesk.runs.run_state import RunState, Unsaved
from connectors.finding import tools_named

logger = logging.getLogger(__name__)

MOST_TAKEOVERS = 5

_people = Shares(Queue.PLANNING, weight=5, wake=lease.send)


@snapshot.pinned()
def advance(run_id: UUID | str) -> None:
    if state := lease.claim(run_id):
        with state.run.conversation.speaking():
            _advance(state)


def _advance(state: RunState) -> None:
    run = state.run
    try:
        if run.is_unfinished and _work_in_turn(state):
            return
    except LeaseLost:
        state.unsaved = Unsaved()
        run.status = Run.objects.filter(pk=run.pk).values_list("status", flat=True).first() or RunStatus.CANCELLED
    if run.status in (RunStatus.CANCELLED, RunStatus.FAILED):
        control.withdraw(run)
    lease.release(state)


def _work_in_turn(state: RunState) -> bool:
    """True once it has let go of the run. One that failed is first withdrawn."""
    run, owner = state.run, state.user.pk
    with _people.turn(owner, run.pk) as has_room:
        if not has_room:
            lease.release(state, look_at=timezone.now() + timedelta(seconds=_people.seconds_to_wait(owner)))
            return True
        with lease.heartbeat(state), pool.used_by(owner), outside.handling(marked=run.outside_agent):
            try:
                look_at = _work(state)
                if run.status != RunStatus.FAILED:
                    lease.release(state, look_at=look_at)
                    return True
                lease.save(state)
                return False
            except (LeaseLost, OperationalError, InterfaceError):
                raise  # With the database gone, the lease runs out and the run is resumed.
            except Refusal as refusal:
                _finish(state, RunStatus.FAILED, str(refusal))
            except Exception:
                logger.exception("Run %s failed", run.pk)
                _finish(state, RunStatus.FAILED, performing.BROKE)
            lease.save(state)
            return False


def _work(state: RunState) -> datetime | None:
    """Returns when to look again, if nothing else would wake the run."""
    run = state.run
    if state.ticket.takeovers > MOST_TAKEOVERS:
        raise Refusal(Explained("This stopped, because every worker that took it on was lost.", performing.BROKE.plain))
    planning.require_agent(state)
    if not run.round and state.is_behind:  # A follow-up is planned only once the message before it is dealt with.
        return timezone.now() + timedelta(seconds=1)
    while True:
        state.refresh()
        _notice_outside_agent(state)
        if calls.settle(state) or groups.settle(state):
            continue
        if state.is_paused:
            return None
        if _start(state, state.ready()):
            continue
        if later := [step.not_before for step in state.steps if step.not_before and _is_put_off(state, step)]:
            return min(later)
        if any(step.is_open and step.status != StepStatus.PENDING for step in state.steps):
            return None
        if progress.skip(state, state.steps, "step.waits_for_ever"):
            continue
        if not run.plans_again:
            failed = any(step.is_playbook and step.went_wrong and step.round == run.round for step in state.steps)
            _finish(state, RunStatus.FAILED if failed else RunStatus.FINISHED)
            return None
        planning.plan_more(state)


def _notice_outside_agent(state: RunState) -> None:
    """It may answer a question, or cancel an action, while this worker holds the run."""
    run = state.run
    if not run.outside_agent and any(step.kind == "ask" or step.went_wrong for step in state.steps):
        run.outside_agent = Run.objects.filter(pk=run.pk, outside_agent=True).exists()
        if run.outside_agent:
            outside.mark()


def _is_put_off(state: RunState, step: Step) -> bool:
    waits_to_undo = step.status == StepStatus.UNDOING and step.not_before is not None and step.not_before > state.now
    return waits_to_undo or state.is_postponed(step)


def _start(state: RunState, ready: list[Step]) -> bool:
    """Reads and the like go first, side by side. Writes are proposed one by one, so a failure stops the next."""
    named = {step.written["tool"] for step in ready if step.kind == "call"}
    writing = {tool.name for tool in tools_named(named) if tool.writes} if len(ready) > 1 else named
    others = [step for step in ready if step.kind != "call" or step.written["tool"] not in writing]
    if len(others) > 1 and settings.RUN_PARALLEL_STEPS > 1:
        lease.save(state)
        with ThreadPoolExecutor(settings.RUN_PARALLEL_STEPS, thread_name_prefix="step") as threads:
            # Each takes along the trace and the ids for its log lines.
            for each in [threads.submit(copy_context().run, _perform_in_thread, state, step) for step in others]:
                each.result()
        snapshot.expire()
        return True
    for step in others:
        performing.perform(state, step)
    if others:
        return True
    moved = False
    for step in ready:
        if not calls.waits_its_turn(state, step):
            performing.perform(state, step)
            moved = True
            if step.went_wrong:
                break
    return moved


@snapshot.pinned(apart=True)
def _perform_in_thread(state: RunState, step: Step) -> None:
    try:
        performing.perform(state, step)
        lease.save(state)
    finally:
        connections.close_all()


def _finish(state: RunState, status: RunStatus, error: str = "") -> None:
    run = state.run
    run.status, run.error, run.draft, run.finished_at = status, plain(error), "", timezone.now()
    state.later(lambda: progress.record(run, f"run.{status}", {"error": error} if error else {}))
