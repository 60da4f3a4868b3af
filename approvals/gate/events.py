"""Telling of what happens to an action: the audit record, higher packages, open pages and the executor."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from agentdesk.core import audit, live
from agentdesk.core.hooks import Hook
from agentdesk.core.models import User
from agentdesk.core.work import Queue, wake
from approvals.display.presentation import doubts_about
from approvals.models import Action
from approvals.models import Status as S
from approvals.models.actions import UndoStatus
from approvals.policy import reviewers
from approvals.text.sentences import Sentence

_UNDO_STEPS: dict[str, str] = {
    UndoStatus.UNDER_WAY: "being_undone",
    UndoStatus.UNDONE: "undone",
    UndoStatus.UNVERIFIED: "undone_but_not_verified",
    "": "not_undone",
}


@dataclass(frozen=True)
class ActionEvent:
    action: Action
    kind: str
    """A status that it has just entered, or another step, such as voted, asked, escalated, flagged or undone."""
    actor: User | None = None


action_changed: Hook[ActionEvent] = Hook()


def report(action: Action, kind: str, *, actor: User | None = None, note: Mapping[str, Any] | None = None) -> None:
    """Record what happened, and tell higher packages and open pages."""
    record(action, f"action.{kind}", actor=actor, note=note)
    announce(action, kind, actor)


def announce(action: Action, kind: str, actor: User | None = None) -> None:
    if action.undoes_id:
        _keep_original_in_step(action.undoes_id, action, actor)
    action_changed.fire(ActionEvent(action, str(kind), actor))
    if kind != S.EXECUTING:
        live.announce("actions", user_id=action.requester_id)
        if action.writes or action.requirements:
            tell_inboxes(action)


def _keep_original_in_step(original_id: UUID, undo: Action, actor: User | None) -> None:
    """The original's row says how its undo stands, so that a list needs no query to tell."""
    statuses = set(map(_undo_status, Action.objects.filter(undoes=original_id).only("status", "warnings")))
    status = next((each for each in (UndoStatus.UNDONE, UndoStatus.UNVERIFIED) if each in statuses), max(statuses))
    original = Action.objects.filter(pk=original_id)
    if original.exclude(undo_status=status).update(undo_status=status):
        report(original.get(), _UNDO_STEPS[status], actor=undo.requester if status else actor, note={"by": undo.pk})


def _undo_status(undo: Action) -> str:
    if undo.status == S.SUCCEEDED or "late_reply" in undo.warnings:
        return UndoStatus.UNVERIFIED if doubts_about(undo) else UndoStatus.UNDONE
    return UndoStatus.UNDER_WAY if undo.is_open else ""


def tell_inboxes(action: Action) -> None:
    live.announce_to("inbox", reviewers.watcher_ids(action))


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
    return [Sentence(**reason).public for reason in action.reasons]


EXECUTE = "approvals.execute"


def wake_executor(action_id: UUID) -> None:
    wake(EXECUTE, Queue.EXECUTION, str(action_id))
