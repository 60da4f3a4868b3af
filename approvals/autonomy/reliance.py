"""What relied on this? Every action and answer that rested on a document version, a rule version or a record."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Max, Q, QuerySet

from agentdesk.core.models import AuditEvent
from approvals.models import Action, GatePass


@dataclass(frozen=True)
class Reliance:
    actions: QuerySet[Action]
    runs: QuerySet[Any]
    """Each has a `run_id` and the time it `last` used it. They come from the audit record."""


def on_document(version_id: int) -> Reliance:
    events = AuditEvent.objects.filter(refs__contains=[f"documentversion:{version_id}"])
    return _reliance(Q(pk__in=events.filter(kind="action.proposed").values("action_id")), events)


def on_rule(rule_id: int, number: int) -> Reliance:
    """Where this version matched, at the gate or at the re-check."""
    passes = GatePass.objects.filter(matched__contains=[rule_id], rule_versions__contains={str(rule_id): number})
    version = rf'"rule_versions":\{{[^}}]*"{rule_id}":{number}[,}}]'
    events = AuditEvent.objects.filter(refs__contains=[f"rule:{rule_id}"], payload__text__regex=version)
    return _reliance(Q(pk__in=passes.values("action_id")), events)


def on_record(key: str) -> Reliance:
    return _reliance(Q(records__contains=[key]), AuditEvent.objects.filter(refs__contains=[f"record:{key}"]))


def _reliance(actions: Q, events: QuerySet[AuditEvent]) -> Reliance:
    runs = events.exclude(run_id=None).values("run_id").annotate(last=Max("at")).order_by("-last")
    return Reliance(
        Action.objects.filter(actions).select_related("requester", "tool__connector").order_by("-created_at"), runs
    )
