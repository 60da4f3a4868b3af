"""A real `agentdesk up` in a temporary home, for tests and benchmarks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import httpx2
import psycopg
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from agentdesk.stack.ports import free_port

CHECKOUT = Path(__file__).resolve().parents[2]
PASSWORD = "correct horse battery"


def wait_for(condition, what="the condition", seconds=60):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return value


def family(root):
    """A process and all that it has started."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
    parents = dict(map(int, line.split()) for line in listing.splitlines())
    found = {root}
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found


@cache
def _hashed(password):
    hasher = PBKDF2PasswordHasher()
    return hasher.encode(password, hasher.salt())


class Stack:
    """`with Stack(demo=True) as stack:` starts one with its own PostgreSQL and Redis, then stops and removes it."""

    def __init__(self, *, demo=False, workers=1, env=None, home=None, command=None, user=None):
        self.folder = Path(tempfile.mkdtemp(prefix="agentdesk-stack-"))
        self.home = Path(home or self.folder / "home")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = command or [sys.executable, "-m", "agentdesk"]
        self.arguments = ["up", "--port", str(self.port), "--workers", str(workers), *(["--demo"] if demo else [])]
        ours = ("AGENTDESK_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "PYTHONPATH")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {name: os.environ[name] for name in ["AGENTDESK_CACHE"] if name in os.environ}
        self.env |= {"AGENTDESK_HOME": str(self.home), **({} if command else {"PYTHONPATH": str(CHECKOUT)})}
        self.env |= env or {}
        self._identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}
        if user:
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.env["HOME"] = str(self.folder)
        self.process = None
        self._passwords = {}

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def spawn(self, *arguments):
        """Start a command in the background, with its output in `self.output`. The caller ends it."""
        with (self.folder / "output").open("ab") as log:
            return subprocess.Popen(
                [*self.command, *arguments], env=self.env, cwd=self.folder, stdout=log, stderr=log, **self._identity
            )

    def start(self, *, wait=True):
        (self.folder / "output").write_text("")
        self.process = self.spawn(*self.arguments)
        if wait:
            self.wait_for_output("agentdesk is ready")
        return self

    def wait_for_output(self, text):
        wait_for(lambda: text in self.output or self.process.poll() is not None, repr(text), seconds=280)
        assert text in self.output, self.output

    def stop(self, number=signal.SIGTERM):
        """Signal the supervisor, and return its exit status. The home stays, so `start` can follow."""
        self.process.send_signal(number)
        return self.process.wait(60)

    def close(self):
        if self.process and self.process.poll() is None:
            self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def output(self):
        return (self.folder / "output").read_text(errors="replace")

    @property
    def services(self):
        """`url`, `database_url`, `redis_url` and, in the demo, `store_url`."""
        return json.loads((self.home / "services.json").read_text())

    @property
    def pids(self):
        """By name: supervisor, postgres, redis, web, beat, store, and worker-QUEUE-1 and so on."""
        return json.loads((self.home / "pids.json").read_text())

    def kill(self, name, number=signal.SIGKILL):
        """Signal one child, and return the id that it had. The supervisor starts another."""
        pid = self.pids[name]
        os.kill(pid, number)
        return pid

    def is_healthy(self):
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", timeout=15, trust_env=False).status_code == 200
        return False

    def run(self, *arguments, check=True):
        """Run `agentdesk ARGUMENTS` in this home, and return the finished process."""
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=280,
            **self._identity,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def python(self, code):
        """Run code with Django set up on this stack's database, and return what it printed."""
        return self.run("shell", "--no-imports", "--traceback", "--command", code).stdout.strip()

    def token(self, username, scope="use", agent=None):
        return self.run("token", username, "--scope", scope, *(["--agent", agent] if agent else [])).stdout.strip()

    def api(self, username, scope="use"):
        """An HTTP client under /api/v1/, with a new token."""
        headers = {"Authorization": f"Bearer {self.token(username, scope)}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60, trust_env=False)

    def set_password(self, username, password=PASSWORD):
        if self._passwords.get(username) != password:
            with psycopg.connect(self.services["database_url"]) as database:
                change = "UPDATE core_user SET password = %s WHERE username = %s"
                assert database.execute(change, [_hashed(password), username]).rowcount == 1
            self._passwords[username] = password
        return password


_demo = []


@pytest.fixture(scope="module")
def demo_stack(pytestconfig):
    """One `up --demo` for all the modules that use it. Tests share it, so each works on records of its own."""
    if not _demo:
        _demo.append(Stack(demo=True).__enter__())
        pytestconfig.add_cleanup(_demo[0].close)
    return _demo[0]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    """Those modules run one after another. Even an idle stack would slow the tests that follow them."""
    try:
        return (yield)
    finally:
        if _demo and not (nextitem and nextitem.get_closest_marker("xdist_group").args == ("stack",)):
            _demo.pop().close()
