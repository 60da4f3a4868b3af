"""Background work. PostgreSQL holds what is to be done; a message only wakes a worker to look."""

import logging
from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

from celery import current_app, shared_task
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import RedisError

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., None])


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
        # A late tick is dropped: after an outage, one run catches up as well as a thousand.
        name: {"task": name, "schedule": seconds, "options": {"queue": queue.value, "expires": seconds * 3}}
        for name, (queue, seconds) in _periodic.items()
    }


def wake(name: str, queue: Queue, *arguments: str | int) -> None:
    """Send a job's message once the current transaction commits. It may be lost, so a sweeper must back it up."""
    transaction.on_commit(lambda: publish(name, queue, arguments))


def publish(name: str, queue: Queue, arguments: tuple[str | int, ...]) -> None:
    try:
        current_app.send_task(name, arguments, queue=queue.value, retry=False, ignore_result=True)
    except (OperationalError, RedisError, OSError) as error:
        logger.warning("Could not wake %s, so a sweeper will: %s", name, error)
