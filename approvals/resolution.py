"""Outcomes that a person states: an unknown one, and a draft that they carried out."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentdesk.core.errors import Conflict, Forbidden
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.models import User
from approvals import binding, decisions, drift, lifecycle
from approvals.execution import readback
from approvals.lines import Denial
from approvals.masking import scrub
from approvals.models import Action, Outcome, Status
from approvals.visibility import Viewer


@dataclass(frozen=True)
class LiveLook:
    state: dict[str, Any]
    differences: list[dict[str, Any]]
    """Watched fields that are no longer as the gate read them: `path`, `before`, `after`."""
    matches_changes: bool | None
    """Whether the record is as the action predicted, or None where it predicted nothing."""
    error: str = ""


def look_again(*, action: Action, user: User) -> LiveLook:
    """Read an action's records now, for someone about to review or resolve it."""
    if not Viewer(user).view(action).sees_state:
        return LiveLook({}, [], None, "You may not see this record.")
    if action.tool is None:
        return LiveLook({}, [], None, "The tool no longer exists.")
    try:
        state = scrub(readback.read(action).state, action.secrets())
        differences = drift.between(
            action.watched, drift.watched(action, binding.setting_of(action, timezone.now()), state)
        )
    except (Denial, ExpressionError) as error:
        return LiveLook({}, [], None, str(error))
    matches = not readback.contradictions(action.changes, state) if action.changes else None
    return LiveLook(state, differences, matches)


def resolve(*, action_id: UUID, user: User, applied: bool, comment: str = "") -> Action:
    """Say whether an action of unknown outcome took effect. This frees its records for other writes."""
    viewer = Viewer(user)
    action = viewer.get(action_id)
    if not viewer.resolves(action):
        raise Forbidden("A reviewer or an admin, other than the requester, resolves an unknown outcome.")
    said = f"{user.display_name} found that it {'was' if applied else 'was not'} applied."
    return _conclude(action, viewer, Status.UNKNOWN, Status.SUCCEEDED if applied else Status.FAILED, said, comment)


def mark_done(*, action_id: UUID, user: User, comment: str = "") -> Action:
    """Say that a draft was carried out by hand. Nothing is sent."""
    viewer = Viewer(user)
    action = viewer.get(action_id)
    if user.pk != action.requester_id and not viewer.standing.oversees(action):
        raise Forbidden("The requester or a reviewer marks a draft as done.")
    if action.effect != "draft":
        raise Conflict("This action is not a draft.")
    return _conclude(action, viewer, Status.DRAFTED, Status.SUCCEEDED, f"{user.display_name} carried it out.", comment)


def _conclude(action: Action, viewer: Viewer, waiting: Status, outcome: Status, said: str, comment: str) -> Action:
    reason = f"{said} {decisions.tidy(action, comment, viewer.user)}".strip()
    fields = {}
    if action.status == waiting and outcome == Status.SUCCEEDED:
        fields = readback.check(action, action.attempts.last())
    with transaction.atomic():
        action = viewer.lock(action.pk)
        if action.status == outcome:
            return action
        if action.status != waiting:
            raise decisions.already_decided(action)
        if outcome == Status.FAILED and action.attempts.filter(outcome=Outcome.APPLIED).exists():
            raise Conflict("The target's reply has just arrived, and says that it was applied.")
        note = {"restricted": {"after": fields.get("after")}}
        lifecycle.move(action, outcome, actor=viewer.user, reasons=[reason], note=note, **fields)
        readback.flag(action)
    return action
