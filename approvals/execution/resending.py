"""After an attempt that may have been applied. The change that we see may be our own, so nothing here is ever stale."""

from django.utils import timezone

from agentdesk.core.encryption import decrypt
from agentdesk.core.expressions import ExpressionError
from approvals.contract.facts import setting_of
from approvals.contract.reading import Unreadable
from approvals.execution import attempts, claiming, outcomes, readback, recheck
from approvals.gate import drift
from approvals.models import Action, Attempt, Outcome, Status
from approvals.text.sentences import Denial
from connectors import calls

MOST_IN_DOUBT = 6


def obstacle(action: Action, history: list[Attempt]) -> str:
    """Why the stored request may never be sent again, judging by the rows alone."""
    if action.status == Status.UNKNOWN or action.tool is None or not calls.honours_key(action.tool):
        return "The target takes no idempotency key, so it was not sent again."
    if history[-1].outcome in (Outcome.REFUSED, Outcome.OUTDATED):
        return f"It was sent again and refused, which does not say what became of the first try. {history[-1].error}"
    if not outcomes.has_time(history[0]) or sum(attempt.is_in_doubt for attempt in history) >= MOST_IN_DOUBT:
        return "The target gave no clear answer in the time allowed for retries."
    return ""


def commit_resend(action: Action, history: list[Attempt]) -> Attempt | None:
    """Commit the same request again if that is safe. Otherwise wait, prove it, or hand it to a person."""
    last = history[-1]
    why = obstacle(action, history)
    try:
        if not why:
            recheck.require_same_tool(action, recheck.require_rights(action))
            _require_expected_state(action, last)
            with claiming.fenced(action):
                recheck.require_same_tool(action, recheck.require_rights_now(action))
                request = decrypt(last.request)
                return attempts.commit(
                    action, number=last.number + 1, request=request, state=last.state, changes=last.changes
                )
    except Unreadable as unreadable:
        if outcomes.retry_later(action, history[0], str(unreadable), unreadable.retry_after):
            return None
        why = f"It was not sent again. {unreadable}"
    except (Denial, drift.Stale, recheck.Stopped, ExpressionError) as objection:
        why = f"It was not sent again. {objection}"
    outcomes.after_silence(action, history, why)
    return None


def _require_expected_state(action: Action, attempt: Attempt) -> None:
    base = setting_of(action, timezone.now())
    now = drift.watched(action, base, readback.read(action))
    expected = (attempt.state, drift.predicted(attempt.state, attempt.changes))
    if all(drift.between(drift.watched(action, base, state), now) for state in expected):
        raise drift.Stale(["The record is neither as it was nor as this action would leave it."])
