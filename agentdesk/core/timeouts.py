"""The limits that PostgreSQL enforces on our sessions, so that a frozen or vanished process loses its locks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connection

# A limit that the operator has set, for the server, the role or in DATABASE_URL, stands. Older servers lack some.
_SET_WHERE_UNSET = """
    SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) wanted(name, value)
    WHERE current_setting(name, true) = '0' OR name LIKE 'tcp_keepalives%%'
"""
_SET = """
    SELECT set_config(name, %s, %s) FROM unnest(%s::text[]) name WHERE current_setting(name, true) IS NOT NULL
"""
_IDLE = "idle_in_transaction_session_timeout"
_ON_WORK = [_IDLE, "lock_timeout", "statement_timeout", "transaction_timeout"]


def impose(session: Any) -> None:
    """On a new psycopg connection."""
    limits = {
        _IDLE: f"{settings.IDLE_TRANSACTION_SECONDS * 1000:.0f}",
        "lock_timeout": "60s",
        # For a process that froze in the middle of a statement, which is not idle.
        "transaction_timeout": "30min",
        "tcp_user_timeout": "60s",
        # For a machine that is gone, whose sessions may hold locks outside any transaction.
        "tcp_keepalives_idle": "30",
        "tcp_keepalives_interval": "10",
    }
    session.execute(_SET_WHERE_UNSET, [list(limits), list(limits.values())])


def allow_long_transaction() -> None:
    """For a transaction that computes for minutes between its statements, or waits for another that does."""
    with connection.cursor() as cursor:
        cursor.execute(_SET, ["10min", True, [_IDLE, "lock_timeout"]])
        cursor.execute(_SET, ["0", True, ["transaction_timeout"]])


def lift() -> None:
    """For the rest of this session."""
    with connection.cursor() as cursor:
        cursor.execute(_SET, ["0", False, _ON_WORK])


@contextmanager
def lifted() -> Iterator[None]:
    """For work that takes as long as the data is large, such as building an index."""
    lift()
    try:
        yield
    finally:
        if not connection.needs_rollback and connection.is_usable():
            with connection.cursor() as cursor:
                cursor.execute(_SET, [None, False, _ON_WORK])  # Null means the operator's value.
            impose(connection.connection)
