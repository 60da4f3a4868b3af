"""Celery beat: the clock that wakes periodic jobs. It keeps no state, and a second one does no harm."""

import signal
from datetime import UTC, datetime
from typing import Any

from celery import beat

from agentdesk.celery import app
from agentdesk.core import work
from agentdesk.stack import pulse


class Scheduler(beat.Scheduler):
    producer: Any = None  # Celery's own would block, for longer and longer, while Redis is down.

    def setup_schedule(self) -> None:
        self.app.loader.import_default_modules()
        # Everything is due at once, or a daily job would never run on a server that restarts daily.
        never = datetime.fromtimestamp(0, UTC)
        self.update_from_dict({name: {**entry, "last_run_at": never} for name, entry in work.beat_schedule().items()})

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        work.tick(entry.task, entry.options["queue"])
        pulse.beat()


def tick() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A container's first process has no default.
    beat.Service(app, max_interval=5, scheduler_cls=Scheduler).start()
