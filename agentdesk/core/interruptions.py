"""Letting a long wait notice that its result is no longer wanted, however deep in a job it is."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LOOK_SECONDS = 0.5


class Interrupted(Exception):
    """The job must end now. It is no failure, so let it pass."""


_look: ContextVar[Callable[[], None] | None] = ContextVar("look", default=None)


@contextmanager
def watching(look: Callable[[], None]) -> Iterator[None]:
    """`look` raises Interrupted. It may query, so it is called only now and then, and never in a short job."""
    looked_at = time.monotonic()

    def now_and_then() -> None:
        nonlocal looked_at
        if time.monotonic() - looked_at >= LOOK_SECONDS:
            looked_at = time.monotonic()
            look()

    token = _look.set(now_and_then)
    try:
        yield
    finally:
        _look.reset(token)


def check() -> None:
    if look := _look.get():
        look()


def sleep(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, LOOK_SECONDS))
        check()
