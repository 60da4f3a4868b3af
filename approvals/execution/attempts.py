"""One request to a target: commit it, send it, record what came back."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models.functions import Now
from django.utils import timezone

from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.plain import Explained
from agentdesk.core.rows import insert, update
from agentdesk.core.values import clean, clean_text
from approvals.actions import lifecycle
from approvals.contract import screening
from approvals.display import visibility
from approvals.execution import claiming
from approvals.gate import events
from approvals.gate.events import wake_executor
from approvals.models import Action, Attempt, Outcome, Status
from approvals.models.actions import UNSENT
from approvals.policy import recounting
from approvals.text.masking import scrub
from connectors import calls
from connectors.outcomes import CallFailed, Cause, Claim, Reply

logger = logging.getLogger(__name__)

RECORDING_PATIENCE_SECONDS = 60
LATE_REPLY = "The target answered, after this was resolved as not applied, that it had applied it. Check the record."

_REPLY_FIELDS = ("outcome", "error", "finished_at", "status_code", "reply")
_CLAIMED = {
    Claim.DONE: Outcome.APPLIED,
    Claim.ACCEPTED: Outcome.ACCEPTED,
    Claim.UNCLEAR: Outcome.UNCLEAR,
    Claim.ERROR: Outcome.ERROR,
    Claim.DECLINED: Outcome.DECLINED,
}
_OUTCOMES = {
    Cause.NOT_FOUND: Outcome.REFUSED,
    Cause.REFUSED: Outcome.REFUSED,
    Cause.NOT_CONNECTED: Outcome.REFUSED,
    Cause.PRECONDITION: Outcome.OUTDATED,
    Cause.UNAVAILABLE: Outcome.NOT_SENT,
    Cause.UNCERTAIN: Outcome.UNCERTAIN,
}


def commit(action: Action, *, number: int, request: Mapping[str, Any], state: Any, changes: Any) -> Attempt:
    """Call this inside `leases.fenced`."""
    secrets = action.secrets()
    attempt = Attempt(
        action=action,
        number=number,
        request=encrypt(request),
        shown_request=scrub(clean(request), secrets),
        state=scrub(state, secrets),
        changes=scrub(changes, secrets),
    )
    insert(attempt)
    note = {"attempt": number, "restricted": {"request": attempt.shown_request}}
    if action.status == Status.APPROVED:
        lifecycle.move(action, Status.EXECUTING, note=note, warnings=action.warnings)
    else:
        events.record(action, "action.attempted", actor=None, note=note)
    return attempt


def send(action: Action, attempt: Attempt, *, resend: bool) -> float | None:
    """Send a committed attempt and record its outcome. Returns the target's Retry-After, if it gave one."""
    assert action.tool is not None
    reply: Reply | None
    retry_after = None
    try:
        reply = calls.send(action.tool, decrypt(attempt.request), user=action.requester, resend=resend)
        attempt.outcome, attempt.error = _CLAIMED[reply.claim], reply.doubt
    except CallFailed as failure:
        reply, retry_after = failure.reply, failure.retry_after
        attempt.outcome, attempt.error = _OUTCOMES[failure.cause], scrub(clean_text(str(failure)), action.secrets())
    attempt.finished_at = timezone.now()
    if reply is not None:
        attempt.status_code = reply.status
    _record_patiently(action, attempt, clean(reply.body) if reply else None)
    return retry_after


def _record_patiently(action: Action, attempt: Attempt, body: Any) -> None:
    """This process alone knows the outcome, so it waits out a database restart rather than drop it."""
    deadline = time.monotonic() + RECORDING_PATIENCE_SECONDS
    while True:
        try:
            return _record(action, attempt, body)
        except (OperationalError, InterfaceError) as error:
            if time.monotonic() > deadline:
                raise
            logger.warning("Could not record the reply to %s yet: %s", attempt, error)
            connection.close()
            time.sleep(0.5)


@transaction.atomic
def _record(action: Action, attempt: Attempt, body: Any) -> None:
    """Needs no lease: a late reply is still the truth about what the target did."""
    is_late = not claiming.lock(action)
    if body is not None and action.tool:
        attempt.reply = scrub(screening.hide(screening.hidden_in_reply(action.tool), body), action.secrets())
    update(attempt, **{name: getattr(attempt, name) for name in _REPLY_FIELDS})
    note = {"attempt": attempt.number, "outcome": attempt.outcome, "status": attempt.status_code, "late": is_late}
    restricted = {"reply": attempt.reply}
    events.record(action, "action.replied", actor=None, note={**note, "error": attempt.error, "restricted": restricted})
    if not is_late:
        return
    current = visibility.locked(action.pk)
    if current.status in (Status.EXECUTING, Status.UNKNOWN):
        update(current, due_at=Now())  # A worker that has it now sees the reply before it lets go.
        wake_executor(action.pk)
    elif current.status == Status.FAILED and attempt.was_acknowledged:
        flag_as_applied(current, LATE_REPLY)


def flag_as_applied(action: Action, why: str) -> None:
    """A locked action that was resolved as not applied was applied after all, so it must not be repeated."""
    update(action, warnings={**action.warnings, "late_reply": why})
    recounting.count_as_applied(action)
    events.report(action, "flagged", note={"warning": why})
    if (successor := action.successor()) and (successor := visibility.locked(successor.pk)).status in UNSENT:
        told = "Your earlier request went through after all, so this repeat was withdrawn."
        lifecycle.move(
            successor,
            Status.CANCELLED,
            reasons=[Explained("The action that this repeats was applied after all.", told)],
        )
