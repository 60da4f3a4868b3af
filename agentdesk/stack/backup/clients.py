"""Running pg_dump and pg_restore."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from psycopg.conninfo import make_conninfo

from agentdesk.core.errors import Unavailable
from agentdesk.stack import backing
from agentdesk.stack.embedded import programs
from agentdesk.stack.supervisor import Supervisor


def run(name: str, *arguments: str | Path, database_url: str, home: Path, report: Callable[[str], None]) -> None:
    parameters = {key: str(value) for key, value in backing.database_options(database_url).items()}
    password = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}  # Kept out of `ps`.
    program = _find(name, database_url, home, report)
    done = subprocess.run(
        [
            program,
            "--no-owner",
            "--no-privileges",
            "--no-password",
            "--dbname",
            make_conninfo(**parameters),
            *arguments,
        ],
        env={**os.environ, **password},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise Unavailable(next(iter(done.stderr.splitlines()), f"{name} failed."))


def _find(name: str, database_url: str, home: Path, report: Callable[[str], None]) -> Path:
    """The machine's own program if it matches the server's version, and otherwise the embedded one."""
    with backing.connect(database_url) as connection:
        major = connection.info.server_version // 10000
    if found := shutil.which(name):
        version = subprocess.run([found, "--version"], capture_output=True, text=True, check=False).stdout
        if f"(PostgreSQL) {major}." in version:
            return Path(found)
    with tempfile.TemporaryDirectory() as scratch, Supervisor(Path(scratch)) as supervisor:
        return programs.install(supervisor, home, report) / name
