"""Weighing what the target said against what its records show. Nothing here sends a write."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agentdesk.core.rows import update
from approvals.execution import claiming, outcomes, readback
from approvals.execution.readback import Finding, Shows
from approvals.gate import drift, events
from approvals.models import Action, Attempt, Outcome, Status

WAITING = "The target has answered. Waiting for the record to show the change."
_GONE = (404, 410)


def after_a_reply(action: Action, history: list[Attempt], attempt: Attempt) -> None:
    """The target answered with a success status, so all that is left is to look."""
    found = readback.look(action, attempt)
    is_patient = _is_recent(attempt)
    if _is_applied(action, attempt, found, may_wait=is_patient and bool(action.lookups)):
        return outcomes.succeed(action, attempt, found)
    is_declined = attempt.outcome == Outcome.DECLINED and not any(each.is_in_doubt for each in history)
    was_doubted = action.status == Status.UNKNOWN or attempt.first_look is not None
    if is_declined and not found.may_be_ours and not (found.shows is Shows.UNREAD and (is_patient or was_doubted)):
        return outcomes.fail(action, attempt.error, result=attempt.reply, differences=[])
    if is_patient and (found.shows is not Shows.NO_PREDICTION or attempt.outcome == Outcome.ACCEPTED):
        return _look_again_soon(action, attempt, found)
    said = attempt.error or "The target said that it was done."
    return outcomes.hand_over(action, history, attempt, found, [said, found.words])


def after_silence(action: Action, history: list[Attempt], why: str) -> None:
    """An attempt may have been applied, and sending again is not safe."""
    attempt = history[-1]
    found = readback.look(action, attempt)
    if not found.is_conclusive:
        doubt = next(each for each in history if each.is_in_doubt)
        cause = doubt.error or "The worker stopped before a reply was recorded."
        outcomes.hand_over(action, history, attempt, found, [cause, why])
    elif found.shows is not Shows.PREDICTED and _is_recent(attempt):
        _look_again_soon(action, attempt, found)
    else:
        outcomes.succeed(action, attempt, found)


def after_a_no(action: Action, history: list[Attempt]) -> Finding | None:
    """Some targets act and then say no, so look before trying again or giving up.

    Returns None if that closed the action. If the change may be ours, the attempt is in doubt from now on.
    """
    attempt = next((each for each in reversed(history) if _may_have_acted(each)), None)
    if attempt is None:
        return Finding(Shows.NO_PREDICTION)
    found = readback.look(action, attempt)
    if found.is_conclusive or (found.looks_applied and attempt.was_turned_away and _is_recent(attempt, lags=2)):
        outcomes.succeed(action, attempt, found)
        return None
    if found.may_be_ours:
        with claiming.fenced(action):
            update(attempt, outcome=Outcome.UNCERTAIN, error=f"{attempt.error} Even so, the record has changed.")
            events.record(action, "action.doubted", actor=None, note={"attempt": attempt.number, "why": found.words})
    return found


def _is_applied(action: Action, attempt: Attempt, found: Finding, *, may_wait: bool) -> bool:
    if found.shows is Shows.PREDICTED:
        is_ours = found.is_conclusive if attempt.outcome == Outcome.DECLINED else found.may_be_ours
        return attempt.was_acknowledged or is_ours
    if found.shows is Shows.NO_PREDICTION:
        # What is only accepted keeps its hold for a while, or the next write would be checked against the old state.
        return attempt.was_acknowledged and (attempt.outcome == Outcome.APPLIED or found.has_moved or not may_wait)
    is_another_change = attempt.outcome == Outcome.APPLIED and found.shows is Shows.OTHER and found.may_be_ours
    # Once it is unknown, a change that it did not predict is as likely to be someone else's.
    return not may_wait and (found.is_conclusive or (is_another_change and action.status != Status.UNKNOWN))


def _may_have_acted(attempt: Attempt) -> bool:
    return attempt.was_turned_away or (attempt.outcome == Outcome.REFUSED and attempt.status_code not in (None, *_GONE))


def _is_recent(attempt: Attempt, *, lags: int = 1) -> bool:
    """Targets lag, so for a while a record that does not show the write says nothing against it."""
    return outcomes.age_of(attempt) < timedelta(seconds=settings.ACTION_SETTLE_SECONDS) * lags


def _look_again_soon(action: Action, attempt: Attempt, found: Finding) -> None:
    with claiming.fenced(action):
        is_prompt = attempt.finished_at is not None and timezone.now() - attempt.finished_at < drift.PROMPTLY
        if is_prompt and attempt.first_look is None and found.has_moved and found.after:
            update(attempt, first_look=drift.changed_fields(attempt.changes, found.after))
        is_news = action.status == Status.EXECUTING and action.waiting_for != WAITING
        said = {"waiting_for": WAITING} if is_news else {}
        claiming.let_go(action, due_at=outcomes.next_look(attempt), **said)
        if is_news:
            events.report(action, "waiting", note={"for": WAITING})
