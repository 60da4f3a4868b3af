"""Renewing the leases that this process holds, from one thread. "Stalled" means no heartbeat, never merely slow."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import Error, connection, transaction

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.1


class Heartbeat:
    def __init__(self, renew: Callable[[list[UUID]], object]) -> None:
        """`renew` runs in a transaction. It must skip locked rows, or one of them would hold up every lease."""
        self._renew = renew
        self._held: dict[UUID, tuple[float, float]] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @contextmanager
    def keeping(self, lease: UUID | None, seconds: float) -> Iterator[None]:
        """Renew it four times in each of its terms, until the block ends."""
        assert lease is not None
        with self._lock:
            self._held[lease] = (time.monotonic() + seconds / 4, seconds / 4)
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                del self._held[lease]

    def _beat(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            if leases := self._due():
                try:
                    with transaction.atomic():
                        self._renew(leases)
                except Error as error:
                    logger.warning("Could not renew leases: %s", error)
                finally:
                    connection.close()

    def _due(self) -> list[UUID]:
        """Once one is due all are renewed, so that many long jobs cost one statement."""
        with self._lock:
            now = time.monotonic()
            if not any(due <= now for due, _ in self._held.values()):
                return []
            self._held = {lease: (now + pause, pause) for lease, (_, pause) in self._held.items()}
            return list(self._held)
