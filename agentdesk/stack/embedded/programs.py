"""Where the server programs are, and who runs them. One download serves every home folder."""

import os
import pwd
import stat
import sys
from collections.abc import Callable
from pathlib import Path

from agentdesk.core.errors import Unavailable
from agentdesk.stack.children import Program
from agentdesk.stack.supervisor import ChildFailed, Supervisor

PACKAGES = ["postgresql 18.*", "pgvector >=0.8.1,<0.9", "redis-server >=7"]
PREFIX = "postgresql-18"
MARKER = ".complete"
# The servers are given none of our environment, which holds secrets and may hold PG* variables.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}


def service_account() -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root, so root runs the servers as `nobody`."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def cache_folder(home: Path) -> Path:
    if chosen := os.environ.get("AGENTDESK_CACHE"):
        return Path(chosen).expanduser().absolute()
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    shared = (Path("/var/cache") if service_account() else user_cache) / "agentdesk"
    nearest = next(folder for folder in (shared, *shared.parents) if os.access(folder, os.F_OK))
    return shared if os.access(nearest, os.W_OK) else home / "cache"


def install(supervisor: Supervisor, home: Path, report: Callable[[str], None]) -> Path:
    """Return the folder of programs, downloading them if this is the first run."""
    cache = cache_folder(home)
    prefix = cache / PREFIX
    if service_account():
        _require_open_to_others(cache)
    if not (prefix / MARKER).exists():
        report(f"Downloading PostgreSQL, pgvector and Redis into {cache}. This happens once.")
        arguments = [sys.executable, "-m", "agentdesk.stack.embedded.download", str(prefix), str(cache / "downloads")]
        try:
            supervisor.run(Program("download", arguments))
        except ChildFailed as failure:
            raise Unavailable(
                "PostgreSQL and Redis could not be downloaded from conda-forge. "
                "Check the network and try again. For `up`, you can set DATABASE_URL and REDIS_URL to your own servers."
            ) from failure
    return prefix / "bin"


def _require_open_to_others(cache: Path) -> None:
    resolved = cache.resolve()
    for folder in (resolved, *resolved.parents):
        if folder.exists() and not folder.stat().st_mode & stat.S_IXOTH:
            raise Unavailable(
                f"PostgreSQL cannot run as root, and no other user may enter {folder}. "
                "Set AGENTDESK_CACHE to a folder that every user can read."
            )
