"""How a fork shows its supervisor that its main loop still turns. It is a shared byte, so it needs no Redis."""

import mmap

SILENCE_SECONDS = 20


class Pulse:
    """Made before the fork."""

    def __init__(self) -> None:
        self._byte = mmap.mmap(-1, 1)
        self._silence = -2.0 * SILENCE_SECONDS  # Starting takes longer.

    def adopt(self) -> None:
        """In the fork."""
        _own[:] = [self._byte]

    def has_stopped(self, seconds: float) -> bool:
        """In the supervisor, which says how long it has listened since it last asked."""
        self._silence = 0 if self._byte[0] else self._silence + seconds
        self._byte[0] = 0
        return self._silence > SILENCE_SECONDS


_own: list[mmap.mmap] = []


def beat() -> None:
    """Does nothing in a process that has no supervisor."""
    for byte in _own:
        byte[0] = 1
