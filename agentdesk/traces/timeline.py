"""What happened in a run, or to an action, in order. It is built from the audit record, which outlives a chat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agentdesk.chat.models import Run
from agentdesk.core.models import AuditEvent, User
from agentdesk.planning.models import ModelCall
from agentdesk.runs import derivation
from agentdesk.runs.run_state import RunState
from agentdesk.traces.visibility import Seen, seen_by
from agentdesk.traces.wording import Told, as_cost
from approvals.display.presentation import Viewer
from approvals.text.wording import label
from retrieval import citations

MOST_EVENTS = 1000


@dataclass(frozen=True)
class Moment:
    """An audit event with its passages, or else a model call."""

    offset: timedelta
    told: Told | None = None
    passages: Sequence[citations.Shown] = ()
    call: ModelCall | None = None


@dataclass(frozen=True)
class Timeline:
    moments: list[Moment]
    is_cut: bool

    @property
    def length(self) -> timedelta:
        return self.moments[-1].offset if self.moments else timedelta(0)


def timeline_of(viewer: Viewer, events: QuerySet[AuditEvent], calls: Sequence[ModelCall] = ()) -> Timeline:
    rows = list(events.select_related("payload").order_by("at", "pk")[: MOST_EVENTS + 1])
    seen = seen_by(viewer, rows[:MOST_EVENTS])
    cited = {pk for each in seen for pk in _passage_ids(each)}
    passages = {shown.passage_id: shown for shown in citations.show(viewer=viewer.user, passage_ids=cited)}
    start = rows[0].at if rows else timezone.now()
    moments = [
        *(Moment(each.event.at - start, Told(each), _shown(each, passages)) for each in seen),
        *(Moment(call.started_at - start, call=call) for call in calls),
    ]
    return Timeline(sorted(moments, key=lambda moment: moment.offset), len(rows) > MOST_EVENTS)


def _shown(seen: Seen, passages: Mapping[int, citations.Shown]) -> list[citations.Shown]:
    return [
        citations.Shown(pk, withheld=True) if pk in seen.lost_passages else passages[pk] for pk in _passage_ids(seen)
    ]


def _passage_ids(seen: Seen) -> list[int]:
    return list(seen.payload.get("passage_ids") or [])


MOST_STEPS = 200


@dataclass(frozen=True)
class StepRow:
    title: str
    status: str
    took: timedelta | None


def steps_of(run_id: UUID, user: User) -> list[StepRow]:
    """A model may have written anything that it was given into a title, so others get the kind of step and its tool."""
    if (
        run := Run.objects.select_related("conversation__owner", "conversation__agent").filter(pk=run_id).first()
    ) is None:
        return []
    state, rights = RunState(run), derivation.Rights(Viewer(user), run.conversation)
    sees_titles = rights.is_owner and rights.allow_run(state)
    return [
        StepRow(
            step.title if sees_titles else f"{label(step.kind)} {step.written.get('tool') or ''}".strip(),
            step.status,
            step.finished_at - step.started_at if step.started_at and step.finished_at else None,
        )
        for step in state.steps[:MOST_STEPS]
    ]


def usage_of(calls: Sequence[ModelCall]) -> dict[str, str]:
    if not calls:
        return {}
    costs = [float(call.cost) for call in calls if call.cost is not None]
    tokens = sum(call.input_tokens + call.output_tokens for call in calls)
    return {
        "Model calls": str(len(calls)),
        "Tokens": f"{'about ' if any(call.estimated for call in calls) else ''}{tokens:,}",
        "Cost": f"{'at least ' if len(costs) < len(calls) else ''}{as_cost(sum(costs))}" if costs else "Price unknown",
    }
