"""What happens around every job."""

import logging
import threading
from collections import defaultdict
from typing import Any

import celery
from django.db import OperationalError, close_old_connections

from agentdesk.stack.failures import first_line

logger = logging.getLogger(__name__)

_ticks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class Task(celery.Task):  # type: ignore[type-arg]
    def __call__(self, *args: Any, **kwargs: Any) -> None:
        if not self.request.expires:
            self._run(*args, **kwargs)
        # Only beat's ticks expire. One of each runs at a time, so that a slow job cannot take every thread.
        elif (tick := _ticks[self.name]).acquire(blocking=False):
            try:
                self._run(*args, **kwargs)
            finally:
                tick.release()

    def _run(self, *args: Any, **kwargs: Any) -> None:
        close_old_connections()  # Keeps this thread's connection, and has it checked before its next use.
        try:
            self.run(*args, **kwargs)
        except OperationalError as error:
            logger.warning("%s met a database failure, and is left to a sweeper: %s", self.name, first_line(error))
