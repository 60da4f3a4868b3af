"""Parsing in a child process, so that no file can take more than its share of time and memory."""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from retrieval.parsing import progress
from retrieval.parsing.blocks import Block, Parsed, Unreadable
from retrieval.parsing.formats import parse_here

_FIELDS = [field.name for field in fields(Parsed) if field.name != "blocks" and not field.name.startswith("_")]
_CHILD = "from retrieval.parsing.isolation import serve; serve()"
_SECONDS_TO_FINISH = 30


def parse_apart(
    name: str, content: bytes, *, seconds: float, megabytes: int, tell: Callable[[str], None] | None
) -> Parsed:
    # The child needs none of the server's secrets. Numeric libraries would reserve memory for every core.
    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    environment = {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    environment |= {key: os.environ[key] for key in ("LD_LIBRARY_PATH", "PYTHONHOME") if key in os.environ}
    command = [sys.executable, "-P", "-c", _CHILD, name, str(seconds), str(megabytes)]
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        child = subprocess.Popen(
            command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
    with child:
        try:
            reply = _reply_of(child, tell)
        finally:
            child.kill()
    if child.returncode == -signal.SIGALRM and not reply:
        raise Unreadable(f"Reading it took more than {seconds:g} seconds. Split it into smaller files.")
    if not reply:
        raise Unreadable(f"Reading it needed more than {megabytes} MB of memory, or crashed the parser.")
    if "problem" in reply:
        raise Unreadable(reply["problem"])
    blocks = [Block(text, tuple(headings), *rest) for text, headings, *rest in reply["blocks"]]
    return Parsed(blocks=blocks, **{field: reply[field] for field in _FIELDS})


def _reply_of(child: "subprocess.Popen[bytes]", tell: Callable[[str], None] | None) -> dict[str, Any]:
    """The child writes a line of JSON for each step, and then one with the result."""
    for line in child.stdout or ():
        if not line.endswith(b"\n"):
            break
        if isinstance(message := json.loads(line), dict):
            return message
        if tell:
            tell(message)
    child.wait()
    return {}


def serve() -> None:
    name, seconds, megabytes = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
    # Nothing handles the alarm, so it ends the child inside any library, and also after the parent was killed.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    progress.deadline.set(time.monotonic() + max(seconds / 2, seconds - _SECONDS_TO_FINISH))
    with suppress(ValueError, OSError):  # macOS refuses it.
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20, megabytes * 2**20))
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Libraries print.

    def send(message: object) -> None:
        print(json.dumps(message), file=output, flush=True)

    progress.listener.set(send)
    try:
        parsed = parse_here(name, sys.stdin.buffer.read())
        parsed.is_cut_short = progress.was_late.get()
        send({"blocks": list(map(astuple, parsed.blocks))} | {field: getattr(parsed, field) for field in _FIELDS})
    except Unreadable as problem:
        send({"problem": str(problem)})
