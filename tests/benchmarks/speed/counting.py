"""Statements and commits of all processes, as PostgreSQL saw them. Logging them is slow, so never time a count."""

import re
import uuid
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

import psycopg

from tests.benchmarks.speed.measuring import POLLING
from tests.support.stack import wait_for

_LOGGED = re.compile(r"LOG:  (?:statement|execute [^:]*): (.*(?:\n\t.*)*)")
_VALUES = re.compile(r"'(?:[^']|'')*'|\"s\d+_x\d+\"|\b\d+\b")
_COMMITS = "SELECT sum(count) FROM pg_get_wal_stats(%s, %s, true) AS s(kind) WHERE kind = 'Transaction/COMMIT'"


@dataclass
class Count:
    statements: Counter = field(default_factory=Counter)
    commits: int = 0


@contextmanager
def counted(arena):
    """The count is filled in when the block ends."""
    log, count = arena.stack.home / "logs/postgres.log", Count()
    with psycopg.connect(arena.peers_database_url, autocommit=True) as database:

        def set_logging(level):
            database.execute(f"ALTER SYSTEM SET log_statement = '{level}'")
            database.execute("SELECT pg_reload_conf()")
            wait_for(lambda: database.execute("SHOW log_statement").fetchone() == (level,))

        def mark():
            query = f"{POLLING} SELECT pg_current_wal_flush_lsn(), '{uuid.uuid4()}'"
            return query, database.execute(query).fetchone()[0]

        database.execute("CREATE EXTENSION IF NOT EXISTS pg_walinspect")
        set_logging("all")
        start, start_lsn = mark()
        yield count
        end, end_lsn = mark()
        set_logging("none")
        if start_lsn != end_lsn:
            count.commits = int(database.execute(_COMMITS, [start_lsn, end_lsn]).fetchone()[0] or 0)
    logged = _LOGGED.findall(log.read_text(errors="replace"))
    for text in logged[logged.index(start) : logged.index(end)]:
        if not text.startswith((POLLING, "BEGIN", "COMMIT")):
            short = re.sub(r"^SELECT .{60,}? FROM ", "SELECT … FROM ", " ".join(_VALUES.sub("?", text).split()))
            count.statements[short.replace('"', "")[:200]] += 1
