"""Numbers with more digits than a double or one of CEL's 64-bit integers holds."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from typing import Any

_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
_JSON_TEXT = re.compile(r'"((?:[^"\\]|\\.)*)"')
_BOX = "$digits"


class Digits(str):
    """A JSON decimal that a float would change. It is kept as its digits, and is stored and shown as text."""

    __slots__ = ()


def number(written: str | Decimal) -> float | int | Digits:
    """A decimal as the plainest value that loses none of it. It serves as `parse_float`."""
    near = float(written)
    if (isinstance(written, str) and len(written) < 16) or not 1e-300 < abs(near) < 1e300:
        return near
    whole = Decimal(written)
    if whole == whole.to_integral_value():
        return near if abs(near) < 2**53 else int(whole)
    # Many programs print a double with 17 digits, so that 19.99 arrives as 19.989999999999998.
    is_printed_double = abs(near) < 1e9 and whole == Decimal(f"{near:.17g}")
    return near if is_printed_double or whole == Decimal(repr(near)) else Digits(f"{whole:f}")


def within(value: Any) -> dict[str, int | str]:
    """The long numbers in a value, by their digits. Text counts too, since long decimals are stored as text."""
    found: dict[str, int | str] = {}
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            if len(item) > 16 and _DECIMAL.fullmatch(item) and isinstance(number(item), Digits):
                found[str(item)] = item
        elif isinstance(item, int):
            if not -(2**63) <= item < 2**64:
                found[str(item)] = item
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item
    return found


def decimals_in(value: Any) -> list[str]:
    """Those that are numbers, and were never text."""
    return sorted(digits for digits, item in within(value).items() if isinstance(item, Digits))


def dumps(value: Any, numbers: Collection[str]) -> str:
    """JSON with sorted keys, in which these long decimals are numbers again."""
    text = json.dumps(value, sort_keys=True)
    return _JSON_TEXT.sub(lambda found: found[1] if found[1] in numbers else found[0], text) if numbers else text


def boxed(value: Any, long: Mapping[str, int | str]) -> Any:
    """With each long number in a box, which CEL can copy and test for equality but not calculate with."""
    return _replaced(value, long, lambda digits: {_BOX: digits})


def unboxed(value: Any, long: Mapping[str, int | str]) -> Any:
    if isinstance(value, dict):
        if len(value) == 1 and isinstance(digits := value.get(_BOX), str) and digits in long:
            return long[digits]
        return {key: unboxed(item, long) for key, item in value.items()}
    return [unboxed(item, long) for item in value] if isinstance(value, list) else value


def approximated(value: Any, long: Mapping[str, int | str]) -> Any:
    """With floats that are in the same order as the long numbers. Two that a float cannot tell apart stay boxed."""
    near = {digits: _near(Decimal(digits)) for digits in long}
    count = Counter(near.values())
    return _replaced(value, long, lambda digits: near[digits] if count[near[digits]] == 1 else {_BOX: digits})


def _near(whole: Decimal) -> float:
    """A balance of 9.99999999999999999999 must stay under 10."""
    near = float(whole)
    short = Decimal(f"{near:.15g}")
    if float(short) != near or short == whole:
        return near
    return math.nextafter(near, math.inf if whole > short else -math.inf)


def _replaced(value: Any, long: Mapping[str, int | str], stand_in: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, long, stand_in) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, long, stand_in) for item in value]
    is_long = isinstance(value, str | int) and str(value) in long
    return stand_in(str(value)) if is_long and (isinstance(value, int) or "." in value) else value
