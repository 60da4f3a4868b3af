"""The two backing services: the operator's own where a URL names one, and embedded ones otherwise."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from redis import ConnectionPool, Redis, RedisError

from agentdesk.core import database_tls
from agentdesk.core.errors import Unavailable
from agentdesk.stack.embedded import postgres, programs, redis
from agentdesk.stack.failures import connection_problem, first_line
from agentdesk.stack.supervisor import Supervisor


@dataclass(frozen=True)
class Backing:
    database_url: str
    redis_url: str

    def export(self) -> None:
        os.environ.update(DATABASE_URL=self.database_url, REDIS_URL=self.redis_url)

    def wait(self, supervisor: Supervisor) -> None:
        supervisor.wait_until(lambda: not database_problem(self.database_url), "PostgreSQL", seconds=600)
        supervisor.wait_until(lambda: not redis_problem(self.redis_url), "Redis")


def start(
    supervisor: Supervisor, home: Path, report: Callable[[str], None], postgres_settings: Mapping[str, str]
) -> Backing:
    database_url, redis_url = (os.environ.get(name, "").strip() for name in ("DATABASE_URL", "REDIS_URL"))
    if database_url:
        require_database(database_url)
    if redis_url and (problem := redis_problem(redis_url)):
        raise Unavailable(f"The Redis in REDIS_URL cannot be used: {problem}")
    if not (database_url and redis_url):
        folder = programs.install(supervisor, home, report)
        redis_url = redis_url or redis.start(supervisor, folder, home)
        database_url = database_url or postgres.start(supervisor, folder, home, postgres_settings)
    return Backing(database_url, redis_url)


def database_options(url: str) -> dict[str, Any]:
    return database_tls.verified(conninfo_to_dict(url))


def connect(url: str) -> psycopg.Connection[Any]:
    return psycopg.connect(**{"connect_timeout": 5, **database_options(url)})


def require_database(url: str) -> None:
    if problem := database_problem(url):
        raise Unavailable(f"The database in DATABASE_URL cannot be used: {problem}")


def database_problem(url: str) -> str:
    malformed = "it must look like postgresql://USER:PASSWORD@HOST:5432/NAME."
    if not url.startswith(("postgresql://", "postgres://")):
        return malformed
    try:
        with connect(url) as connection:
            found = connection.execute("SELECT name, default_version FROM pg_available_extensions")
            versions: dict[str, str] = dict(found.fetchall())
    except psycopg.ProgrammingError:  # Its text would quote the password.
        return malformed
    except psycopg.Error as error:
        return connection_problem(error)
    if [int(part) for part in versions.get("vector", "0").split(".")[:2]] < [0, 8]:
        return "the server needs the pgvector extension, version 0.8 or later."
    if "pg_trgm" not in versions:
        return "the server needs the pg_trgm extension, which is among PostgreSQL's contrib modules."
    return ""


def redis_problem(url: str) -> str:
    try:
        with Redis.from_pool(ConnectionPool.from_url(url, socket_connect_timeout=2, socket_timeout=2)) as client:
            client.ping()
    except (RedisError, ValueError) as error:
        return first_line(error)
    return ""
