"""Binary arithmetic makes 19.99 - 5.01 into 14.979999999999999. This gives the decimal that was meant."""

import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

FUNCTION = "_without_noise"

_STRING = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")
_ARITHMETIC = re.compile(r"[\w)\]]\s*[-+*/]|\bsum\s*\(")
_TO_TEXT = re.compile(r"(?<![\w.])string\s*\(")
_MOST_PLACES = 30
_ERROR = 2.0**-49
"""The share of the largest operand by which a handful of operations can be out."""


def in_text(source: str, variables: Mapping[str, Any]) -> str:
    """The expression with the noise taken out of each number before `string()` makes it text."""
    for start, end in _texts(source):
        largest, places = _measure(source, _operands(source, variables))
        source = f"{source[:start]}{FUNCTION}({source[start:end]}, {largest!r}, {places}){source[end:]}"
    return source


def removed(value: Any, source: str, variables: Mapping[str, Any]) -> Any:
    """The expression's value without noise. A number that it only copies keeps every digit."""
    if not isinstance(value, float | list | dict) or not _calculates(source):
        return value
    operands = _operands(source, variables)
    largest, places = _measure(source, operands)

    def walk(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: walk(inner) for key, inner in item.items()}
        if isinstance(item, list):
            return [walk(inner) for inner in item]
        return shortest(item, largest, places) if isinstance(item, float) and item not in operands else item

    return walk(value)


def shortest(value: Any, largest: float, places: int) -> Any:
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    error = max(abs(value), largest) * _ERROR
    if error * 4 < 10.0**-places and abs(round(value, places) - value) <= error:
        return round(value, places) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
    error = min(error, abs(value) * 1e-9)
    for more in range(_MOST_PLACES):  # A third has no end, and stays as it is.
        if error * 1000 < 10.0**-more and abs(round(value, more) - value) <= error:
            return round(value, more)
    return value


def _measure(source: str, operands: set[float]) -> tuple[float, int]:
    """The largest operand, and the most decimals that the true result can have."""
    bare, decimals = _bare(source), (-int(Decimal(repr(each)).as_tuple().exponent) for each in operands)
    places = _MOST_PLACES if "/" in bare else max([0, *decimals]) * (1 + bare.count("*"))
    return max(map(abs, operands), default=0.0), min(places, _MOST_PLACES)


def _operands(source: str, variables: Mapping[str, Any]) -> set[float]:
    """The decimals that the expression could use: its own, and the data's under the names that it mentions."""
    words = set(re.findall(r"\w+", source))

    def walk(item: Any, is_named: bool) -> Iterator[float]:
        if isinstance(item, float):
            yield item
        elif isinstance(item, list):
            for inner in item:
                yield from walk(inner, is_named)
        elif isinstance(item, Mapping):
            for key in (is_named and words & item.keys()) or item.keys():
                yield from walk(item[key], key in words)

    written = map(float, re.findall(r"\d+\.\d+", _bare(source)))
    used = [variables[name] for name in words & variables.keys()]
    return {each for each in (*written, *walk(used, True)) if math.isfinite(each)}


@lru_cache(maxsize=4096)
def _calculates(source: str) -> bool:
    return bool(_ARITHMETIC.search(_bare(source)))


@lru_cache(maxsize=4096)
def _texts(source: str) -> tuple[tuple[int, int], ...]:
    """The spans of the calculations that are given to `string()`, from last to first, and none inside another."""
    bare, spans, end = _bare(source), [], 0
    for found in _TO_TEXT.finditer(bare):
        if found.start() < end:
            continue
        depth = 1
        for end in range(found.end(), len(bare)):
            if not (depth := depth + (bare[end] == "(") - (bare[end] == ")")):
                break
        if _ARITHMETIC.search(bare, found.end(), end):
            spans.append((found.end(), end))
    return tuple(reversed(spans))


def _bare(source: str) -> str:
    return _STRING.sub(lambda text: " " * len(text[0]), source)
