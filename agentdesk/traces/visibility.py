"""Audit events as one person may see them. Timelines, the search and exports all go through here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agentdesk.chat.models import Run
from agentdesk.core import snapshot
from agentdesk.core.models import AuditEvent, User
from agentdesk.runs.derivation import Rights
from agentdesk.runs.progress import WORDED_BY_A_PLANNER
from approvals.display.presentation import ActionView, Viewer
from approvals.models import Action
from approvals.text import wording
from approvals.text.basis import Basis
from approvals.text.masking import scrub
from approvals.text.origins import Source
from connectors.names import name_today
from retrieval import citations

# What a planner may have worded, in the events of a run.
_PLANNERS_WORDS = ("inputs", "step")


@dataclass(frozen=True)
class Seen:
    event: AuditEvent
    actor: str
    person: User | None
    payload: dict[str, Any]
    action: ActionView | None
    is_erased: bool
    has_withheld: bool
    missing_grant: str
    """A sentence that names the grant that would show what is withheld, if there is one."""
    lost_passages: frozenset[int]
    """Those that went out of the viewer's own conversation. For an auditor they stay on record."""

    @property
    def passage_ids(self) -> list[int]:
        return list(self.payload.get("passage_ids") or [])


@snapshot.pinned()
def seen_by(viewer: Viewer, events: Sequence[AuditEvent]) -> list[Seen]:
    """The caller decides which events they may see at all, and fetches them with their payloads."""
    actions = Action.objects.select_related("requester")
    rows = actions.filter(pk__in={event.action_id for event in events if event.action_id})
    views = {action.pk: viewer.view(action) for action in rows if viewer.sees(action)}
    people = User.everyone.filter(pk__in={event.actor_id for event in events if event.actor_id}).in_bulk()
    runs = Run.objects.filter(pk__in={event.run_id for event in events if event.run_id})
    setting = _Setting(viewer, people, runs.select_related("conversation__owner", "conversation__agent").in_bulk())
    stored = {event: event.payload.data for event in events if hasattr(event, "payload")}
    viewer.clearance.expect(
        setting.basis_of(event, whole) | setting.own_passages(event, whole) for event, whole in stored.items()
    )
    found = []
    for event in events:
        whole = dict(stored.get(event, {}))
        person = people.get(event.actor_id or 0)
        actor = whole.pop("actor", None) or (person.username if person else "")
        view = views.get(event.action_id) if event.action_id else None
        is_open = view.sees_exchange if view and "restricted" in whole else setting.audits_read(event)
        payload = _filtered(setting.cleared(event, whole, view), is_open, setting.own_part(event, whole))
        has_withheld = payload != _without_references(whole)
        grant = setting.missing_grant(event, whole, view) if "restricted" in whole.keys() - payload.keys() else ""
        lost = setting.lost(event, whole)
        found.append(Seen(event, actor, person, payload, view, event not in stored, has_withheld, grant, lost))
    return found


def passages_of(user: User, events: Sequence[Seen]) -> list[list[citations.Shown]]:
    """Each event's passages, under this person's rights of today."""
    cited = {pk for each in events for pk in each.passage_ids}
    shown = {each.passage_id: each for each in citations.show(viewer=user, passage_ids=cited)}
    return [
        [citations.Shown(pk, withheld=True) if pk in each.lost_passages else shown[pk] for pk in each.passage_ids]
        for each in events
    ]


@dataclass(frozen=True)
class _Setting:
    """What is needed to apply the viewer's rights of today to words that were derived."""

    viewer: Viewer
    people: dict[int, User]
    runs: dict[Any, Run]
    rights: dict[Any, Rights] = field(default_factory=dict)

    def basis_of(self, event: AuditEvent, whole: dict[str, Any]) -> Basis:
        if "basis" in whole:
            return Basis.of(whole["basis"]).today(event.at)
        if "origins" in whole:
            return Basis.joined(Basis.of(each["carries"].get("basis")) for each in self._origins(event, whole).values())
        run = self.runs.get(event.run_id) if event.kind in WORDED_BY_A_PLANNER else None
        return Basis.of(run.basis if run else None)

    def cleared(self, event: AuditEvent, whole: dict[str, Any], view: ActionView | None) -> dict[str, Any]:
        payload = _without_references(whole)
        if view:
            return dict(scrub(payload, view.withheld))
        if "origins" in whole:
            names = self.viewer.clearance.withheld(
                self._origins(event, whole), self._asked(event, whole), to_review=self.audits_read(event)
            )
            return dict(scrub(payload, {name: whole["arguments"][name] for name in names}))
        if self._allows(event, whole):
            return payload
        steps = {"steps": [{**step, "id": ""} for step in payload["steps"]]} if event.kind == "run.planned" else {}
        return {key: value for key, value in {**payload, **steps}.items() if key not in _PLANNERS_WORDS}

    def audits_read(self, event: AuditEvent) -> bool:
        """A read that needed nobody leaves only this event. The grant covers it as it would cover an action."""
        return self._tool_read_by_another(event) in self.viewer.audited_ids

    def missing_grant(self, event: AuditEvent, whole: dict[str, Any], view: ActionView | None) -> str:
        if view:
            return view.missing_grant
        would_show = self.viewer.user.may_audit and self._tool_read_by_another(event)
        return wording.grant_to_audit(name_today("tool", whole["tool"], event.at)) if would_show else ""

    def _tool_read_by_another(self, event: AuditEvent) -> int | None:
        return _referred(event, "tool") if event.kind == "read" and event.actor_id != self.viewer.user.pk else None

    def own_part(self, event: AuditEvent, whole: dict[str, Any]) -> str | None:
        """Never a read's watched state, which the gate fetched without the asker's grant."""
        if event.actor_id != self.viewer.user.pk:
            return None
        if event.kind == "run.searched":
            return "query" if self._allows(event, whole) else None
        return "result" if event.kind == "read" and not self._has_lost(event, whole) else None

    def own_passages(self, event: AuditEvent, whole: dict[str, Any]) -> Basis:
        is_own = event.actor_id == self.viewer.user.pk and event.kind.startswith("run.")
        return Basis(passages=frozenset(whole.get("passage_ids", ()) if is_own else ()))

    def lost(self, event: AuditEvent, whole: dict[str, Any]) -> frozenset[int]:
        if not (passages := self.own_passages(event, whole).passages):
            return frozenset()
        asked = self._asked(event, whole)
        return frozenset(pk for pk in passages if not self.viewer.clearance.allows(Basis(frozenset([pk])), asked))

    def _origins(self, event: AuditEvent, whole: dict[str, Any]) -> dict[str, Any]:
        """An event can never be changed, so the arguments in the oldest ones have no mark. They take their run's."""
        run, found = self.runs.get(event.run_id), {}
        for name, origin in whole["origins"].items():
            is_worded = origin["source"] in (Source.DOCUMENT, Source.NONE) and " " in str(whole["arguments"][name])
            found[name] = {"carries": {"basis": run.basis} if run and is_worded else {}}
            if (mark := origin.get("carries")) is not None:
                found[name]["carries"] = {
                    part: Basis.of(mark.get(part)).today(event.at).stored() for part in ("basis", "quotes")
                }
        return found

    def _has_lost(self, event: AuditEvent, whole: dict[str, Any]) -> bool:
        return "tool" in whole and not self.viewer.clearance.keeps(
            self._asked(event, whole),
            name_today("tool", whole["tool"], event.at),
            whole["arguments"],
            lambda: [whole["restricted"]["result"]],
        )

    def _allows(self, event: AuditEvent, whole: dict[str, Any]) -> bool:
        basis = self.basis_of(event, whole)
        if run := self.runs.get(event.run_id):
            return self.rights.setdefault(run.conversation_id, Rights(self.viewer, run.conversation)).allow(basis)
        return not basis or self.viewer.clearance.allows(basis, self._asked(event, whole))

    def _asked(self, event: AuditEvent, whole: dict[str, Any]) -> Action:
        run = self.runs.get(event.run_id)
        return Action(
            requester=self.people[event.actor_id or 0],
            agent_id=_referred(event, "agent"),
            agent_name=run.conversation.agent_name if run else name_today("agent", whole.get("agent", ""), event.at),
            channel=whole.get("channel", ""),
            subject=run.conversation.subject if run else None,
        )


def _referred(event: AuditEvent, noun: str) -> int | None:
    found = next((ref.removeprefix(f"{noun}:") for ref in event.refs if ref.startswith(f"{noun}:")), "")
    return int(found) if found.isdecimal() else None


def _without_references(whole: dict[str, Any]) -> dict[str, Any]:
    """A basis is for the check alone: it names other reads, with their arguments."""
    payload = {key: value for key, value in whole.items() if key != "basis"}
    if isinstance(origins := payload.get("origins"), dict):
        payload["origins"] = {
            name: {key: value for key, value in origin.items() if key != "carries"} for name, origin in origins.items()
        }
    return payload


def _filtered(whole: dict[str, Any], is_open: bool, own_part: str | None) -> dict[str, Any]:
    payload = dict(whole)
    # A document's event has a plain flag under the same key, which is no secret.
    if isinstance(state := payload.get("restricted"), dict) and not is_open:
        del payload["restricted"]
        if own_part in state:
            payload["restricted"] = {key: value for key, value in state.items() if key == own_part or not value}
    if isinstance(origins := payload.get("origins"), dict):
        payload["origins"] = {
            name: {**origin, "where": "", "link": ""} if origin.get("source") == Source.DOCUMENT else origin
            for name, origin in origins.items()
        }
    return payload
