"""Starts child processes, restarts those that die or get stuck, and leaves none behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agentdesk import home
from agentdesk.core.errors import Unavailable
from agentdesk.stack import pulse, watchdog
from agentdesk.stack.children import Child, Fork, Process

GRACE_SECONDS = 6
STEADY_SECONDS = 3
LONGEST_PAUSE_SECONDS = 5
_ROUND_SECONDS = 0.1


class Stopped(Exception):
    """A signal asked the supervisor to stop."""


class ChildFailed(Unavailable):
    def __init__(self, child: Child, status: int) -> None:
        said = child.log.read_text(errors="replace").strip().splitlines()[-4:] if child.log else []
        super().__init__("\n  ".join([f"{child.name} {_ending(status)}.", *said]))
        # A fork of ours says why it failed.
        self.is_explained = isinstance(child, Fork) and status == 1


@dataclass
class _Slot:
    child: Child
    process: "Process | subprocess.Popen[bytes] | None" = None
    started_at: float = 0
    restart_at: float = 0
    pause: float = 0


class Supervisor:
    """Single-threaded, so that it can fork. Children are stopped tier by tier, the highest first."""

    def __init__(self, folder: Path, *, lock: int | None = None) -> None:
        self._folder = folder
        self._tiers: dict[int, list[_Slot]] = {}
        self._stopping = False
        # The watchdog shares the home's lock, so the next `up` cannot start before it has cleaned up.
        held = [] if lock is None else [lock]
        reader, self._pipe = os.pipe()
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", watchdog.__file__, folder / home.SERVICES, folder / home.PIDS],
            stdin=reader,
            pass_fds=held,
            start_new_session=True,
        )
        os.close(reader)
        self._private = [self._pipe, *held]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for tier in sorted(self._tiers, reverse=True):
            self._stop(self._tiers[tier])
        os.close(self._pipe)
        self._watchdog.wait()

    def stop_on_signals(self) -> None:
        def note(*_: object) -> None:
            self._stopping = True

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
                signal.signal(number, note)

    def start(self, child: Child, *, tier: int = 0) -> None:
        slot = _Slot(child)
        self._tiers.setdefault(tier, []).append(slot)
        self._launch(slot)

    def run(self, child: Child) -> None:
        """Run a child to its end, which must be a success."""
        slot = _Slot(child)
        self._launch(slot)
        try:
            while (status := self._reap(slot)) is None:
                self._pause(0.01)
        finally:
            self._stop([slot])
        if status:
            raise ChildFailed(child, status)

    def wait_until(self, ready: Callable[[], bool], what: str, *, seconds: float = 180) -> None:
        """Wait during start-up, when a child that dies is a failure and not something to restart."""
        deadline = time.monotonic() + seconds
        while not ready():
            for slot in self._slots():
                if (status := self._reap(slot)) is not None:
                    raise ChildFailed(slot.child, status)
            if time.monotonic() > deadline:
                raise Unavailable(f"{what} was not ready after {seconds:.0f} seconds.")
            self._pause(0.03)

    def keep_alive(self, report: Callable[[str], None]) -> None:
        """Restart whatever dies or gets stuck, until a signal raises `Stopped`."""
        while True:
            self._pause(_ROUND_SECONDS)
            now = time.monotonic()
            for slot in self._slots():
                self._kill_if_stuck(slot, report)
                if (status := self._reap(slot)) is not None:
                    steady = now - slot.started_at > STEADY_SECONDS
                    slot.pause = 0 if steady else min(slot.pause * 2 or 0.1, LONGEST_PAUSE_SECONDS)
                    slot.restart_at = now + slot.pause
                    report(f"{slot.child.name} {_ending(status)}; starting it again.")
                if slot.process is None and now >= slot.restart_at:
                    self._launch(slot)

    def _kill_if_stuck(self, slot: _Slot, report: Callable[[str], None]) -> None:
        """Silence is counted in rounds and not by the clock, so a machine that was suspended loses no child."""
        process = slot.process
        if isinstance(process, Process) and process.pulse and process.pulse.has_stopped(_ROUND_SECONDS):
            report(f"{slot.child.name} has done nothing for {pulse.SILENCE_SECONDS} seconds; ending it.")
            process.pulse = None
            os.kill(process.pid, signal.SIGKILL)

    def _slots(self) -> list[_Slot]:
        return [slot for slots in self._tiers.values() for slot in slots]

    def _pause(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._stopping:
            raise Stopped

    def _launch(self, slot: _Slot) -> None:
        slot.process = slot.child.start(self._private)
        slot.started_at = time.monotonic()
        self._tell_watchdog(slot.process.pid, slot.child.stop_signal)
        pids = {each.child.name: each.process.pid for each in self._slots() if each.process}
        home.write_private(self._folder / home.PIDS, {"supervisor": os.getpid(), **pids})

    def _reap(self, slot: _Slot) -> int | None:
        if slot.process is None or (status := slot.process.poll()) is None:
            return None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(slot.process.pid, signal.SIGKILL)  # Whatever it had started.
        self._tell_watchdog(slot.process.pid, 0)
        slot.process = None
        return status

    def _stop(self, slots: Sequence[_Slot]) -> None:
        for slot in slots:
            if slot.process:
                os.kill(slot.process.pid, slot.child.stop_signal)
        deadline = time.monotonic() + GRACE_SECONDS
        while any(slot.process for slot in slots):
            time.sleep(0.02)
            for slot in slots:
                self._reap(slot)
                if slot.process and time.monotonic() > deadline:
                    os.kill(slot.process.pid, signal.SIGKILL)

    def _tell_watchdog(self, pid: int, stop_signal: int) -> None:
        with suppress(BrokenPipeError):
            os.write(self._pipe, f"{pid} {stop_signal:d}\n".encode())


def _ending(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
