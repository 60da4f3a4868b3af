"""Writing events, and erasing their payloads."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from agentdesk.core.models import AuditEvent, AuditPayload, User
from agentdesk.core.sql import rows_of
from agentdesk.core.values import canonical

ERASURE = "audit.erased"

_INSERT = """
    WITH event AS (
        INSERT INTO core_auditevent (at, kind, actor_id, action_id, run_id, refs, payload_hash)
        VALUES (%s, %s, %s, %s, %s, %s::text[], %s) RETURNING id
    ), payload AS (
        INSERT INTO core_auditpayload (event_id, salt, text) SELECT id, %s, %s FROM event
    )
    INSERT INTO core_unsealedevent (event_id) SELECT id FROM event
"""


def ref(row: Model) -> str:
    return f"{row._meta.model_name}:{row.pk}"


def payload_hash(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}{text}".encode()).hexdigest()


def record(
    kind: str,
    *,
    actor: User | None,
    payload: Mapping[str, Any] | None = None,
    action_id: UUID | None = None,
    run_id: UUID | None = None,
    refs: Iterable[str] = (),
) -> None:
    """Add an event. Call it in the transaction of the change, with secrets already masked."""
    salt = secrets.token_hex(16)
    text = canonical({**(payload or {}), "actor": actor.username if actor else None})
    event: list[Any] = [timezone.now(), kind, actor.pk if actor else None, action_id, run_id, sorted(set(refs))]
    rows_of(_INSERT, *event, payload_hash(salt, text), salt, text)


@transaction.atomic
def erase(events: QuerySet[AuditEvent], *, actor: User | None, reason: str) -> int:
    """Remove these events' payloads, and record that, so that verification can tell erasure from tampering."""
    payloads = AuditPayload.objects.filter(event__in=events.exclude(kind=ERASURE))
    ids = list(payloads.values_list("pk", flat=True))
    if ids:
        AuditPayload.objects.filter(pk__in=ids).delete()
        record(ERASURE, actor=actor, payload={"events": ids, "reason": reason})
    return len(ids)
