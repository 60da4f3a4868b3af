"""Closing an action by what its attempts show, or setting the time of its next one."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from agentdesk.core.expressions import ExpressionError
from agentdesk.core.prepared import update
from agentdesk.core.sql import in_seconds
from approvals import drift, lifecycle
from approvals.execution import leases, readback
from approvals.lines import Denial, Line
from approvals.masking import scrub
from approvals.models import Action, Attempt, Outcome, Status


def has_time(first: Attempt, wait: float = 0) -> bool:
    return timezone.now() + timedelta(seconds=wait) < first.started_at + timedelta(
        seconds=settings.ACTION_RETRY_SECONDS
    )


def retry_later(action: Action, first: Attempt, why: str, retry_after: float | None = None) -> bool:
    """Returns False, having done nothing, if the next try would come after the deadline."""
    if not has_time(first, retry_after or 0):
        return False
    with leases.fenced(action):
        leases.postpone(action, why, at_least=retry_after)
    return True


def succeed(action: Action, attempt: Attempt, proved_by: Mapping[str, Any] | None = None) -> None:
    fields = readback.check(action, attempt, proved_by)
    if proved_by is not None:
        fields["reasons"] = ["The reply was lost, but reading the record back proves that it was applied."]
    elif action.status == Status.UNKNOWN:
        fields["reasons"] = ["The target's reply came late, and says that it was applied."]
    result = attempt.reply if attempt.outcome == Outcome.APPLIED else None
    with leases.fenced(action):
        lifecycle.move(
            action, Status.SUCCEEDED, note={"restricted": {"after": fields.get("after")}}, result=result, **fields
        )
        readback.flag(action)


def fail(action: Action, *reasons: Line | str, **fields: Any) -> None:
    """Only when no attempt can have been applied."""
    with leases.fenced(action):
        lifecycle.move(action, Status.FAILED, reasons=reasons, **fields)


def refused(action: Action, attempt: Attempt) -> None:
    if attempt.outcome != Outcome.OUTDATED:
        return fail(action, attempt.error, result=attempt.reply)
    try:
        differences = drift.between(attempt.state, scrub(readback.read(action).state, action.secrets()))
    except (Denial, ExpressionError):
        differences = []
    status = Status.STALE if attempt.number == 1 and action.status == Status.EXECUTING else Status.FAILED
    with leases.fenced(action):
        why = "The record changed just before the write, so the target refused it."
        lifecycle.move(action, status, reasons=[why], differences=differences)
    return None


def prove_or_hand_over(action: Action, attempts: list[Attempt], why: str) -> None:
    """An attempt may have been applied, and sending again is not safe."""
    if (after := readback.prove(action, attempts[-1])) is not None:
        return succeed(action, attempts[-1], proved_by=after)
    keep_proving = readback.proof_of(action) is not None and has_time(attempts[0])
    with leases.fenced(action):
        # A late reply that came while this worker had the lease woke nobody.
        replied = [attempt.outcome for attempt in action.attempts.all()] != [attempt.outcome for attempt in attempts]
        due_at = in_seconds(0 if replied else leases.backoff(action)) if keep_proving or replied else None
        if action.status == Status.UNKNOWN:
            update(action, lease=None, due_at=due_at, retries=action.retries + 1)
        else:
            doubt = next(attempt for attempt in attempts if attempt.is_in_doubt)
            cause = doubt.error or "The worker stopped before a reply was recorded."
            lifecycle.move(action, Status.UNKNOWN, reasons=[cause, why], due_at=due_at)
    return None
