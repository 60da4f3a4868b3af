"""Named locks that last until the end of the current transaction."""

import hashlib
from collections.abc import Iterable

from django.db import connection
from django.db.transaction import TransactionManagementError


def lock_id(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big", signed=True)


def lock(names: Iterable[str]) -> None:
    """Take the locks in one fixed order, so that two callers cannot deadlock. Waits ten seconds at most."""
    if not connection.in_atomic_block:
        raise TransactionManagementError("A lock needs a transaction.")
    if ids := sorted({lock_id(name) for name in names}):
        with connection.cursor() as cursor:
            cursor.execute(
                "SET LOCAL lock_timeout = '10s'; SELECT pg_advisory_xact_lock(id) FROM unnest(%s::bigint[]) id", [ids]
            )
