"""Sharing a worker's threads, so that no one person or target can hold them all."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.conf import settings

from agentdesk.core.work import Queue

_LEAST_WAIT_SECONDS = 3
_LOOKS_PER_SECOND = 20


class Shares:
    """A party gets another thread while it holds fewer than `weight` times those that are free.

    So one that is alone may use much of the worker, room is always left for a newcomer, and several busy parties
    settle at equal shares. The counts are this process's own.
    """

    def __init__(self, queue: Queue, *, weight: int = 1, wake: Callable[[UUID], object] | None = None) -> None:
        """`wake` is given the next job in a party's line, when one of that party's threads comes free."""
        self._queue, self._weight, self._wake = queue, weight, wake
        self._lock = threading.Lock()
        self._held: Counter[Hashable] = Counter()
        self._lines: dict[Hashable, dict[UUID, None]] = {}

    @contextmanager
    def turn(self, party: Hashable, job: UUID | None = None) -> Iterator[bool]:
        """Yields whether there is room. It never waits: a job without room joins the line, and must end at once."""
        with self._lock:
            if has_room := self._has_room(party):
                self._held[party] += 1
                self._leave_line(party, job)
            elif job:
                self._lines.setdefault(party, {})[job] = None
        try:
            yield has_room
        finally:
            if has_room:
                self._pass_on(party)

    def seconds_to_wait(self, party: Hashable) -> int:
        """When a job in line should look again unasked, since the line dies with this process."""
        return max(_LEAST_WAIT_SECONDS, len(self._lines.get(party, ())) // _LOOKS_PER_SECOND)

    def _has_room(self, party: Hashable) -> bool:
        threads: int = settings.WORKER_THREADS[self._queue]
        kept_for_newcomers = threads // 16
        held = self._held[party]
        return not held or held < self._weight * (threads - kept_for_newcomers - self._held.total())

    def _pass_on(self, party: Hashable) -> None:
        with self._lock:
            self._held -= Counter([party])
            following = next(iter(self._lines.get(party, ())), None)
            self._leave_line(party, following)
            if following is None:
                self._lines.pop(party, None)
        if following and self._wake:
            self._wake(following)

    def _leave_line(self, party: Hashable, job: UUID | None) -> None:
        if job:
            self._lines.get(party, {}).pop(job, None)
