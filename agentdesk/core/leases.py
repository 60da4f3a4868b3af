"""One worker at a time works on a row: a run, an action, an upload, a source or a message to deliver.

A lease is a row of its own narrow table, so taking and renewing one never rewrites the row that it is for. It runs on
the database's clock, and one thread renews all that a process holds: "stalled" means no heartbeat, never merely slow.
To rule out deadlocks, a transaction locks the row first and its lease second.
"""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.db import Error, connection, transaction
from django.db.models import Exists, Model, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast, Now

from agentdesk.core import snapshot
from agentdesk.core.interruptions import Interrupted
from agentdesk.core.models import Lease
from agentdesk.core.rows import query

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.1
_TERM = "statement_timestamp() + make_interval(secs => %(seconds)s::float)"

# Parts for a statement that takes `Ticket.values`, and begins by locking its row in a query called `wanted`.
TAKE = f"""
    INSERT INTO core_lease AS lease (kind, key, token, until, takeovers)
    SELECT %(kind)s, %(key)s, %(token)s, {_TERM}, 0 FROM wanted
    ON CONFLICT (kind, key) DO UPDATE
    SET token = excluded.token, until = excluded.until, takeovers = lease.takeovers + 1
    WHERE lease.until <= statement_timestamp()
    RETURNING takeovers, {snapshot.GENERATION} AS generation
"""
KEEP = f"""
    UPDATE core_lease SET until = {_TERM}, takeovers = 0
    WHERE kind = %(kind)s AND key = %(key)s AND token = %(token)s AND EXISTS (SELECT FROM wanted)
    RETURNING {snapshot.GENERATION}
"""
DROP = """
    DELETE FROM core_lease WHERE kind = %(kind)s AND key = %(key)s AND token = %(token)s
    AND (SELECT count(*) FROM wanted) >= 0 RETURNING token
"""
# A locked lease is being renewed by its holder, and waiting for it would hold up all the others.
_RENEW = """
    UPDATE core_lease SET until = statement_timestamp() + make_interval(secs => held.seconds)
    FROM unnest(%(tokens)s::uuid[], %(seconds)s::float[]) held (token, seconds) WHERE core_lease.token = held.token
    AND held.token IN (SELECT token FROM core_lease WHERE token = ANY(%(tokens)s::uuid[]) FOR UPDATE SKIP LOCKED)
"""


class LeaseLost(Interrupted):
    """The work was called off, or given to another worker. This one must commit nothing more."""


class Ticket:
    """One worker's claim to one row. It holds the lease once a statement with `TAKE` has returned a row."""

    def __init__(self, model: type[Model], key: Any, seconds: float) -> None:
        self.key, self.token, self.seconds = key, uuid.uuid4(), seconds
        self.takeovers = 0
        self.values = {
            "kind": model._meta.label_lower,
            "id": key,
            "key": str(key),
            "token": self.token,
            "seconds": seconds,
        }

    def keep(self, statement: str = f"WITH wanted AS (SELECT) {KEEP}", **values: Any) -> bool:
        """Renew the lease, and lock it to the end of the transaction. False if it is lost."""
        if found := query(statement, {**self.values, **values}):
            snapshot.notice(found[0][0])
        return bool(found)

    def drop(self) -> None:
        query(f"WITH wanted AS (SELECT) {DROP}", self.values)

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Renew it four times in each of its terms, until the block ends."""
        _heartbeat.add(self)
        try:
            yield
        finally:
            _heartbeat.remove(self)


@transaction.atomic
def take(rows: QuerySet[Any], seconds: float, **fields: Any) -> Ticket | None:
    """Lease the first of these rows that is free, and set these fields on it."""
    free = rows.exclude(held(rows.model)).select_for_update(no_key=True, skip_locked=True)
    if (key := free.values_list("pk", flat=True).first()) is None:
        return None
    ticket = Ticket(rows.model, key, seconds)
    if not query(f"WITH wanted AS (SELECT) {TAKE}", ticket.values):
        return None
    rows.model.objects.filter(pk=key).update(**fields)
    return ticket


def revoke(row: Model) -> None:
    """Take it from whoever has it. Lock the row first."""
    query("DELETE FROM core_lease WHERE kind = %s AND key = %s", [row._meta.label_lower, str(row.pk)])


def on(model: type[Model]) -> QuerySet[Lease]:
    return Lease.objects.filter(kind=model._meta.label_lower)


def held(model: type[Model]) -> Exists:
    """A condition on rows: a live worker has it."""
    return Exists(on(model).filter(key=Cast(OuterRef("pk"), TextField()), until__gt=Now()))


def lapsed(model: type[Model]) -> list[str]:
    """The keys of the rows whose worker died."""
    statement = "SELECT key FROM core_lease WHERE kind = %s AND until <= statement_timestamp()"
    return [key for (key,) in query(statement, [model._meta.label_lower])]


def prune() -> None:
    """Forget those whose row was deleted after its worker died."""
    for lease in Lease.objects.filter(until__lt=Now()):
        if not apps.get_model(lease.kind).objects.filter(pk=lease.key).exists():
            lease.delete()


class _Heartbeat:
    def __init__(self) -> None:
        self._due: dict[Ticket, float] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def add(self, ticket: Ticket) -> None:
        with self._lock:
            self._due[ticket] = time.monotonic() + ticket.seconds / 4
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
                self._thread.start()

    def remove(self, ticket: Ticket) -> None:
        with self._lock:
            del self._due[ticket]

    def _beat(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            if held := self._to_renew():
                try:
                    query(
                        _RENEW,
                        {"tokens": [each.token for each in held], "seconds": [float(each.seconds) for each in held]},
                    )
                except Error as error:
                    logger.warning("Could not renew leases: %s", error)
                finally:
                    connection.close()

    def _to_renew(self) -> list[Ticket]:
        """Once one is due all are renewed, so that many long jobs cost one statement."""
        with self._lock:
            now = time.monotonic()
            if not any(due <= now for due in self._due.values()):
                return []
            self._due = {ticket: now + ticket.seconds / 4 for ticket in self._due}
            return list(self._due)


_heartbeat = _Heartbeat()
