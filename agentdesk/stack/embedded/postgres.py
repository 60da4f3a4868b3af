"""An embedded PostgreSQL: on loopback, behind a generated password, with its data in the home folder."""

import os
import secrets
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentdesk.stack.children import Program
from agentdesk.stack.embedded.programs import ENVIRONMENT, service_account
from agentdesk.stack.ports import LOOPBACK, free_port
from agentdesk.stack.supervisor import Supervisor

DATA = "postgres"
_PASSWORD = "agentdesk.password"
_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "max_connections": "300",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "256MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "io_method": "sync",
    "log_checkpoints": "off",
    # Containers often have 64 MB of /dev/shm, which parallel plans would exhaust.
    "max_parallel_workers_per_gather": "0",
    # pgvector before 0.8.2 can overflow in a parallel index build.
    "max_parallel_maintenance_workers": "0",
}


def start(supervisor: Supervisor, programs: Path, home: Path, settings: Mapping[str, str]) -> str:
    """Start the server, creating its database on the first run, and return its URL without waiting for it."""
    data = home / DATA
    if not data.exists():
        _initialise(supervisor, programs, home, is_durable=settings.get("fsync") != "off")
    _hand_over(data)
    # We hold the home's lock, so this is a crash's. After a reboot its process id may be some other program's.
    (data / "postmaster.pid").unlink(missing_ok=True)
    port = free_port()
    options = [f"--{name}={value}" for name, value in {**_SETTINGS, **settings, "port": port}.items()]
    supervisor.start(_program("postgres", [programs / "postgres", *options], data))
    return f"postgresql://agentdesk:{(data / _PASSWORD).read_text()}@{LOOPBACK}:{port}/agentdesk"


def _initialise(supervisor: Supervisor, programs: Path, home: Path, *, is_durable: bool) -> None:
    draft = home / f"{DATA}.new"  # Renamed when complete, so an interrupted first run simply starts over.
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    _hand_over(draft)
    # With the C locale alone, letters outside ASCII would not count as letters.
    locale = ["--encoding=UTF8", "--locale=C", f"--lc-ctype={'C.UTF-8' if sys.platform == 'linux' else 'UTF-8'}"]
    options = ["--username=agentdesk", "--auth=reject", *locale, *([] if is_durable else ["--no-sync"])]
    supervisor.run(_program("initdb", [programs / "initdb", *options], draft))
    password = secrets.token_hex(24)
    # Stretching protects weak passwords. This one is random, and stretching would slow every connection.
    script = f"SET scram_iterations = 1\nALTER ROLE agentdesk PASSWORD '{password}'\nCREATE DATABASE agentdesk\n"
    single = [programs / "postgres", "--single", "--exit_on_error=on", f"--fsync={is_durable}"]
    supervisor.run(_program("initdb", single, draft, "postgres", script=script))
    (draft / "pg_hba.conf").write_text(f"host all agentdesk {LOOPBACK}/32 scram-sha-256\n")
    with (draft / _PASSWORD).open("w") as file:
        file.write(password)
        file.flush()
        os.fsync(file.fileno())
    _give_to_service_account(draft / _PASSWORD)
    draft.rename(home / DATA)


def _program(name: str, arguments: Sequence[object], data: Path, *last: str, script: str = "") -> Program:
    account = service_account()
    # The account may not be allowed through the home's parents, such as /root. It starts inside the data folder,
    # and this path leads there without passing through them.
    path = "/proc/self/cwd" if account and sys.platform == "linux" else data
    return Program(
        name,
        [*map(str, arguments), "-D", path, *last],
        stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
        account=account,
        folder=data,
        environment=ENVIRONMENT,
        input=script,
        log=data.parent / "logs/postgres.log",
    )


def _hand_over(data: Path) -> None:
    """Also mends a home that was copied, which changes its owner and its mode."""
    data.chmod(0o700)
    if (account := service_account()) and data.stat().st_uid != account.pw_uid:
        for path in (*data.rglob("*"), data):
            _give_to_service_account(path)


def _give_to_service_account(path: Path) -> None:
    if account := service_account():
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
