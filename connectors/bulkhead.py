"""Resting a connector that keeps timing out, so that calls to it fail at once and hold no thread.

A read that is turned away was not sent, and can be tried again. A write is never turned away here, since its attempt
is committed by then: the executor asks `rest_left` before it begins.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings

from agentdesk.core.locks import give_back_connection
from connectors.models import Connector
from connectors.outcomes import CallFailed, Cause

TIMEOUTS_BEFORE_A_REST = 3
REST_SECONDS = 5


@dataclass
class _Load:
    """Of one connector's reads, or of its writes."""

    running: int = 0
    timeouts: int = 0
    rest_until: float = 0

    def rest_left(self) -> float:
        """After a rest, one call at a time finds out whether it is back."""
        if self.timeouts < TIMEOUTS_BEFORE_A_REST:
            return 0
        return max(self.rest_until - time.monotonic(), 1 if self.running else 0)


_loads: defaultdict[tuple[int, str, bool], _Load] = defaultdict(_Load)
_lock = threading.Lock()


def rest_left(connector: Connector) -> float:
    """Seconds for which new work for this connector should wait."""
    with _lock:
        return max(_load(connector, writes).rest_left() for writes in (False, True))


@contextmanager
def admitted(connector: Connector, *, writes: bool) -> Iterator[None]:
    with _lock:
        load = _load(connector, writes)
        if not writes and (load.rest_left() or load.running >= settings.OUTBOUND_MOST_READS):
            message = f"{connector.name} is answering slowly or not at all, so this call was not sent."
            raise CallFailed(message, cause=Cause.UNAVAILABLE, retry_after=max(load.rest_left(), 1))
        load.running += 1
    start = time.monotonic()
    try:
        give_back_connection()
        yield
    finally:
        with _lock:
            now = time.monotonic()
            load.running -= 1
            # A short limit costs little to wait out, so it never leads to a rest.
            timed_out = now - start >= max(connector.timeout_seconds * 0.95, settings.OUTBOUND_SLOW_SECONDS)
            load.timeouts = load.timeouts + 1 if timed_out else 0
            load.rest_until = now + REST_SECONDS


def _load(connector: Connector, writes: bool) -> _Load:
    return _loads[connector.pk, f"{connector.settings} {connector.timeout_seconds}", writes]
