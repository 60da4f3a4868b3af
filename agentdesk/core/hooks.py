"""How a lower package tells a higher one that something happened, without importing it."""

from collections.abc import Callable
from typing import Generic, TypeVar

Event = TypeVar("Event")


class Hook(Generic[Event]):
    """Receivers run inside the sender's transaction: they write rows and wake workers, and never call out."""

    def __init__(self) -> None:
        self._receivers: list[Callable[[Event], None]] = []

    def connect(self, receiver: Callable[[Event], None]) -> Callable[[Event], None]:
        if receiver not in self._receivers:
            self._receivers.append(receiver)
        return receiver

    def fire(self, event: Event) -> None:
        for receiver in self._receivers:
            receiver(event)
