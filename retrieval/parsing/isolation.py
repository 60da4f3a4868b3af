"""Parsing in a child process, so that no file can take more than its share of time and memory."""

import json
import os
import resource
import subprocess
import sys
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from retrieval.parsing.blocks import Block, Parsed, Unreadable
from retrieval.parsing.formats import parse_here

_FIELDS = ("title", "warnings", "effective_on", "expires_on")
_CHILD = "from retrieval.parsing.isolation import serve; serve()"


def parse_apart(name: str, content: bytes, *, seconds: float, megabytes: int) -> Parsed:
    # The child needs none of the server's secrets. Numeric libraries would reserve memory for every core.
    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    environment = {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    environment |= {key: os.environ[key] for key in ("LD_LIBRARY_PATH", "PYTHONHOME") if key in os.environ}
    command = [sys.executable, "-P", "-c", _CHILD, name, str(int(seconds) + 1), str(megabytes)]
    try:
        child = subprocess.run(command, input=content, capture_output=True, timeout=seconds, env=environment)
    except subprocess.TimeoutExpired:
        raise Unreadable(f"Reading it took more than {seconds:g} seconds. Split it into smaller files.") from None
    if child.returncode:
        raise Unreadable(f"Reading it needed more than {megabytes} MB of memory, or crashed the parser.")
    reply = json.loads(child.stdout)
    if "problem" in reply:
        raise Unreadable(reply["problem"])
    blocks = [Block(text, tuple(headings), *rest) for text, headings, *rest in reply["blocks"]]
    return Parsed(blocks=blocks, **{field: reply[field] for field in _FIELDS})


def serve() -> None:
    name, seconds, megabytes = sys.argv[1:]
    # The limit on processor time also ends a child whose parent was killed. macOS refuses the one on memory.
    for kind, limit in ((resource.RLIMIT_CPU, int(seconds)), (resource.RLIMIT_AS, int(megabytes) * 2**20)):
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))
    output, sys.stdout = sys.stdout, sys.stderr  # Libraries print.
    try:
        parsed = parse_here(name, sys.stdin.buffer.read())
        reply = {"blocks": list(map(astuple, parsed.blocks))} | {field: getattr(parsed, field) for field in _FIELDS}
        json.dump(reply, output)
    except Unreadable as problem:
        json.dump({"problem": str(problem)}, output)
    output.flush()
