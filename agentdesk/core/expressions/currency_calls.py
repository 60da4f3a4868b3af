"""Giving an expression's `cents(x)`, `money(x)` and `money_cents(x)` the currency that x is in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from agentdesk.core import money

DECLARED = "$currencies"
"""The variable that holds the currency of each path that has a fixed one. It is stored and replayed with the rest."""
SENT = "$sent"
"""The variable that holds what the request itself gives as a currency. See `money.of_call`."""

_STRING = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")
_CALL = re.compile(
    r"(?<![\w.])(?:([\w.]*)(\.))?(cents|money|money_cents)\s*\(|(?<=[)\]])(\.)(cents|money|money_cents)\("
)
_KEY = re.compile(r"""(?<=[\w\]])\[\s*['"]?(\w+)['"]?\s*\]""")
_PATH = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?:\.\w++(?!\s*\())*+(?!\s*\()")
_GIVEN = ("args.", "inputs.")


class Unsure(ValueError):
    """Its message is the cause, and never quotes the data."""


@dataclass(frozen=True)
class _Call:
    function: str
    end: int
    """Where its closing bracket is."""
    is_method: bool
    operand: str
    paths: tuple[str, ...]


def needs_currency(source: str) -> bool:
    return bool(_calls(source))


def with_currencies(source: str, variables: Mapping[str, Any]) -> str:
    for call in _calls(source):
        if currency := _currency(call, source, variables):
            comma = "" if call.is_method else ", "
            source = f"{source[: call.end]}{comma}{currency!r}{source[call.end :]}"
        if call.function == "cents" and call.paths == (call.operand,) and call.operand.startswith(_GIVEN):
            # A computed amount may be rounded. One that a person saw may not.
            given: Any = variables
            for key in call.operand.split("."):
                given = given.get(key) if isinstance(given, Mapping) else None
            unit = money.Unit(currency or money.DEFAULT, is_minor=True)
            if (amount := money.exact(given)) is not None and (objection := unit.objection(amount)):
                raise Unsure(f"`{call.operand}` {objection.removesuffix('.')}")
    return source


def _currency(call: _Call, source: str, variables: Mapping[str, Any]) -> str:
    fixed, given = variables.get(DECLARED, {}), variables.get("args", variables.get("inputs"))

    def at(path: str) -> str:
        return fixed.get(re.sub(r"\.\d+\b", "", path)) or money.stated_at(variables, path)

    if not call.paths and not call.is_method and not _paths(source):
        return ""  # On its own, cents(19.99) is 1999 everywhere.
    # Both sides of a comparison must count in one unit, so an amount that states no currency takes the call's.
    found = (
        {at(path) for path in call.paths if path.startswith(_GIVEN)} - {""}
        or {at(path) for path in call.paths} - {""}
        or money.of_call(fixed.values(), given, variables.get("state"), variables.get(SENT, ()))
        or {at(path) for path in _paths(source)} - {""}  # A playbook has no call, but its steps' results are records.
    )
    if len({money.places(each) for each in found} if call.function == "cents" else found) > 1:
        raise Unsure(
            f"there are several currencies here, so give {call.function}() one, as in {call.function}(x, 'EUR')"
        )
    return min(found, default="")


@lru_cache(maxsize=4096)
def _calls(source: str) -> tuple[_Call, ...]:
    """Those that name no currency, from last to first, so that adding to one moves none of the others."""
    bare = _STRING.sub(lambda text: " " * len(text[0]), source)
    calls = []
    for found in _CALL.finditer(bare):
        depth, is_method = 1, bool(found[2] or found[4])
        for end in range(found.end(), len(bare)):
            depth += (bare[end] in "([{") - (bare[end] in ")]}")
            if depth == 0 or (depth == 1 and bare[end] == ","):
                break
        inside = source[found.end() : end] if depth == 0 else ""
        if depth == 0 and is_method != bool(inside.strip()):
            operand = _KEY.sub(r".\1", (found[1] or "") if is_method else inside).strip()
            calls.append(_Call(found[3] or found[5], end, is_method, operand, _paths(operand)))
    return tuple(sorted(calls, key=lambda call: -call.end))


def _paths(source: str) -> tuple[str, ...]:
    return tuple(_PATH.findall(_STRING.sub("''", source)))
