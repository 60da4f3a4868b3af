"""Writing events, and erasing their payloads."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from agentdesk.core.models import AuditEvent, AuditPayload, User
from agentdesk.core.rows import query
from agentdesk.core.values import canonical

ERASURE = "audit.erased"

_INSERT = """
    WITH given AS (
        SELECT nextval(pg_get_serial_sequence('core_auditevent', 'id')) AS id, *
        FROM json_to_recordset(%s::json) AS each (
            at timestamptz, kind text, actor_id bigint, action_id uuid, run_id uuid, refs text[], hash text,
            salt text, text text
        )
    ), events AS (
        INSERT INTO core_auditevent (id, at, kind, actor_id, action_id, run_id, refs, payload_hash)
        SELECT id, at, kind, actor_id, action_id, run_id, refs, hash FROM given
    ), payloads AS (
        INSERT INTO core_auditpayload (event_id, salt, text) SELECT id, salt, text FROM given
    )
    INSERT INTO core_unsealedevent (event_id) SELECT id FROM given
"""


@dataclass
class _Batch:
    depth: int
    events: list[dict[str, Any]]


_batch: ContextVar[_Batch | None] = ContextVar("audit", default=None)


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
    ids = {"actor_id": actor.pk if actor else None, "action_id": action_id, "run_id": run_id, "refs": sorted(set(refs))}
    _add([{"at": timezone.now(), "kind": kind, **ids, "hash": payload_hash(salt, text), "salt": salt, "text": text}])


@contextmanager
def atomic() -> Iterator[None]:
    """A transaction that inserts its events together, at its end. Until then they cannot be read."""
    outer = _open_batch()
    with transaction.atomic():
        token = _batch.set(batch := _Batch(_depth(), []))
        try:
            yield
        finally:
            _batch.reset(token)
        if batch.events and outer is None:
            _insert(batch.events)
    if outer:
        outer.events += batch.events


def _add(events: list[dict[str, Any]]) -> None:
    if batch := _open_batch():
        batch.events += events
    else:
        _insert(events)


def _open_batch() -> _Batch | None:
    """None inside a savepoint of another kind, which may be rolled back with the batch none the wiser."""
    batch = _batch.get()
    return batch if batch and connection.in_atomic_block and batch.depth == _depth() else None


def _depth() -> int:
    return sum(map(bool, connection.savepoint_ids))


def _insert(events: list[dict[str, Any]]) -> None:
    query(_INSERT, [json.dumps(events, default=str, ensure_ascii=False)])


@transaction.atomic
def erase(events: QuerySet[AuditEvent], *, actor: User | None, reason: str) -> int:
    """Remove these events' payloads, and record that, so that verification can tell erasure from tampering."""
    payloads = AuditPayload.objects.filter(event__in=events.exclude(kind=ERASURE))
    ids = list(payloads.values_list("pk", flat=True))
    if ids:
        AuditPayload.objects.filter(pk__in=ids).delete()
        record(ERASURE, actor=actor, payload={"events": ids, "reason": reason})
    return len(ids)
