"""Claim, re-check, commit the attempt, call, record the reply, read back.

Each step starts from the action's rows alone, so a worker may die anywhere and the next one carries on.
"""

import logging
from contextlib import ExitStack, suppress
from uuid import UUID

from django.conf import settings
from django.db import InterfaceError, OperationalError

from agentdesk.core import snapshot
from agentdesk.core.errors import Busy
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.leases import LeaseLost
from agentdesk.core.plain import Explained
from agentdesk.core.rows import update
from approvals import gate
from approvals.actions import holds, lifecycle
from approvals.contract.reading import Unreadable
from approvals.execution import attempts, claiming, consented, outcomes, recheck, resending
from approvals.execution.readback import Shows
from approvals.gate import digests, drift
from approvals.gate.assessment import Findings, broken_contract
from approvals.gate.disclosure import consent
from approvals.models import Action, Attempt, Outcome, Status
from approvals.text.masking import scrub
from approvals.text.sentences import Denial, Sentence
from connectors import calls

logger = logging.getLogger(__name__)

MOST_WAITS_FOR_A_READ = 20
_NOT_REACHED = "The system that handles this was not available."


def execute(action_id: UUID | str) -> None:
    """Take the action as far as it can go now. Harmless for an action that is not due, or that another worker has."""
    with snapshot.pinned(), ExitStack() as job:
        if action := claiming.claim(action_id, job):
            work_on(action)


def work_on(action: Action) -> None:
    """For an action that this process has claimed."""
    try:
        with action.ticket.renewing():
            _advance(action)
    except LeaseLost:
        logger.info("Lost the lease on %s.", action)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        _stop_a_crash_loop(action)
        raise


def _advance(action: Action) -> None:
    if consent.was_asked_first(action):
        consented.put_through_the_gate(action)
        return
    history = [] if action.status == Status.APPROVED else list(action.attempts.all())
    if history and (_conclude(action, history) or not _may_try_again(action, history)):
        return
    in_doubt = _in_doubt(history)
    attempt = resending.commit_resend(action, history) if in_doubt else _recheck_and_commit(action, history)
    if attempt is None:
        return
    retry_after = attempts.send(action, attempt, resend=in_doubt)
    history.append(attempt)
    if _conclude(action, history):
        return
    obstacle = resending.obstacle(action, history) if _in_doubt(history) else ""
    if not obstacle and outcomes.retry_later(action, history[0], attempt.error, _pause(action, history, retry_after)):
        return
    if _in_doubt(history):
        outcomes.after_silence(action, history, obstacle or "The target asked to wait past the time for retries.")
    elif _is_still_unapplied(action, history):
        cause = "The target did not take the request in the time allowed for retries."
        outcomes.fail(action, Explained(cause, _NOT_REACHED), attempt.error)


def _in_doubt(history: list[Attempt]) -> bool:
    return any(attempt.is_in_doubt for attempt in history)


def _conclude(action: Action, history: list[Attempt]) -> bool:
    """Deal with the action if its attempts rule out another."""
    if taken := [attempt for attempt in history if attempt.was_taken]:
        outcomes.after_a_reply(action, history, max(taken, key=lambda attempt: attempt.was_acknowledged))
    elif _in_doubt(history) or (history[-1].outcome == Outcome.NOT_SENT and action.status != Status.UNKNOWN):
        return False
    elif _is_still_unapplied(action, history):
        outcomes.refused(action, history[-1])
    return True


def _may_try_again(action: Action, history: list[Attempt]) -> bool:
    if _in_doubt(history):
        return True  # Only the stored request, under its key: `resending` decides.
    if (found := outcomes.after_a_no(action, history)) is None:
        return False
    if found.shows is Shows.UNREAD and not outcomes.retry_later(action, history[0], found.words):
        outcomes.fail(action, Explained(f"It was not tried again. {found.words}", _NOT_REACHED), history[-1].error)
    return found.shows is not Shows.UNREAD


def _is_still_unapplied(action: Action, history: list[Attempt]) -> bool:
    """The last look before saying that nothing was changed. If the record says otherwise, this deals with it."""
    if outcomes.after_a_no(action, history) is None:
        return False
    if _in_doubt(history):
        outcomes.after_silence(action, history, "It was not sent again.")
    return not _in_doubt(history)


def _pause(action: Action, history: list[Attempt], retry_after: float | None) -> float | None:
    """Where nothing at the target stops a second write, a record that lags needs time to show the first.

    Once is enough: after that the target has shown that it does nothing when it turns a request away.
    """
    assert action.tool is not None
    is_guarded = calls.honours_key(action.tool) or calls.is_conditional(action.tool)
    is_the_first = [attempt for attempt in history if attempt.was_turned_away] == history[-1:]
    if is_the_first and action.lookups and not is_guarded:
        return max(retry_after or 0, float(settings.ACTION_SETTLE_SECONDS))
    return retry_after


def _recheck_and_commit(action: Action, history: list[Attempt]) -> Attempt | None:
    """No attempt so far can have been applied, so the whole re-check stands between the action and the target."""
    try:
        findings = recheck.examine(action)
        request = digests.prepare(action, findings.facts, findings.snapshot.versions)
        changes = findings.facts.changes()
    except (Denial, drift.Stale, recheck.Stopped, ExpressionError) as objection:
        # The change that the re-check objects to may be our own, which has only now begun to show.
        if isinstance(objection, Unreadable) or _is_still_unapplied(action, history):
            with claiming.fenced(action):
                _object(action, history, objection)
        return None
    with claiming.fenced(action):
        found = recheck.rule(action, findings)
        if isinstance(found, recheck.NeedsReview) and action.status == Status.APPROVED:
            recheck.send_back(action, findings, found)
        elif found is not None:
            _object(action, history, found)
        elif action.writes:
            state = findings.snapshot.state
            return attempts.commit(action, number=len(history) + 1, request=request, state=state, changes=changes)
        elif action.status == Status.APPROVED:
            lifecycle.move(action, Status.EXECUTING)
    if found is None:
        _read(action, findings)
    return None


def _object(action: Action, history: list[Attempt], objection: Exception) -> None:
    unsent = action.status == Status.APPROVED
    if isinstance(objection, Unreadable | recheck.Stopped):
        retry_after = getattr(objection, "retry_after", None)
        may_read_later = not action.writes and isinstance(objection, Busy) and action.retries < MOST_WAITS_FOR_A_READ
        if unsent or may_read_later or (history and outcomes.has_time(history[0], retry_after or 0)):
            if unsent:
                holds.release(action, wake=False)
            return claiming.postpone(action, str(objection), at_least=retry_after)
    match objection:
        case Denial() | drift.Stale():
            reasons = [Sentence(**scrub(reason.stored(), action.secrets())) for reason in objection.reasons]
        case ExpressionError():
            reasons = [broken_contract(objection)]
        case recheck.NeedsReview():
            reasons = [Sentence("It now needs more approval than it has.").for_everyone(), *objection.ruling.reasons]
        case _:
            reasons = [Sentence(str(objection))]
    # Once it is executing, the only way to say "it did not happen" is `failed`.
    status = (Status.STALE if isinstance(objection, drift.Stale) else Status.DENIED) if unsent else Status.FAILED
    differences = getattr(objection, "differences", [])
    note = {"restricted": {"differences": differences}}
    return lifecycle.move(action, status, reasons=reasons, differences=differences, note=note)


def _read(action: Action, findings: Findings) -> None:
    try:
        fields = dict(gate.perform_read(action, findings))
    except Busy as busy:
        with claiming.fenced(action):
            _object(action, [], busy)
        return
    succeeded = fields.pop("status") == Status.SUCCEEDED
    with claiming.fenced(action):
        update(action, **fields)
        note = {"restricted": {"result": action.result}}
        lifecycle.move(action, Status.SUCCEEDED if succeeded else Status.FAILED, note=note)


def _stop_a_crash_loop(action: Action) -> None:
    """A fault of our own is tried again with backoff, and goes to a person when the time for retries is up."""
    why = "The worker failed while handling this. The cause is in its log."
    action.refresh_from_db()  # What is in memory may have been rolled back.
    first = action.attempts.first()
    with suppress(LeaseLost), claiming.fenced(action):
        if first is None or outcomes.has_time(first):
            claiming.postpone(action, why)
        elif action.status == Status.EXECUTING:
            lifecycle.move(action, Status.UNKNOWN, reasons=[why])
        else:
            claiming.let_go(action, due_at=None)
