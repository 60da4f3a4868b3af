"""Django on a PostgreSQL, a home and keys of its own, which last as long as one command."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import django

from agentdesk import home
from agentdesk.stack import backing
from agentdesk.stack.embedded import postgres, programs
from agentdesk.stack.supervisor import Supervisor

_OF_THE_INSTALLATION = ("AGENTDESK_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "OTEL_", "PG")
_SETTINGS = {
    "DJANGO_SETTINGS_MODULE": "agentdesk.settings",
    "AGENTDESK_EMBEDDER": "none",
    "AGENTDESK_IDLE_TRANSACTION_SECONDS": "0",
}


@contextmanager
def database() -> Iterator[None]:
    """Call it before Django is set up. The database has no tables yet, and there is no Redis."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a cancelled CI job cleans up.
    with tempfile.TemporaryDirectory(prefix="agentdesk-scratch-") as name, Supervisor(Path(name)) as supervisor:
        folder = programs.install(supervisor, home.home_folder(), partial(print, file=sys.stderr))
        url = postgres.start(supervisor, folder, Path(name), {"fsync": "off", "full_page_writes": "off"})
        for variable in [each for each in os.environ if each.startswith(_OF_THE_INSTALLATION)]:
            del os.environ[variable]
        os.environ.update(_SETTINGS, AGENTDESK_HOME=name, DATABASE_URL=url)
        django.setup()
        supervisor.wait_until(lambda: not backing.database_problem(url), "PostgreSQL")
        yield
