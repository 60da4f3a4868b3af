"""One time limit for a whole call, however many steps it has."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

Result = TypeVar("Result")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def left(self) -> float:
        """Never zero, which a socket would read as "do not wait" and libpq as "wait for ever"."""
        return max(self._end - time.monotonic(), 0.001)

    def wait_for(self, work: Callable[[], Result]) -> Result:
        """Run something that has no time limit of its own. On TimeoutError it is abandoned, and may still finish."""
        outcome: Future[Result] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return outcome.result(self.left())

    @contextmanager
    def cutting(self, descriptor: int) -> Iterator[None]:
        """Shut a library's socket down when the time is up, so that not even a dripping peer can hold it."""
        with socket.socket(fileno=os.dup(descriptor)) as twin:

            def cut() -> None:
                with suppress(OSError):
                    twin.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(self.left(), cut)
            timer.daemon = True
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
