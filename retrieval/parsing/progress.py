"""What a slow reader needs from the process that runs it: somewhere to say how far it is, and when to stop."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)
deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
"""On the clock of `time.monotonic`. It leaves time to hand over what has been read."""
was_late: ContextVar[bool] = ContextVar("was_late", default=False)


def report(sentence: str) -> None:
    if tell := listener.get():
        tell(sentence)


def is_late() -> bool:
    """Ask only before work that is then left out, since a yes marks the whole reading as cut short."""
    was_late.set(time.monotonic() > deadline.get())
    return was_late.get()
