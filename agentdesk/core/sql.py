"""Statements that PostgreSQL prepares once for each connection, for the reads and writes that every call makes."""

import re
from datetime import timedelta
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from django.db import connections
from django.db.models.functions import Now

MOST_PREPARED = 200


def rows_of(query: str, *values: Any) -> list[tuple[Any, ...]]:
    """Values stand as `%s`. The server binds them, so one whose type it cannot infer needs a cast."""
    return execute(_numbered(query), values)[0]


def execute(statement: str, values: tuple[Any, ...] | list[Any]) -> tuple[list[tuple[Any, ...]], int]:
    """The rows that it returns, and how many it touched. Values stand as `$1`, `$2` and so on."""
    database: Any = connections["default"]
    database.close_if_health_check_failed()
    database.ensure_connection()
    with database.wrap_database_errors:
        cursor = _cursor(database.connection, statement)
        database._prepare_cursor(cursor).execute(statement, values)  # Django's wrapper knows of broken transactions.
        assert cursor.pgresult is not None
        outcome = cursor.fetchall() if cursor.pgresult.nfields else [], cursor.rowcount
        cursor.pgresult.clear()
        return outcome


def _cursor(connection: psycopg.Connection[Any], statement: str) -> psycopg.RawCursor[Any]:
    """A cursor that repeats one statement keeps the adapters that it has looked up."""
    cursors: dict[str, psycopg.RawCursor[Any]] = vars(connection).setdefault("agentdesk_cursors", {})
    if statement not in cursors:
        if len(cursors) >= MOST_PREPARED:
            del cursors[next(iter(cursors))]
        cursors[statement] = psycopg.RawCursor(connection)
    return cursors[statement]


@lru_cache(maxsize=16)
def in_seconds(seconds: float) -> Any:
    """By the database's clock, the only one that all workers share."""
    return Now() + timedelta(seconds=seconds)


@lru_cache(maxsize=512)
def _numbered(query: str) -> str:
    numbers = count(1)
    return re.sub("%s", lambda _: f"${next(numbers)}", query)
