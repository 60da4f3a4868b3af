"""Audit events as one person may see them. Timelines, the search and exports all go through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agentdesk.core.models import AuditEvent, User
from approvals.models import Action
from approvals.presentation import ActionView
from approvals.provenance import Source
from approvals.visibility import Viewer

# Not a read's watched state, which the gate fetched without their grant, nor an answer, whose documents they may lose.
_SHOWN_TO_THE_ASKER = {"read": "result", "run.searched": "query"}


@dataclass(frozen=True)
class Seen:
    event: AuditEvent
    actor: str
    payload: dict[str, Any]
    action: ActionView | None
    is_erased: bool
    has_withheld: bool


def seen_by(viewer: Viewer, events: Sequence[AuditEvent]) -> list[Seen]:
    """The caller decides which events they may see at all, and fetches them with their payloads."""
    actions = Action.objects.select_related("requester")
    rows = actions.filter(pk__in={event.action_id for event in events if event.action_id})
    views = {action.pk: viewer.view(action) for action in rows if viewer.sees(action)}
    people = User.objects.filter(pk__in={event.actor_id for event in events if event.actor_id})
    names = dict(people.values_list("pk", "username"))
    found = []
    for event in events:
        stored = event.payload.data if hasattr(event, "payload") else None
        whole = dict(stored or {})
        actor = whole.pop("actor", None) or names.get(event.actor_id or 0, "")
        view = views.get(event.action_id) if event.action_id else None
        own_part = _SHOWN_TO_THE_ASKER.get(event.kind) if event.actor_id == viewer.user.pk else None
        payload = _filtered(whole, view, own_part)
        found.append(Seen(event, actor, payload, view, stored is None, payload != whole))
    return found


def _filtered(whole: dict[str, Any], view: ActionView | None, own_part: str | None) -> dict[str, Any]:
    payload = dict(whole)
    # A document's event has a plain flag under the same key, which is no secret.
    if isinstance(state := payload.get("restricted"), dict) and not (view and _sees_everything(view)):
        del payload["restricted"]
        if own_part in state:
            payload["restricted"] = {key: value for key, value in state.items() if key == own_part or not value}
    if isinstance(origins := payload.get("origins"), dict):
        payload["origins"] = {
            name: {**origin, "where": "", "link": ""} if origin.get("source") == Source.DOCUMENT else origin
            for name, origin in origins.items()
        }
    return payload


def _sees_everything(view: ActionView) -> bool:
    # A stale undo's differences are in the original's records, which the view filters for itself.
    return view.sees_state and view.sees_result and bool(view.raw_differences) == bool(view.action.differences)
