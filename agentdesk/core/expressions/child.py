"""The program that `pool` starts. It answers one request at a time, within limits that kill it."""

import os
import pickle
import re
import resource
import signal
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import cel

from agentdesk.core import expressions
from agentdesk.core.expressions import cost, pool

# Far less than any thread of the parent has, so that what parses here cannot overflow the stack there.
_STACK_BYTES = 2 * 2**20
_RETIRING_KILOBYTES = 150_000 * (1024 if sys.platform == "darwin" else 1)

_kept: defaultdict[int, list[Any]] = defaultdict(list)


def serve() -> None:
    for kind, limit in ((resource.RLIMIT_AS, pool.MEGABYTES * 2**20), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError, OSError):  # macOS refuses the one on memory.
            resource.setrlimit(kind, (limit, limit))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    expressions.FUNCTIONS.update(_begin=_begin, _keep=_keep, _kept=lambda _, loop: _kept.pop(loop, []))
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=_answer_all).start()


def _answer_all() -> None:
    try:
        while True:
            source, variables = pickle.load(sys.stdin.buffer)
            signal.setitimer(signal.ITIMER_PROF, pool.SECONDS)
            sys.stdout.buffer.write(_answer(source, variables))
            sys.stdout.buffer.flush()
            signal.setitimer(signal.ITIMER_PROF, 0)
    finally:
        os._exit(0)  # The parent has gone.


def _answer(source: str, variables: dict[str, Any] | None) -> bytes:
    """A cause of failure or "", the value, and whether this process is still small enough to be worth keeping."""
    try:
        if variables is None:
            value = _complaint(source)
        else:
            value = expressions.Scope(variables).execute(cel.compile(_in_linear_time(source)))
        reply = pickle.dumps(("", value, _is_small()))
        return reply if len(reply) <= pool.RESULT_BYTES else _failure(pool.TOO_LARGE)
    except RecursionError:
        return _failure(pool.TOO_DEEP)
    except Exception as error:
        if isinstance(error, MemoryError) or "MemoryError" in str(error):
            return _failure(pool.OUT_OF_MEMORY)
        return pickle.dumps((expressions.cause_of(error, source), None, _is_small()))


def _is_small() -> bool:
    # On Linux, `ru_maxrss` starts at the size of the parent, so a large server would retire every child at once.
    with suppress(OSError):
        if peak := re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes()):
            return int(peak[1]) < _RETIRING_KILOBYTES
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < _RETIRING_KILOBYTES


def _failure(cause: str) -> bytes:
    return pickle.dumps((cause, None, False))


def _complaint(source: str) -> str:
    try:
        cel.compile(source).references()
    except ValueError as error:
        return expressions.syntax_cause(error)
    return ""


def _in_linear_time(source: str) -> str:
    """The library copies all that `filter` or `map` has kept for each new item: a minute, for 10,000 rows.

    So each outermost one becomes an `all` that hands its items to a list here.
    """
    words = [token.text for token in cost.tokens(source)]
    written, place = [], 0
    while place < len(words):
        if words[place] in cost.MACROS and words[place - 1 : place + 2 : 2] == [".", "("]:
            arguments, end = _arguments(words, place + 2)
            written.append(_loop(words[place], arguments, place))
            place = end
        else:
            written.append(words[place])
        place += 1
    return f"_begin() ? ({_joined(written)}) : null"


def _loop(macro: str, arguments: list[str], number: int) -> str:
    match macro, arguments:
        case "filter", [item, condition]:
            value = item
        case "map", [item, value]:
            condition = "true"
        case "map", [item, condition, value]:
            pass
        case _:
            return f"{macro}({','.join(arguments)})"
    return f"all({item}, ({condition}) ? _keep({number}, {value}) : true)._kept({number})"


def _arguments(words: list[str], start: int) -> tuple[list[str], int]:
    """Those of the call that opens before `start`, and where it closes."""
    arguments: list[list[str]] = [[]]
    depth, place = 0, start
    while depth or words[place] != ")":
        word = words[place]
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if word == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(word)
        place += 1
    return list(map(_joined, arguments)), place


def _joined(words: list[str]) -> str:
    return "".join(f" {word} " if word == "in" else word for word in words)


def _begin() -> bool:
    _kept.clear()  # An expression may be tried again, with other types.
    return True


def _keep(loop: int, item: Any) -> bool:
    _kept[loop].append(item)
    return True
