"""Whether the database, the broker and a worker for every queue are alive."""

import hashlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress

import psycopg
from django.conf import settings
from django.db import connection
from redis import RedisError

from agentdesk.core.work import Queue, broker

HEARTBEAT_SECONDS = 1
SILENCE_SECONDS = 4
PATIENCE_SECONDS = 3

Parts = dict[str, bool]


class _Probe:
    """A question to a server that may hang. Whoever asks meanwhile shares it, so it never takes a second thread."""

    def __init__(self, ask: Callable[[], Parts], *, silent: Parts) -> None:
        self._ask, self._silent = ask, silent
        self._lock = threading.Lock()
        self._latest: tuple[Future[Parts], float] | None = None

    def start(self) -> Callable[[], Parts]:
        """Returns a function that waits for the answer."""
        with self._lock:
            if self._latest is None or self._latest[0].done():
                self._latest = Future(), time.monotonic() + PATIENCE_SECONDS
                threading.Thread(target=self._run, args=[self._latest[0]], name="probe", daemon=True).start()
            answer, deadline = self._latest
        return lambda: answer.result() if wait([answer], max(deadline - time.monotonic(), 0)).done else self._silent

    def _run(self, answer: "Future[Parts]") -> None:
        found = self._silent
        try:
            with suppress(psycopg.Error, RedisError):
                found = self._ask()
        finally:
            answer.set_result(found)


def report_alive(queue: Queue) -> None:
    with suppress(RedisError):
        broker().set(_key(queue), _fingerprint(), ex=SILENCE_SECONDS)


def parts() -> Parts:
    answers = [probe.start() for probe in _PROBES]
    return {part: is_alive for answer in answers for part, is_alive in answer().items()}


def workers_with_other_keys() -> list[Queue]:
    return [queue for queue in Queue if broker().get(_key(queue)) not in (None, _fingerprint())]


def _fingerprint() -> bytes:
    keys = f"{settings.SECRET_KEY} {settings.AUDIT_KEY} {settings.ENCRYPTION_KEYS[0]}"
    return hashlib.sha256(keys.encode()).digest()[:8]


def _ask_database() -> Parts:
    """On a new connection: the pool may be merely busy, and an old connection may outlive a server that is stuck."""
    parameters = {**connection.get_connection_params(), "connect_timeout": PATIENCE_SECONDS, "tcp_user_timeout": 10_000}
    with closing(psycopg.connect(**parameters, autocommit=True)) as session:
        session.execute("SELECT 1")
    return {"database": True}


def _ask_broker() -> Parts:
    reports = broker().mget(map(_key, Queue))
    return {"broker": True, **{f"worker:{queue}": bool(report) for queue, report in zip(Queue, reports, strict=True)}}


def _key(queue: Queue) -> str:
    return f"agentdesk.alive.{queue}"


_PROBES = (_Probe(_ask_database, silent={"database": False}), _Probe(_ask_broker, silent={"broker": False}))
