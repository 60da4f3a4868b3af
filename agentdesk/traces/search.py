"""Finding audit events, newest first, and the form that asks for them. Nothing here looks inside live state."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby
from typing import Any

from django import forms
from django.db import connection
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import RawSQL

from agentdesk.core import audit
from agentdesk.core.models import AuditEvent, User
from agentdesk.traces.wording import title_of
from approvals.console.forms import DayField
from approvals.models import Rule
from approvals.text.wording import label
from connectors.models import Tool

NEAR = 10_000

# These expressions are those of the index `audit_by_argument`.
_WITH_ARGUMENT = """
    SELECT event.action_id FROM core_auditpayload payload JOIN core_auditevent event ON event.id = payload.event_id
    WHERE strpos(payload.text, '"arguments":') > 0
        AND jsonb_path_query_array(payload.text::jsonb, '$.arguments.*[*]') @> ANY(%s::jsonb[])
"""


@dataclass(frozen=True, kw_only=True)
class Search:
    person: User | None = None
    tool: Tool | None = None
    rule: Rule | None = None
    record: str = ""
    """An identifier that a call had as an argument."""
    kind: str = ""
    since: date | None = None
    until: date | None = None

    def find(self, limit: int, *, before: AuditEvent | None = None) -> list[AuditEvent]:
        """A common match is quickest found by walking back in time, and a rare one by its own index.

        The planner cannot tell which this is, and a wrong guess walks the whole record. So walk a short way, and
        use the index for whatever is still missing.
        """
        period = self._period(before)
        edge = period.order_by("-at").values_list("at", flat=True)[NEAR : NEAR + 1].first()
        matches = period.filter(self._matching())
        ids = list((matches.filter(at__gte=edge) if edge else matches).order_by("-at", "-pk").values_list("pk")[:limit])
        if edge and len(ids) < limit:
            unindexed_time = F("at") + timedelta(0)
            rest = matches.filter(at__lt=edge).order_by(unindexed_time.desc(), "-pk")
            ids += rest.values_list("pk")[: limit - len(ids)]
        found = AuditEvent.objects.filter(pk__in=[pk for (pk,) in ids])
        return list(found.select_related("payload").order_by("-at", "-pk"))

    def batches(self, size: int) -> Iterator[list[AuditEvent]]:
        before = None
        while batch := self.find(size, before=before):
            yield batch
            before = batch[-1]

    def _period(self, before: AuditEvent | None) -> QuerySet[AuditEvent]:
        events = AuditEvent.objects.all()
        if self.since:
            events = events.filter(at__gte=datetime.combine(self.since, time.min, UTC))
        if self.until:
            events = events.filter(at__lte=datetime.combine(self.until, time.max, UTC))
        return events.filter(at__lte=before.at).exclude(at=before.at, pk__gte=before.pk) if before else events

    def _matching(self) -> Q:
        matching = Q()
        if self.person:
            matching &= Q(actor_id=self.person.pk) | Q(refs__contains=[audit.ref(self.person)])
        if self.tool:
            matching &= Q(refs__contains=[audit.ref(self.tool)])
        if self.rule:
            matching &= Q(refs__contains=[audit.ref(self.rule)])
        if self.kind:
            matching &= Q(kind=self.kind)
        if self.record:
            values: list[str | int] = [self.record, *([int(self.record)] if self.record.isdecimal() else [])]
            matching &= Q(action_id__in=RawSQL(_WITH_ARGUMENT, [[json.dumps([value]) for value in values]]))
        return matching


# One step through the index for each kind, where DISTINCT would read every event.
_KINDS = """
    WITH RECURSIVE kinds AS (
        SELECT min(kind) AS kind FROM core_auditevent
        UNION ALL
        SELECT (SELECT min(kind) FROM core_auditevent WHERE kind > kinds.kind) FROM kinds WHERE kind IS NOT NULL
    ) SELECT kind FROM kinds WHERE kind IS NOT NULL
"""


def _named(rows: Any, **options: Any) -> forms.Field:
    return forms.ModelChoiceField(rows, required=False, **{"to_field_name": "name", "empty_label": "Any", **options})


class SearchForm(forms.Form):
    person = _named(
        User.everyone.all(),
        to_field_name="username",
        widget=forms.TextInput({"placeholder": "Username"}),
        error_messages={"invalid_choice": "Nobody has this username."},
    )
    record = forms.CharField(required=False, max_length=200, widget=forms.TextInput({"placeholder": "Its exact id"}))
    tool = _named(Tool.objects.only("name"))
    rule = _named(Rule.objects.only("name"))
    kind = forms.CharField(label="Event", required=False)
    since = DayField(label="From (UTC)", required=False)
    until = DayField(label="To (UTC)", required=False)

    def __init__(self, data: Any) -> None:
        super().__init__(data, label_suffix="")
        with connection.cursor() as cursor:
            cursor.execute(_KINDS)
            areas = groupby((kind for (kind,) in cursor.fetchall()), lambda kind: kind.partition(".")[0])
        kinds = [(label(area), [(kind, title_of(kind)) for kind in each]) for area, each in areas]
        self.fields["kind"].widget = forms.Select(choices=[("", "Any"), *kinds])
        tools = [(tool.name, tool.shown_name) for tool in Tool.objects.only("name", "title")]
        self.fields["tool"].widget = forms.Select(choices=[("", "Any"), *tools])
