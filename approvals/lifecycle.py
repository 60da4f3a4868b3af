"""The life of an action: which moves are allowed, and what goes with each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from agentdesk.core import audit, live
from agentdesk.core.errors import NotFound
from agentdesk.core.hooks import Hook
from agentdesk.core.models import User
from agentdesk.core.prepared import prepared, update
from approvals.execution import holds
from approvals.execution.waking import wake_executor
from approvals.lines import Line
from approvals.models import Action
from approvals.models import Status as S
from approvals.policy import limits

MOVES: dict[str, set[S]] = {
    S.AWAITING_CONFIRMATION: {S.AWAITING_REVIEW, S.APPROVED, S.REJECTED, S.EXPIRED, S.CANCELLED},
    S.AWAITING_REVIEW: {S.APPROVED, S.REJECTED, S.SUPERSEDED, S.EXPIRED, S.CANCELLED},
    S.DRAFTED: {S.SUCCEEDED, S.EXPIRED, S.CANCELLED},
    S.APPROVED: {S.EXECUTING, S.STALE, S.DENIED, S.AWAITING_CONFIRMATION, S.AWAITING_REVIEW, S.EXPIRED, S.CANCELLED},
    S.EXECUTING: {S.SUCCEEDED, S.FAILED, S.UNKNOWN, S.STALE},
    S.UNKNOWN: {S.SUCCEEDED, S.FAILED},
}


@dataclass(frozen=True)
class ActionEvent:
    action: Action
    kind: str
    """A status that it has just entered, or: voted, asked, answered, reminded, escalated, waiting, flagged."""
    actor: User | None = None


action_changed: Hook[ActionEvent] = Hook()


def locked(action_id: Any) -> Action:
    """The action, locked until the transaction ends."""
    if (action := _locked(action_id).first()) is None:
        raise NotFound("There is no such action.")
    return action


def move(
    action: Action,
    to: S,
    *,
    actor: User | None = None,
    reasons: Iterable[Line | str] | None = None,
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
    reasons: Iterable[Line | str] | None,
    note: Mapping[str, Any] | None = None,
    **fields: Any,
) -> None:
    """`move` without its table. Only a restore from backup needs that, since there the past is not known."""
    was = action.status
    fields = {"status": to, "waiting_for": "", **_clocks(to), **fields}
    if reasons is not None:
        fields["reasons"] = [(Line(reason) if isinstance(reason, str) else reason).stored() for reason in reasons]
    update(action, **fields)
    if not action.is_open:
        (limits.spend if to == S.SUCCEEDED else limits.release)(action.pk)
    if was in (S.APPROVED, S.EXECUTING, S.UNKNOWN) and to not in (S.EXECUTING, S.UNKNOWN):
        holds.release(action)
    if to == S.APPROVED:
        wake_executor(action.pk)
    said = {"reasons": public_reasons(action)} if reasons is not None else {}
    report(action, to.value, actor=actor, note={"from": was, **said, **(note or {})})


def report(action: Action, kind: str, *, actor: User | None = None, note: Mapping[str, Any] | None = None) -> None:
    """Record what happened, and tell higher packages and open pages."""
    record(action, f"action.{kind}", actor=actor, note=note)
    announce(action, kind, actor)


def announce(action: Action, kind: str, actor: User | None = None) -> None:
    action_changed.fire(ActionEvent(action, str(kind), actor))
    if kind != S.EXECUTING:
        live.announce("actions", user_id=action.requester_id)
        if action.writes or action.requirements:
            live.announce("inbox")


def record(
    action: Action, kind: str, *, actor: User | None, note: Mapping[str, Any] | None = None, refs: Iterable[str] = ()
) -> None:
    """Whatever holds live state goes under the note's key `restricted`, which is shown only by `visibility`'s rules."""
    about = [f"user:{action.requester_id}", f"agent:{action.agent_id}", f"tool:{action.tool_id}"]
    audit.record(
        kind,
        actor=actor,
        payload={"tool": action.tool_name, "digest": action.digest, **(note or {})},
        action_id=action.pk,
        run_id=action.run_id,
        refs=[*about, *(f"record:{key}" for key in action.records), *refs],
    )


def public_reasons(action: Action) -> list[str]:
    return [Line(**reason).public for reason in action.reasons]


@prepared
def _locked(action_id: Any) -> QuerySet[Action]:
    rows = Action.objects.select_for_update(of=["self"], no_key=True).select_related("requester", "tool")
    return rows.filter(pk=action_id)


def _clocks(status: S) -> dict[str, Any]:
    if status == S.APPROVED:
        return {"due_at": Now(), "approved_at": timezone.now(), "retries": 0, "remind_at": None, "escalate_at": None}
    if status == S.EXECUTING:
        return {"retries": 0}
    idle = {"due_at": None, "lease": None}
    if status in MOVES:
        return idle
    return {**idle, "finished_at": timezone.now(), "remind_at": None, "escalate_at": None}
