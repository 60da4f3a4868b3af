"""What a slow reader needs from the process that runs it: somewhere to say how far it is, and when to stop."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)
deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
"""On the clock of `time.monotonic`. It leaves time to hand over what has been read."""


def report(sentence: str) -> None:
    if tell := listener.get():
        tell(sentence)


def is_late() -> bool:
    return time.monotonic() > deadline.get()
