"""Child processes for expressions that are not plainly cheap. Going over a limit ends only the child."""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from agentdesk.core import interruptions

SECONDS = 3
"""Of processor time, so that a busy machine fails nothing."""
MEGABYTES = 512
RESULT_BYTES = 10_000_000

OUT_OF_TIME = f"it needs more than {SECONDS} seconds. Loop over fewer items, or nest fewer loops"
OUT_OF_MEMORY = f"it needs more than {MEGABYTES} MB of memory"
TOO_LARGE = f"its result is larger than {RESULT_BYTES // 10**6} MB"
TOO_DEEP = "it is nested too deeply, or chains too many operations"

_CHILDREN = 4
_PATIENCE_SECONDS = 60
_START = "from agentdesk.core.expressions.child import serve; serve()"
_DEATHS = {-signal.SIGPROF: OUT_OF_TIME, -signal.SIGSEGV: TOO_DEEP, -signal.SIGBUS: TOO_DEEP}

_user: ContextVar[Hashable] = ContextVar("user", default=None)


class Failed(Exception):
    """Its message is the cause, and never quotes the data."""


class _Child:
    def __init__(self) -> None:
        # It needs none of the server's secrets.
        search_path = os.pathsep.join([str(Path(__file__).parents[3]), *filter(None, sys.path)])
        environment = {"PYTHONPATH": search_path, "MALLOC_ARENA_MAX": "1"}
        environment |= {key: os.environ[key] for key in ("LD_LIBRARY_PATH", "PYTHONHOME") if key in os.environ}
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process: Any = subprocess.Popen([sys.executable, "-P", "-c", _START], env=environment, **pipes)

    def ask(self, request: bytes) -> Any:
        deadline, replies = time.monotonic() + _PATIENCE_SECONDS, select.poll()
        replies.register(self.process.stdout, select.POLLIN)
        try:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            while not replies.poll(interruptions.LOOK_SECONDS * 1000):
                interruptions.check()
                if time.monotonic() > deadline:
                    raise Failed(OUT_OF_TIME)
            return pickle.load(self.process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise Failed(_DEATHS.get(self.process.wait(), OUT_OF_MEMORY)) from None

    def end(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass


class _Pool:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._users: list[Hashable] = []
        self._idle: list[_Child] = []

    def ask(self, request: bytes) -> Any:
        with self._turn(_user.get()):
            child, may_go_on = self._take(), False
            try:
                cause, value, may_go_on = child.ask(request)
            finally:
                if may_go_on:
                    self._idle.append(child)
                else:
                    child.end()
        if cause:
            raise Failed(cause)
        return value

    def _take(self) -> _Child:
        with self._changed:
            while self._idle:
                if (child := self._idle.pop()).process.poll() is None:
                    return child
                child.end()
        return _Child()

    @contextmanager
    def _turn(self, user: Hashable) -> Iterator[None]:
        def is_free() -> bool:
            return len(self._users) < _CHILDREN and (user is None or user not in self._users)

        while True:
            with self._changed:
                if self._changed.wait_for(is_free, interruptions.LOOK_SECONDS):
                    self._users.append(user)
                    break
            interruptions.check()
        try:
            yield
        finally:
            with self._changed:
                self._users.remove(user)
                self._changed.notify_all()


_pools: dict[int, _Pool] = {}


@contextmanager
def used_by(user: Hashable) -> Iterator[None]:
    """One person's expressions take turns in one child, so they cannot keep everyone else's waiting."""
    token = _user.set(user)
    try:
        yield
    finally:
        _user.reset(token)


def parse(source: str) -> str:
    """The parser's complaint, or "" if it is safe to parse here."""
    return str(_ask(source, None))


def evaluate(source: str, variables: dict[str, Any]) -> Any:
    return _ask(source, variables)


def _ask(source: str, variables: dict[str, Any] | None) -> Any:
    pool = _pools.get(os.getpid()) or _pools.setdefault(os.getpid(), _Pool())  # A fork has children of its own.
    return pool.ask(pickle.dumps((source, variables)))
