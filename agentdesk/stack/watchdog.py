"""Cleans up after a supervisor that was killed. Run as a script, with the files to remove as its arguments.

The supervisor writes `PID SIGNAL` for each child that it starts, and `PID 0` for each that has ended. Its pipe closes
however it dies.
"""

import os
import signal
import sys
import time
from pathlib import Path

GRACE_SECONDS = 3


def _signal_group(pid: int, number: int) -> bool:
    try:
        os.killpg(pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def main() -> None:
    children: dict[int, int] = {}
    for line in sys.stdin:
        pid, stop_signal = map(int, line.split())
        children[pid] = stop_signal
        if not stop_signal:
            del children[pid]
    for path in sys.argv[1:]:
        Path(path).unlink(missing_ok=True)
    alive = [pid for pid, stop_signal in children.items() if _signal_group(pid, stop_signal)]
    deadline = time.monotonic() + GRACE_SECONDS
    while alive and time.monotonic() < deadline:
        time.sleep(0.05)
        alive = [pid for pid in alive if _signal_group(pid, 0)]
    for pid in alive:
        _signal_group(pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
