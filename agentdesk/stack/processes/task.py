"""What happens around every job."""

import inspect
import logging
import threading
import time
from collections import defaultdict
from typing import Any

import celery
from django.db import OperationalError, close_old_connections
from django.utils.functional import cached_property
from opentelemetry.trace import SpanKind, StatusCode

from agentdesk.stack.failures import first_line
from agentdesk.stack.observability import logs, metrics, tracing

logger = logging.getLogger("agentdesk.jobs")

_ticks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class Task(celery.Task):  # type: ignore[type-arg]
    def __call__(self, *args: Any) -> None:
        if not (self.request.headers or {}).get("is_tick"):
            self._run_woken(args)
        # One tick of each job runs at a time, so that a slow job cannot take every thread.
        elif (tick := _ticks[self.name]).acquire(blocking=False):
            try:
                self._run(args, logging.DEBUG)
            finally:
                tick.release()

    @cached_property
    def _parameters(self) -> list[str]:
        return list(inspect.signature(self.run).parameters)

    def _run_woken(self, args: tuple[Any, ...]) -> None:
        ids = logs.ids_among(dict(zip(self._parameters, args, strict=False)))
        with logs.about(ids), tracing.span(f"job {self.name}", SpanKind.CONSUMER, self.request.headers or {}) as span:
            span.set_attributes(ids)
            if not self._run(args, logging.INFO):
                span.set_status(StatusCode.ERROR)

    def _run(self, args: tuple[Any, ...], level: int) -> bool:
        """A failure is logged here, where the ids are known. The work is still in the database, for a sweeper."""
        close_old_connections()  # Keeps this thread's connection, and has it checked before its next use.
        started, outcome = time.perf_counter(), "failed"
        try:
            self.run(*args)
            outcome = "done"
        except OperationalError as error:
            logger.warning("%s met a database failure: %s", self.name, first_line(error))
        except Exception:
            logger.exception("%s failed", self.name)
        seconds = time.perf_counter() - started
        metrics.JOBS.labels(self.name, outcome).observe(seconds)
        details = {"job": self.name, "outcome": outcome, "milliseconds": round(seconds * 1000, 1)}
        logger.log(level, "%s %s", self.name, outcome, extra=details)
        return outcome == "done"
