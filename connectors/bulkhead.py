"""Keeping a slow or dead connector from holding every thread of a process.

A connector that answers quickly is never limited. A call that is turned away was not sent, and can be tried again.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.conf import settings
from django.db import connection

from connectors.models import Connector
from connectors.outcomes import CallFailed, Cause

TIMEOUTS_BEFORE_A_REST = 3
REST_SECONDS = 5


@dataclass
class _Load:
    running: list[tuple[float, bool]] = field(default_factory=list)
    """When each call began, oldest first, and whether it writes."""
    last_took: float = 0
    timeouts: int = 0
    rest_until: float = 0

    def has_room(self, now: float, writes: bool) -> bool:
        if self.timeouts >= TIMEOUTS_BEFORE_A_REST:
            return now >= self.rest_until and not self.running
        longest = max(self.last_took, now - self.running[0][0] if self.running else 0)
        limit: int = settings.OUTBOUND_SLOW_WRITES if writes else settings.OUTBOUND_SLOW_READS
        return longest < settings.OUTBOUND_SLOW_SECONDS or sum(kind == writes for _, kind in self.running) < limit


_loads: defaultdict[tuple[int, str], _Load] = defaultdict(_Load)
_lock = threading.Lock()


@contextmanager
def admitted(connector: Connector, *, writes: bool) -> Iterator[None]:
    with _lock:
        load = _loads[connector.pk, f"{connector.settings} {connector.timeout_seconds}"]
        start = time.monotonic()
        if not load.has_room(start, writes):
            message = f"{connector.name} is answering slowly or not at all, so this call was not sent."
            raise CallFailed(message, cause=Cause.UNAVAILABLE, retry_after=max(load.rest_until - start, 1))
        load.running.append((start, writes))
    try:
        _give_back_the_database()
        yield
    finally:
        with _lock:
            now = time.monotonic()
            load.running.remove((start, writes))
            load.last_took = now - start
            # A short limit costs little to wait out, so it never leads to a rest.
            timed_out = load.last_took >= max(connector.timeout_seconds * 0.95, settings.OUTBOUND_SLOW_SECONDS)
            load.timeouts = load.timeouts + 1 if timed_out else 0
            load.rest_until = now + REST_SECONDS if load.timeouts >= TIMEOUTS_BEFORE_A_REST else 0


def _give_back_the_database() -> None:
    """The web process has few connections, and a request that waits for a target has no use for its own."""
    if connection.settings_dict["OPTIONS"].get("pool") and not connection.in_atomic_block:
        connection.close()
