"""The two kinds of child process: another program, and a fork of this one. Each leads its own process group."""

import ctypes
import multiprocessing
import os
import pwd
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from setproctitle import setproctitle

from agentdesk.stack.failures import explain
from agentdesk.stack.pulse import Pulse

_PR_SET_PDEATHSIG = 1


def _end_with_parent(stop_signal: int) -> None:
    """Covers the case that the watchdog cannot: being killed together with the supervisor."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, stop_signal)


class Process:
    """A running fork, with the part of `subprocess.Popen` that the supervisor uses."""

    def __init__(self, pid: int, pulse: Pulse | None) -> None:
        self.pid, self.pulse = pid, pulse
        self.returncode: int | None = None

    def poll(self) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode


@dataclass(frozen=True)
class Program:
    name: str
    arguments: Sequence[str | Path]
    stop_signal: int = signal.SIGTERM
    account: pwd.struct_passwd | None = None
    folder: Path | None = None
    environment: Mapping[str, str] | None = None
    input: str = ""
    log: Path | None = None

    def start(self, private: Iterable[int]) -> "subprocess.Popen[bytes]":
        identity: dict[str, Any] = {}
        if self.account:
            identity = {"user": self.account.pw_uid, "group": self.account.pw_gid, "extra_groups": []}
        reader, writer = os.pipe()
        os.write(writer, self.input.encode())
        os.close(writer)
        with ExitStack() as files:
            files.callback(os.close, reader)
            if self.log:
                self.log.parent.mkdir(mode=0o700, exist_ok=True)
            output = files.enter_context(self.log.open("ab")) if self.log else None
            return subprocess.Popen(
                self.arguments,
                stdin=reader,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=self.environment,
                start_new_session=True,
                preexec_fn=lambda: _end_with_parent(self.stop_signal),
                **identity,
            )


@dataclass(frozen=True)
class Fork:
    """Shares the code that the parent has imported, so it starts at once and costs little memory."""

    name: str
    function: Callable[[], None]
    stop_signal: int = signal.SIGTERM
    has_pulse: bool = False
    """It calls `pulse.beat` every few seconds, and is stuck if it does not."""
    log = None

    def start(self, private: Iterable[int]) -> Process:
        sys.stdout.flush()
        pulse = Pulse() if self.has_pulse else None
        if not (pid := os.fork()):
            if pulse:
                pulse.adopt()
            self._run(private)
        return Process(pid, pulse)

    def _run(self, private: Iterable[int]) -> NoReturn:
        status = 1
        try:
            os.setsid()
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            _end_with_parent(self.stop_signal)
            for descriptor in private:
                os.close(descriptor)
            multiprocessing.current_process().name = self.name
            setproctitle(f"agentdesk {self.name}")
            self.function()
            status = 0
        except SystemExit as request:
            status = int(bool(request.code))
        except Exception as error:
            print(traceback.format_exc() if "--traceback" in sys.argv else explain(error), file=sys.stderr)
        finally:
            try:
                sys.stdout.flush()
            finally:
                os._exit(status)  # Never unwind into the parent's code.


Child = Program | Fork
