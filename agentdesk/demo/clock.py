"""Setting this process's clock back: the audit record cannot be edited, so sample events are written at their time."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from unittest.mock import patch


class Clock:
    def __init__(self) -> None:
        self.behind = timedelta(0)

    def go_to(self, moment: datetime) -> None:
        self.behind = datetime.now(UTC) - moment

    def wait(self, minutes: float) -> None:
        """It never catches up with the present."""
        self.behind -= min(timedelta(minutes=minutes), self.behind * 0.9)


@contextmanager
def set_back() -> Iterator[Clock]:
    """Django and the sample store tell the time by this clock. It keeps running, so steps take as long as they take."""
    clock = Clock()

    class Then(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Any:
            return datetime.now(tz) - clock.behind

    with (
        patch("django.utils.timezone.datetime", Then),
        patch("agentdesk.demo.store.database.datetime", Then),
        patch("agentdesk.demo.store.sample.datetime", Then),
    ):
        yield clock
