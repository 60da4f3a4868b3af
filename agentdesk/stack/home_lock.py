"""One `up`, or one `restore`, to a home folder."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentdesk import home
from agentdesk.core.errors import Conflict
from agentdesk.stack import watchdog


@contextmanager
def exclusive(folder: Path) -> Iterator[int]:
    """Hold the home's lock, and give its file descriptor."""
    home.create(folder)
    with (folder / "up.lock").open("a") as lock:
        deadline = time.monotonic() + watchdog.GRACE_SECONDS + 1  # The last one's watchdog may still be at work.
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise Conflict(_describe_holder(folder)) from None
                time.sleep(0.05)
        for stale in (home.SERVICES, home.PIDS):
            (folder / stale).unlink(missing_ok=True)
        yield lock.fileno()


def _describe_holder(folder: Path) -> str:
    where = f" at {url}" if (url := home.load_services(folder).get("url")) else ""
    return f"`agentdesk up` is already running in {folder}{where}. Stop it, or choose another AGENTDESK_HOME."
