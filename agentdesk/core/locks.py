"""Named locks: for the rest of a transaction, or for a while without one."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import Error, connection, connections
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


def give_back_connection() -> None:
    """The web process has few connections, and a request that waits has no use for its own."""
    if connection.settings_dict["OPTIONS"].get("pool") and not connection.in_atomic_block:
        connection.close()


class ProcessLocks:
    """Locks that span calls to other systems and die with the process.

    They share one connection, kept while any is held, since each request gives its own back while it waits.
    """

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._held: set[str] = set()
        self._session: Any = None

    @contextmanager
    def trying(self, name: str) -> Iterator[bool]:
        """Yields whether the lock was free."""
        give_back_connection()  # Or those who wait here could hold all that the pool has.
        with self._mutex:
            try:
                if is_ours := name not in self._held and self._ask("pg_try_advisory_lock", name):
                    self._held.add(name)
            finally:
                self._close_if_unused()
        try:
            yield is_ours
        finally:
            if is_ours:
                give_back_connection()
                with self._mutex:
                    self._held.remove(name)
                    with suppress(Error):  # A lost session holds no locks.
                        self._ask("pg_advisory_unlock", name)
                    self._close_if_unused()

    def _ask(self, function: str, name: str) -> bool:
        if self._session is None:
            self._session = connections.create_connection("default")
            self._session.inc_thread_sharing()
        elif not self._session.is_usable():
            self._session.close()
        with self._session.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [lock_id(name)])
            return bool(cursor.fetchone()[0])

    def _close_if_unused(self) -> None:
        if self._session is not None and not self._held:
            self._session.close()
