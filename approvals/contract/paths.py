"""Dotted paths into records, and comparing what they lead to."""

import math
import re
from collections.abc import Iterator
from typing import Any

PATH = re.compile(r"[^\W\d][\w-]*(?:\.[\w-]+)*")


def follow(value: Any, path: str) -> Any:
    """The value at `address.zip` or `items.0`. A name applied to a list applies to each of its elements."""
    if not path:
        return value
    step, _, rest = path.partition(".")
    if isinstance(value, dict):
        return follow(value[step], rest) if step in value else None
    if isinstance(value, list):
        if not step.isdecimal():
            return [follow(item, path) for item in value]
        return follow(value[int(step)], rest) if int(step) < len(value) else None
    return None


def put(value: Any, path: str, new: Any) -> Any:
    """A copy with `new` at the path."""
    if not path:
        return new
    step, _, rest = path.partition(".")
    if isinstance(value, list) and step.isdecimal():
        return [put(item, rest, new) if index == int(step) else item for index, item in enumerate(value)]
    fields = value if isinstance(value, dict) else {}
    return {**fields, step: put(fields.get(step), rest, new)}


def without(value: Any, path: str) -> Any:
    """A copy with the path removed, from every element of any list on the way. `*` is every key."""
    if isinstance(value, list):
        return [without(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    step, _, rest = path.partition(".")
    if not rest:
        return {name: item for name, item in value.items() if step not in (name, "*")}
    return {name: without(item, rest) if step in (name, "*") else item for name, item in value.items()}


def differences(before: Any, after: Any, path: str = "") -> Iterator[dict[str, Any]]:
    """Where two values differ. Numbers that differ only by the noise of decimal arithmetic are the same."""
    if isinstance(before, dict) and isinstance(after, dict):
        for name in {**before, **after}:
            yield from differences(before.get(name), after.get(name), f"{path}.{name}" if path else name)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from differences(old, new, f"{path}.{index}")
    elif not _is_same(before, after):
        yield {"path": path, "before": before, "after": after}


def _is_same(before: Any, after: Any) -> bool:
    kinds = {type(before), type(after)}
    if float in kinds and kinds <= {int, float}:
        return math.isclose(before, after, rel_tol=1e-15, abs_tol=1e-9)
    return (len(kinds) == 1 or isinstance(before, str)) and bool(before == after)
