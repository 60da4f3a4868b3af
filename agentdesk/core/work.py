"""Background work. PostgreSQL holds what is to be done; a message only wakes a worker to look."""

import json
import logging
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import lru_cache
from typing import Any, TypeVar

from celery import current_app, shared_task
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., None])

MOST_WAITING = 2000
"""Sweepers and the clock add nothing to a queue of this length, and a sweeper need find no more work than this."""


class Queue(StrEnum):
    PLANNING = "planning"
    EXECUTION = "execution"
    INGESTION = "ingestion"
    UPKEEP = "upkeep"


_periodic: dict[str, tuple[Queue, float]] = {}


def job(name: str, queue: Queue, *, every: float | None = None) -> Callable[[Function], Function]:
    """Register a Celery task, run every so many seconds if asked. It must be harmless to run twice, or at once."""

    def register(function: Function) -> Function:
        shared_task(name=name)(function)
        if every is not None:
            _periodic[name] = (queue, every)
        return function

    return register


def beat_schedule() -> dict[str, dict[str, Any]]:
    return {
        name: {"task": name, "schedule": seconds, "options": {"queue": queue}}
        for name, (queue, seconds) in _periodic.items()
    }


def wake(name: str, queue: Queue, *arguments: str | int) -> None:
    """Send a job's message once the current transaction commits. It may be lost, so a sweeper must back it up."""
    transaction.on_commit(lambda: publish(name, queue, arguments))


def wake_again(name: str, queue: Queue, due: Iterable[object]) -> None:
    """For sweepers: wake the job for each of these ids, unless its message is still in the queue.

    The queue itself is asked, so a message that was lost in any way is sent again by the next sweep.
    """
    if not (ids := [each if isinstance(each, int) else str(each) for each in due]):
        return
    queued, room = waiting(queue)
    for missing in [each for each in ids if _label(name, (each,)) not in queued][:room]:
        wake(name, queue, missing)


def tick(name: str, queue: Queue) -> None:
    """Wake a periodic job, unless its last tick still waits: after an outage, one run catches up as well as many."""
    queued, room = waiting(queue)
    if room and _label(name, ()) not in queued:
        _send(name, queue, (), is_tick=True)


def waiting(queue: Queue) -> tuple[set[str], int]:
    """The messages that no worker has taken yet, and how many more may be added. Without Redis, none may."""
    try:
        if broker().llen(queue.value) >= MOST_WAITING:
            return set(), 0
        messages = broker().lrange(queue.value, 0, MOST_WAITING - 1)
    except RedisError as error:
        logger.info("Could not look at the %s queue: %s", queue, error)
        return set(), 0
    return {json.loads(message)["headers"].get("label") for message in messages}, MOST_WAITING - len(messages)


def publish(name: str, queue: Queue, arguments: tuple[str | int, ...]) -> None:
    _send(name, queue, arguments, is_tick=False)


def broker() -> Redis:
    if not settings.REDIS_URL:
        raise RedisError("REDIS_URL is not set.")
    return _client(settings.REDIS_URL)


def _send(name: str, queue: Queue, arguments: tuple[str | int, ...], *, is_tick: bool) -> None:
    headers = {"label": _label(name, arguments), "is_tick": is_tick}
    try:
        current_app.send_task(name, arguments, queue=queue.value, headers=headers, retry=False, ignore_result=True)
    except (OperationalError, RedisError, OSError) as error:
        logger.warning("Could not wake %s, so it waits for the next sweep or tick: %s", name, error)


def _label(name: str, arguments: tuple[str | int, ...]) -> str:
    return " ".join([name, *map(str, arguments)])


@lru_cache(maxsize=2)
def _client(url: str) -> Redis:
    return Redis.from_url(url, socket_timeout=2, socket_connect_timeout=1)
