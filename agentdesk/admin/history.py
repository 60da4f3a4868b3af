"""An entry's latest changes, read from the audit record."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Model

from agentdesk.core import audit
from agentdesk.core.models import AuditPayload
from agentdesk.workspace.changes import Change, Difference
from agentdesk.workspace.section import AnySection

_SHOWN = 5


@dataclass(frozen=True)
class Edit:
    at: datetime
    author: str | None
    differences: list[Difference] | None
    """None when it was created."""


def of(section: AnySection, row: Model) -> list[Edit]:
    kinds = [section.event_kind(verb) for verb in ("saved", "created", "changed")]
    payloads = AuditPayload.objects.filter(event__kind__in=kinds, event__refs__contains=[audit.ref(row)])
    edits = []
    for payload in payloads.select_related("event").order_by("-pk")[:_SHOWN]:
        data = payload.data
        change = Change("", "", data.get("before"), data.get("after") or {}, bool(data.get("secret_changed")))
        edits.append(Edit(payload.event.at, data["actor"], change.differences if change.before else None))
    return edits
