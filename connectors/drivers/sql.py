"""Named statements with bound parameters, on PostgreSQL."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import psycopg
from django.conf import settings
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb, set_json_loads

from agentdesk.core import database_tls, long_numbers
from agentdesk.core.values import canonical, clean
from connectors import statements
from connectors.drivers.base import Inputs, Target
from connectors.models import Tool
from connectors.outbound.addresses import resolve
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import SqlCall
from connectors.specs.kinds import SqlConnector
from connectors.specs.values import peek

Connection = psycopg.Connection[dict[str, Any]]

# The other options of libpq name files or services on this server.
_WEB_OPTIONS = {"host", "port", "dbname", "user", "password", "sslmode"}
_FULL = re.compile("too many (clients|connections)|connection slots are reserved|no more connections allowed")


def prepare(call: SqlCall, inputs: Inputs) -> dict[str, Any]:
    values = {**inputs.arguments, **inputs.build(call.values)}
    request = {"statement": call.statement, "values": {name: values.get(name) for name in call.parameter_names()}}
    return {**request, "check": call.check} if call.check else request


def send(target: Target[SqlConnector], tool: Tool, call: SqlCall, request: dict[str, Any]) -> Reply:
    with _transaction(target, read_only=not tool.writes) as connection:
        if "check" in request and not _run(connection, request["check"], request["values"], 1)[1]:
            cause = Cause.PRECONDITION if tool.writes else Cause.NOT_FOUND
            raise CallFailed(f"The record in {target.name} is no longer as it was read.", cause=cause)
        rows, count = _run(connection, request["statement"], request["values"], call.max_rows)
        if not tool.writes:
            return _read(target.name, call, rows, count)
        if count != call.rows:
            message = f"The statement would affect {count} rows rather than {call.rows}, so nothing was changed."
            raise CallFailed(message, cause=Cause.REFUSED)
        try:
            connection.commit()
        except psycopg.OperationalError:
            if connection.broken:
                message = f"The connection to {target.name} broke while it was committing."
                raise CallFailed(message, cause=Cause.UNCERTAIN) from None
            raise
        return Reply(rows[0] if call.one and rows else {"count": count, "rows": rows}, truncated=0 < len(rows) < count)


def _read(name: str, call: SqlCall, rows: list[Any], count: int) -> Reply:
    if not call.one:
        return Reply(rows, truncated=len(rows) < count)
    if not count:
        raise CallFailed(f"{name} has no such record.", cause=Cause.NOT_FOUND)
    if count > 1 or not rows:
        raise CallFailed(f"{name} returned more than the one row that was expected.", cause=Cause.REFUSED)
    return Reply(rows[0])


def _run(connection: Connection, statement: str, values: dict[str, Any], most: int) -> tuple[list[Any], int]:
    """The first rows, and how many were affected. Of a read, just enough is fetched to know that there are more."""
    text, names = statements.numbered(statement)
    bound = [Jsonb(values[name]) if isinstance(values[name], dict) else values[name] for name in names]
    cursor: Any = psycopg.RawServerCursor(connection, "rows") if connection.read_only else psycopg.RawCursor(connection)
    with cursor:
        cursor.execute(text, bound)
        rows = clean(cursor.fetchmany(most + 1)) if cursor.description else []
        count = len(rows) if connection.read_only else cursor.rowcount
    kept, size = [], 0
    for row in rows[:most]:
        size += len(canonical(row))
        if size <= settings.OUTBOUND_MAX_REPLY_BYTES:
            kept.append(row)
    return kept, count


@contextmanager
def _transaction(target: Target[SqlConnector], *, read_only: bool) -> Iterator[Connection]:
    """Closing the connection rolls back whatever was not committed, so a failure before the commit is certain."""
    try:
        with closing(_connect(target)) as connection, target.deadline.cutting(connection.fileno()):
            connection.read_only = read_only
            set_json_loads(partial(json.loads, parse_float=long_numbers.number), connection)
            limit = str(int(target.deadline.left() * 950) + 1)
            connection.execute("SELECT set_config('statement_timeout', %s, true)", [limit])
            yield connection
    except psycopg.Error as error:
        raise _failure(target.name, error) from None


def _connect(target: Target[SqlConnector]) -> Connection:
    options = _options(target.secret(target.spec.url))
    if not options:
        message = f"The URL of {target.name} must look like postgresql://USER:PASSWORD@HOST/DATABASE."
        raise CallFailed(message, cause=Cause.REFUSED)
    target.secret(options.get("password"))
    if not target.trusted:
        options = _confined(target, options)
    options = {
        "connect_timeout": int(target.deadline.left()) + 2,
        "application_name": "agentdesk",
        **_verified(options),
    }
    try:
        return target.deadline.wait_for(lambda: psycopg.connect(**options, row_factory=dict_row))
    except (psycopg.OperationalError, TimeoutError) as error:
        if database_tls.is_untrusted(error):
            message = (
                f"The database of {target.name} has no TLS certificate that can be trusted for its host name. Name its "
                "authority in `sslrootcert` or PGSSLROOTCERT, or, on a network that you trust, add `sslmode=prefer`."
            )
            raise CallFailed(message, cause=Cause.UNAVAILABLE) from None
        if _FULL.search(str(error)):
            message = f"The database of {target.name} has no connection free."
            raise CallFailed(message, cause=Cause.UNAVAILABLE, retry_after=1) from None
        turned_down = "FATAL" in str(error)
        reason = "turned the sign-in down; check the user, password and database" if turned_down else "is not answering"
        raise CallFailed(f"The database of {target.name} {reason}.", cause=Cause.UNAVAILABLE) from None


def _verified(options: dict[str, Any]) -> dict[str, Any]:
    """A connector is checked under `require` too, which libpq only encrypts."""
    is_required = database_tls.mode_of(options) == "require"
    return database_tls.verified({**options, "sslmode": "verify-full"} if is_required else options)


def _options(url: str) -> dict[str, Any]:
    try:
        return conninfo_to_dict(url)
    except psycopg.Error:
        return {}


def _confined(target: Target[SqlConnector], options: dict[str, Any]) -> dict[str, Any]:
    host, port = options.get("host", ""), options.get("port", "5432")
    one_host = host and host[0] not in "/@" and "," not in host and port.isdecimal()
    if not one_host or not options.get("password") or set(options) - _WEB_OPTIONS:
        message = "A database URL from a web form needs one host name and a password, and no option but sslmode."
        raise CallFailed(message, cause=Cause.REFUSED)
    address = resolve(host, int(port), trusted=False, deadline=target.deadline)[0]
    return {**options, "port": port, "hostaddr": address, "passfile": os.devnull}


def _failure(name: str, error: psycopg.Error) -> CallFailed:
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
        return CallFailed("This statement changes data, and a read may not.", cause=Cause.REFUSED)
    if isinstance(error, psycopg.errors.QueryCanceled):
        return CallFailed(f"{name} did not finish in time, and nothing was changed.", cause=Cause.UNAVAILABLE)
    if isinstance(error, psycopg.OperationalError):
        return CallFailed(f"{name} could not finish, and nothing was changed.", cause=Cause.UNAVAILABLE)
    detail = Reply({"sqlstate": error.sqlstate, "message": clean(error.diag.message_primary)})
    return CallFailed(f"{name} refused the statement ({type(error).__name__}).", cause=Cause.REFUSED, reply=detail)


def probe(target: Target[SqlConnector]) -> str:
    with _transaction(target, read_only=True) as connection:
        return f"Signed in to {connection.info.dbname} as {connection.info.user}."


def identify(spec: SqlConnector) -> tuple[Any, Any]:
    options = _options(peek(spec.url))
    return {name: options[name] for name in ("host", "port", "dbname") if name in options}, options
