"""What happened in a run, or to an action, in order. It is built from the audit record, which outlives a chat."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from uuid import UUID

from django.db.models import QuerySet

from agentdesk.chat.models import Run
from agentdesk.chat.models.runs import OPEN_STEPS, StepStatus
from agentdesk.core.models import AuditEvent, User
from agentdesk.planning.models import ModelCall
from agentdesk.runs import derivation
from agentdesk.runs.run_state import RunState
from agentdesk.traces.visibility import passages_of, seen_by
from agentdesk.traces.wording import Told, as_cost
from approvals.display.presentation import OUTCOMES, Viewer
from approvals.models import Action
from approvals.models.actions import UndoStatus
from approvals.text.wording import label
from connectors.models import Tool
from connectors.names import shown_name
from retrieval import citations

MOST_EVENTS = 1000


@dataclass(frozen=True)
class Moment:
    """An audit event with its passages, or else a model call."""

    at: datetime
    told: Told | None = None
    passages: Sequence[citations.Shown] = ()
    call: ModelCall | None = None


@dataclass(frozen=True)
class Timeline:
    moments: list[Moment]
    is_cut: bool

    @property
    def length(self) -> timedelta:
        return self.moments[-1].at - self.moments[0].at if self.moments else timedelta(0)

    @property
    def spaced(self) -> list[tuple[Moment, timedelta | None]]:
        """Each moment with the time since the one before, where that is too short for a clock to show."""
        gaps = [None, *(later.at - earlier.at for earlier, later in pairwise(self.moments))]
        return [
            (moment, gap if gap is not None and gap < timedelta(minutes=1) else None)
            for moment, gap in zip(self.moments, gaps, strict=False)
        ]


def timeline_of(viewer: Viewer, events: QuerySet[AuditEvent], calls: Sequence[ModelCall] = ()) -> Timeline:
    rows = list(events.select_related("payload").order_by("at", "pk")[: MOST_EVENTS + 1])
    seen = seen_by(viewer, rows[:MOST_EVENTS])
    passages = passages_of(viewer.user, seen)
    moments = [
        *(Moment(each.event.at, Told(each), shown) for each, shown in zip(seen, passages, strict=True)),
        *(Moment(call.started_at, call=call) for call in calls),
    ]
    return Timeline(sorted(moments, key=lambda moment: moment.at), len(rows) > MOST_EVENTS)


MOST_STEPS = 200


@dataclass(frozen=True)
class StepRow:
    title: str
    status: str
    took: timedelta | None

    @property
    def tone(self) -> str:
        if self.status in OPEN_STEPS:
            return "info"
        return "success" if self.status == StepStatus.DONE else OUTCOMES.get(self.status, ("", ""))[0]


def steps_of(run_id: UUID, user: User) -> list[StepRow]:
    """A model may have written anything that it was given into a title, so others get the kind of step and its tool."""
    if (
        run := Run.objects.select_related("conversation__owner", "conversation__agent").filter(pk=run_id).first()
    ) is None:
        return []
    state, rights = RunState(run), derivation.Rights(Viewer(user), run.conversation)
    sees_titles = rights.is_owner and rights.allow_run(state)
    undone = dict(Action.objects.filter(run_id=run_id).exclude(undo_status="").values_list("pk", "undo_status"))
    return [
        StepRow(
            step.title
            if sees_titles
            else shown_name(Tool, step.written["tool"])
            if "tool" in step.written
            else label(step.kind),
            UndoStatus(undone[step.action_id]).label if step.action_id in undone else step.status,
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
