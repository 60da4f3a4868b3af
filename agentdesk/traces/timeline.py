"""What happened in a run, or to an action, in order. It is built from the audit record, which outlives a chat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agentdesk.core.models import AuditEvent
from agentdesk.planning.models import ModelCall
from agentdesk.traces.visibility import Seen, seen_by
from agentdesk.traces.wording import Told
from approvals.display.presentation import Viewer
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
