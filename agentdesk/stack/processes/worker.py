"""A Celery worker for one queue."""

import logging
import os
import signal
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import signals
from celery.concurrency import thread
from celery.exceptions import SecurityWarning
from celery.worker import consumer, state
from django.conf import settings

from agentdesk.celery import app
from agentdesk.core.work import Queue
from agentdesk.stack import health, pulse
from agentdesk.stack.observability import metrics, tracing

logger = logging.getLogger(__name__)

_INGESTION_NICENESS = 5


class Pool(thread.TaskPool):
    """Wakes the consumer when a thread takes a job. Celery's own leaves a full worker asleep for up to a second."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._bell, self._button = socket.socketpair()
        self._button.setblocking(False)

    def register_with_event_loop(self, loop: Any) -> None:
        loop.add_reader(self._bell.fileno(), self._bell.recv, 4096)

    def on_apply(self, *args: Any, accept_callback: Callable[..., None], **options: Any) -> Any:  # type: ignore[override]
        def accept(*details: Any) -> None:
            accept_callback(*details)
            with suppress(BlockingIOError):
                self._button.send(b".")

        options["accept_callback"] = accept
        return super().on_apply(*args, **options)


class Consumer(consumer.Consumer):
    def ensure_connected(self, conn: Any) -> Any:
        """Try twice a second, where Celery's own pauses grow to half a minute."""

        def complain(error: Exception, pause: float) -> None:
            pulse.beat()  # Waiting for Redis is not being stuck, and its jobs go on meanwhile.
            if pause == 0:
                logger.warning("Waiting for Redis: %s", error)

        return conn.ensure_connection(
            complain, None, interval_start=0, interval_step=0.5, interval_max=0.5, callback=state.maybe_shutdown
        )


def work(queue: Queue) -> None:
    if queue == Queue.INGESTION:
        os.nice(_INGESTION_NICENESS)  # Indexing yields the processor to people who are waiting.
    warnings.simplefilter("ignore", SecurityWarning)  # About root, which is the operator's choice.
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Having a receiver keeps Django's configuration.

    def on_ready(sender: Any, **_: object) -> None:
        # Finish the running jobs and stop, as Celery's own handler does, without its announcement.
        signal.signal(signal.SIGTERM, lambda *_: setattr(state, "should_stop", 0))
        health.report_alive(queue)
        sender.timer.call_repeatedly(health.HEARTBEAT_SECONDS, health.report_alive, (queue,))
        sender.timer.call_repeatedly(health.HEARTBEAT_SECONDS, pulse.beat)
        sender.timer.call_repeatedly(metrics.SHARE_SECONDS, metrics.share_job_times)

    signals.worker_ready.connect(on_ready, weak=False)
    worker = app.Worker(
        hostname=f"{queue}.{os.getpid()}@{socket.gethostname()}",
        queues=[queue.value],
        pool_cls=Pool,
        concurrency=settings.WORKER_THREADS[queue],
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    with tracing.exporting():
        worker.start()
    raise SystemExit(worker.exitcode)
