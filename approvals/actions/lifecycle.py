"""The life of an action: which moves are allowed, and what goes with each."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from agentdesk.core import leases
from agentdesk.core.models import User
from agentdesk.core.rows import update
from approvals import stops
from approvals.actions import holds
from approvals.gate.events import public_reasons, report, wake_executor
from approvals.models import Action, Status, StopScope
from approvals.models import Status as S
from approvals.models.actions import OPEN, UNSENT
from approvals.policy import limits, reviewers
from approvals.text.sentences import Sentence

MOVES: dict[str, set[S]] = {
    S.AWAITING_CONFIRMATION: {S.AWAITING_REVIEW, S.APPROVED, S.REJECTED, S.EXPIRED, S.CANCELLED},
    S.AWAITING_REVIEW: {S.APPROVED, S.REJECTED, S.SUPERSEDED, S.EXPIRED, S.CANCELLED},
    S.DRAFTED: {S.SUCCEEDED, S.EXPIRED, S.CANCELLED},
    S.APPROVED: {S.EXECUTING, S.STALE, S.DENIED, S.AWAITING_CONFIRMATION, S.AWAITING_REVIEW, S.EXPIRED, S.CANCELLED},
    S.EXECUTING: {S.SUCCEEDED, S.FAILED, S.UNKNOWN, S.STALE},
    S.UNKNOWN: {S.SUCCEEDED, S.FAILED},
}


def move(
    action: Action,
    to: S,
    *,
    actor: User | None = None,
    reasons: Iterable[Sentence | str] | None = None,
    note: Mapping[str, Any] | None = None,
    **fields: Any,
) -> None:
    """Change a locked action's status. `reasons` replace the earlier ones, which the audit record keeps."""
    if to not in MOVES.get(action.status, ()):
        raise RuntimeError(f"An action cannot move from {action.status} to {to}.")
    enter(action, to, actor=actor, reasons=reasons, note=note, **fields)


def enter(
    action: Action,
    to: S,
    *,
    actor: User | None,
    reasons: Iterable[Sentence | str] | None,
    note: Mapping[str, Any] | None = None,
    **fields: Any,
) -> None:
    """`move` without its table. Only a restore from backup needs that, since there the past is not known."""
    was = action.status
    fields = {"status": to, "waiting_for": "", **_clocks(to), **fields}
    if was == S.APPROVED or to not in UNSENT:
        fields |= {"outlook": {}, "outlook_basis": "", "last_read": {}}
    if reasons is not None:
        fields["reasons"] = [(Sentence(reason) if isinstance(reason, str) else reason).stored() for reason in reasons]
    for name, value in fields.items():
        setattr(action, name, value)
    update(action, **fields, **reviewers.roster(action))
    if not action.is_open:
        (limits.spend if to == S.SUCCEEDED else limits.release)(action.pk)
    if was in (S.APPROVED, S.EXECUTING, S.UNKNOWN) and to != S.EXECUTING:
        leases.revoke(action)
        if to != S.UNKNOWN:
            holds.release(action)
    if to == S.APPROVED:
        wake_executor(action.pk)
    said = {"reasons": public_reasons(action)} if reasons is not None else {}
    report(action, to.value, actor=actor, note={"from": was, **said, **(note or {})})


def _clocks(status: S) -> dict[str, Any]:
    if status == S.APPROVED:
        waited = {"remind_at": None, "escalate_at": None, "reviewers_lacking": 0}
        return {"due_at": Now(), "approved_at": timezone.now(), "retries": 0, **waited}
    if status == S.EXECUTING:
        return {"retries": 0}
    if status in MOVES:
        return {"due_at": None}
    return {"due_at": None, "finished_at": timezone.now(), "remind_at": None, "escalate_at": None}


_WHY = "This was unfinished when the backup was made, so it may have run since. Check the target."


@transaction.atomic
def hold_after_restore() -> int:
    """Stop everything, and hand each unfinished write to a person as `unknown`. Returns how many there were."""
    stops.turn_on(scope=StopScope.EVERYTHING, reason="The data was restored from a backup.", actor=None)
    count = 0
    for action in Action.objects.select_for_update().filter(status__in=OPEN).exclude(risk="read").iterator():
        enter(action, Status.UNKNOWN, actor=None, reasons=[_WHY], remind_at=None, escalate_at=None)
        holds.take_free(action)
        count += 1
    return count
