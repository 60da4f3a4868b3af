"""Statements that PostgreSQL prepares once for each connection, for the reads and writes that every call makes.

They go through psycopg's libpq wrapper, on Django's connection and in its transaction. A cursor costs three times as
much, and lets go of the interpreter several times for each statement, which a worker's threads then fight over.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import count
from time import monotonic
from typing import Any

import psycopg
from django.db import connections
from django.db.models.functions import Now
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer

Outcome = tuple[list[tuple[Any, ...]], int]

_MOST_PREPARED = 0
_FINE = (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK)


def rows_of(query: str, *values: Any) -> list[tuple[Any, ...]]:
    """Values stand as `%s`. The server binds them, so one whose type it cannot infer needs a cast."""
    return execute(_numbered(query), values)[0]


def execute(statement: str, values: Sequence[Any]) -> Outcome:
    """The rows that it returns, and how many it touched. Values stand as `$1`, `$2` and so on."""
    database: Any = connections["default"]
    database.close_if_health_check_failed()
    database.ensure_connection()
    database.validate_no_broken_transaction()
    started = monotonic()
    with database.wrap_database_errors:
        outcome = _session(database.connection).run(statement, values)
    if database.queries_logged:
        database.queries_log.append({"sql": statement, "time": f"{monotonic() - started:.3f}"})
    return outcome


@lru_cache(maxsize=16)
def in_seconds(seconds: float) -> Any:
    """By the database's clock, the only one that all workers share."""
    return Now() + timedelta(seconds=seconds)


class _Session:
    """What one connection has prepared."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._server = connection, connection.pgconn
        self._adapters = Transformer(connection)
        self._names: dict[tuple[str, Any], bytes] = {}
        self._numbers = count()

    def run(self, statement: str, values: Sequence[Any]) -> Outcome:
        try:
            return self._run(statement, values)
        except (psycopg.errors.FeatureNotSupported, psycopg.errors.InvalidSqlStatementName):
            # A migration has changed a column's type, or the server has dropped what was prepared.
            self._names.clear()
            if self._server.transaction_status != pq.TransactionStatus.IDLE:
                raise
            return self._run(statement, values)

    def _run(self, statement: str, values: Sequence[Any]) -> Outcome:
        adapters = self._adapters
        dumped: Any = adapters.dump_sequence(values, [PyFormat.AUTO] * len(values))
        if not self._connection.autocommit and self._server.transaction_status == pq.TransactionStatus.IDLE:
            self._checked(self._server.exec_(b"BEGIN"))
        if name := self._name(statement, adapters.types):
            result = self._server.exec_prepared(name, dumped, adapters.formats)
        else:
            result = self._server.exec_params(statement.encode(), dumped, adapters.types, adapters.formats)
        touched = self._checked(result).command_tuples or 0
        if not result.ntuples:
            return [], touched
        adapters.set_pgresult(result)
        try:
            return adapters.load_rows(0, result.ntuples, tuple), touched
        finally:
            adapters.set_pgresult(None)

    def _name(self, statement: str, types: Any) -> bytes | None:
        """A statement that this process has never seen may never come again, so it is not prepared yet."""
        key = (statement, types)
        if key not in self._names and next(_sightings(statement)) and len(self._names) < _MOST_PREPARED:
            name = f"agentdesk_{next(self._numbers)}".encode()
            self._checked(self._server.prepare(name, statement.encode(), types))
            self._names[key] = name
        return self._names.get(key)

    def _checked(self, result: pq.abc.PGresult) -> pq.abc.PGresult:
        if result.status in _FINE:
            return result
        if self._server.status == pq.ConnStatus.BAD:
            raise psycopg.OperationalError(result.get_error_message())
        raise psycopg.errors.error_from_result(result)


def _session(connection: psycopg.Connection[Any]) -> _Session:
    kept = vars(connection)
    session: _Session = kept.get("agentdesk_session") or kept.setdefault("agentdesk_session", _Session(connection))
    return session


@lru_cache(maxsize=1024)
def _sightings(statement: str) -> Iterator[int]:
    return count()


@lru_cache(maxsize=512)
def _numbered(query: str) -> str:
    numbers = count(1)
    return re.sub("%s", lambda _: f"${next(numbers)}", query)
