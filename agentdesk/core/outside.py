"""The mark of an outside agent: a program that holds a token bound to an agent.

It is set where a token is accepted, and read where an action or a run is made, so nothing in between has to pass it on.
A run stores it, and the worker that takes the run up sets it again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_marked = ContextVar("outside_agent", default=False)


@contextmanager
def handling(*, marked: bool = False) -> Iterator[None]:
    """One request or one job. The mark ends with it, since the thread goes on to serve others."""
    before = _marked.set(marked)
    try:
        yield
    finally:
        _marked.reset(before)


def mark() -> None:
    """For the rest of the `handling` that is under way."""
    _marked.set(True)


def is_marked() -> bool:
    return _marked.get()
