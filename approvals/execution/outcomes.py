"""Weighing what the target said against what its records show, and closing the action. Nothing here sends a write."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from agentdesk.core.expressions import ExpressionError
from agentdesk.core.plain import Explained
from agentdesk.core.rows import in_seconds, update
from approvals.actions import lifecycle
from approvals.contract.spec import contract_of
from approvals.execution import claiming, readback
from approvals.execution.readback import Finding, Shows
from approvals.gate import drift, events
from approvals.models import Action, Attempt, Outcome, Status
from approvals.text.masking import scrub
from approvals.text.sentences import Denial, Sentence

WAITING = "The target has answered. Waiting for the record to show the change."
_REFUSED = "The system that handles this did not accept it."
_GONE = (404, 410)


def after_a_reply(action: Action, history: list[Attempt], attempt: Attempt) -> None:
    """The target answered with a success status, so all that is left is to look."""
    found = readback.look(action, attempt)
    is_patient = _is_recent(attempt)
    if _is_applied(action, attempt, found, may_wait=is_patient and bool(action.lookups)):
        return succeed(action, attempt, found)
    is_declined = attempt.outcome == Outcome.DECLINED and not any(each.is_in_doubt for each in history)
    was_doubted = action.status == Status.UNKNOWN or attempt.first_look is not None
    if is_declined and not found.may_be_ours and not (found.shows is Shows.UNREAD and (is_patient or was_doubted)):
        return fail(action, Explained(attempt.error, _REFUSED), result=attempt.reply, differences=[])
    if is_patient and (found.shows is not Shows.NO_PREDICTION or attempt.outcome == Outcome.ACCEPTED):
        return _look_again_soon(action, attempt, found)
    said = attempt.error or "The target said that it was done."
    return hand_over(action, history, attempt, found, [said, found.words])


def after_silence(action: Action, history: list[Attempt], why: str) -> None:
    """An attempt may have been applied, and sending again is not safe."""
    attempt = history[-1]
    found = readback.look(action, attempt)
    if not found.is_conclusive:
        doubt = next(each for each in history if each.is_in_doubt)
        cause = doubt.error or "The worker stopped before a reply was recorded."
        hand_over(action, history, attempt, found, [cause, why])
    elif found.shows is not Shows.PREDICTED and _is_recent(attempt):
        _look_again_soon(action, attempt, found)
    else:
        succeed(action, attempt, found)


def after_a_no(action: Action, history: list[Attempt]) -> Finding | None:
    """Some targets act and then say no, so look before trying again or giving up.

    Returns None if that closed the action. If the change may be ours, the attempt is in doubt from now on.
    """
    attempt = next((each for each in reversed(history) if _may_have_acted(each)), None)
    if attempt is None:
        return Finding(Shows.NO_PREDICTION)
    found = readback.look(action, attempt)
    if found.is_conclusive or (found.looks_applied and attempt.was_turned_away and _is_recent(attempt, lags=2)):
        succeed(action, attempt, found)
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
    return age_of(attempt) < timedelta(seconds=settings.ACTION_SETTLE_SECONDS) * lags


def _look_again_soon(action: Action, attempt: Attempt, found: Finding) -> None:
    with claiming.fenced(action):
        is_prompt = attempt.finished_at is not None and timezone.now() - attempt.finished_at < drift.PROMPTLY
        if is_prompt and attempt.first_look is None and found.has_moved and found.after:
            update(attempt, first_look=drift.changed_fields(attempt.changes, found.after))
        is_news = action.status == Status.EXECUTING and action.waiting_for != WAITING
        said = {"waiting_for": WAITING} if is_news else {}
        claiming.let_go(action, due_at=next_look(attempt), **said)
        if is_news:
            events.report(action, "waiting", note={"for": WAITING})


DISAGREES = "Afterwards, the record was not as this action predicted. Check it."
ACCEPTED = "The target took the request for later, and nothing shows yet that it was carried out."
CONTESTED = "The record shows the change, but the target reported a failure, so someone else may have made it."
STILL_LOOKING = "The record is still read from time to time, so this may yet settle by itself."
LONGEST_PAUSE = 3600


def has_time(first: Attempt, wait: float = 0) -> bool:
    return timezone.now() + timedelta(seconds=wait) < first.started_at + timedelta(
        seconds=settings.ACTION_RETRY_SECONDS
    )


def retry_later(action: Action, first: Attempt, why: str, retry_after: float | None = None) -> bool:
    """Returns False, having done nothing, if the next try would come after the deadline."""
    if not has_time(first, retry_after or 0):
        return False
    with claiming.fenced(action):
        claiming.postpone(action, why, at_least=retry_after)
    return True


def age_of(attempt: Attempt) -> timedelta:
    return timezone.now() - (attempt.finished_at or attempt.started_at)


def next_look(attempt: Attempt) -> Any:
    """When to read the records again: soon at first, and less often as time goes by."""
    return in_seconds(min(round(age_of(attempt).total_seconds() / 8), LONGEST_PAUSE))


def succeed(action: Action, attempt: Attempt, found: Finding) -> None:
    fields: dict[str, Any] = {"result": attempt.reply if attempt.was_taken else None}
    is_checked = found.shows is not Shows.NO_PREDICTION and (found.may_be_ours or attempt.outcome != Outcome.ACCEPTED)
    if not attempt.was_acknowledged:
        fields["reasons"] = [f"{attempt.error or 'The reply was lost.'} {found.words}"]
    elif action.status == Status.UNKNOWN:
        late = "The target's reply came late, and says that it was applied."
        fields["reasons"] = [f"It settled by itself. {found.words}" if is_checked else late]
    warnings = {}
    if attempt.outcome == Outcome.ACCEPTED and not is_checked:
        warnings["accepted"] = ACCEPTED
    elif attempt.outcome == Outcome.ERROR and not found.is_conclusive:
        warnings["contested"] = CONTESTED
    with claiming.fenced(action):
        as_succeeded(action, found, warnings, **fields)


def as_succeeded(action: Action, found: Finding, warnings: dict[str, str], **fields: Any) -> None:
    """Close a locked action with its evidence. Where it rests on someone's word instead, `warnings` says so."""
    differs = found.shows in (Shows.OTHER, Shows.PART, Shows.NO_CHANGE)
    warnings = {**warnings, "readback": DISAGREES} if differs else warnings
    lifecycle.move(
        action,
        Status.SUCCEEDED,
        note={"evidence": found.words, **warnings, "restricted": {"after": found.after}},
        after=found.after,
        differences=found.differences,
        warnings={**action.warnings, **warnings},
        is_verified=not warnings and found.shows is Shows.PREDICTED,
        **fields,
    )
    if differs:
        note = {"warning": DISAGREES, "restricted": {"differences": found.differences}}
        events.report(action, "flagged", note=note)


def fail(action: Action, *reasons: Sentence | str, **fields: Any) -> None:
    """Only when no attempt can have been applied."""
    with claiming.fenced(action):
        lifecycle.move(action, Status.FAILED, reasons=reasons, **fields)


def refused(action: Action, attempt: Attempt) -> None:
    if attempt.outcome != Outcome.OUTDATED:
        return fail(action, Explained(attempt.error, _REFUSED), result=attempt.reply)
    try:
        differences = drift.between(attempt.state, scrub(readback.read(action), action.secrets()))
    except (Denial, ExpressionError):
        differences = []
    status = Status.STALE if attempt.number == 1 and action.status == Status.EXECUTING else Status.FAILED
    with claiming.fenced(action):
        cause = "The record changed just before the write, so the target refused it."
        why = Explained(cause, "The record changed at the last moment, so this was stopped.")
        lifecycle.move(action, status, reasons=[why], differences=differences)
    return None


def hand_over(action: Action, history: list[Attempt], attempt: Attempt, found: Finding, reasons: list[str]) -> None:
    """Leave it to a person as `unknown`, and go on looking for as long as the record could settle it."""
    with claiming.fenced(action):
        due_at = next_look(attempt) if _could_settle(action, attempt, found) else None
        due_at = in_seconds(0) if has_news(action, history) else due_at
        if action.status == Status.UNKNOWN:
            claiming.let_go(action, due_at=due_at)
        else:
            shown = {"result": attempt.reply, "differences": found.differences} if attempt.was_taken else {}
            reasons = [*reasons, *([] if due_at is None else [STILL_LOOKING])]
            lifecycle.move(action, Status.UNKNOWN, reasons=reasons, due_at=due_at, **shown)


def _could_settle(action: Action, attempt: Attempt, found: Finding) -> bool:
    if action.tool is None or found.shows is Shows.NO_PREDICTION:
        return False
    settles_by_fields = attempt.was_taken and attempt.outcome != Outcome.DECLINED
    return settles_by_fields or bool(contract_of(action.tool).proof) or readback.removes(action.tool, attempt.changes)


def has_news(action: Action, history: list[Attempt]) -> bool:
    """A late reply that came while this worker had the lease woke nobody."""
    return [each.outcome for each in action.attempts.all()] != [each.outcome for each in history]
