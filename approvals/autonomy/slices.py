"""The parts of a tool's use that could be promoted on their own."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from approvals.autonomy.history import Trial
from approvals.text import wording
from connectors.arguments import secret_names
from connectors.models import Tool

MOST = 60
_GROUPS = 10
# A fixed ladder, so that no threshold is ever fitted to where the errors happened to fall.
_THRESHOLDS = [step * 10**power for power in range(13) for step in (1, 2, 5)]


@dataclass(frozen=True)
class Slice:
    words: str
    condition: str
    """CEL that is true of exactly the calls that `holds` accepts. Empty for all calls."""
    holds: Callable[[Trial], bool]


def slices_of(tool: Tool, trials: Sequence[Trial]) -> list[Slice]:
    found = [Slice("All calls", "", lambda trial: True)]
    for name in tool.parameters.get("properties", {}):
        schema = wording.field_schema(tool.parameters, name)
        if name in secret_names(tool) or not re.fullmatch(r"[A-Za-z_]\w*", name):
            continue
        guard = "" if name in tool.parameters.get("required", []) else f"has(args.{name}) && "
        if "enum" in schema:
            found += _values(name, schema, guard)
        elif schema.get("type") in ("integer", "number") and not re.search(r"(^|_)(id|number|index)$", name):
            found += _thresholds(name, schema, guard, trials)
    groups = Counter(group for trial in trials for group in trial.groups)
    return [*found, *(_group(name) for name, _ in groups.most_common(_GROUPS))][:MOST]


def _values(name: str, schema: Mapping[str, Any], guard: str) -> Iterator[Slice]:
    def equal_to(value: Any) -> Slice:
        words = f"{wording.label(name, schema)} is {wording.show(name, value, schema)}"
        condition = f"{guard}args.{name} == {json.dumps(value, ensure_ascii=False)}"
        return Slice(words, condition, lambda trial: trial.arguments.get(name) == value)

    return (equal_to(value) for value in schema["enum"] if isinstance(value, str | int))


def _thresholds(name: str, schema: Mapping[str, Any], guard: str, trials: Sequence[Trial]) -> Iterator[Slice]:
    def value_of(trial: Trial) -> float | None:
        value = trial.arguments.get(name)
        return value if isinstance(value, int | float) and value >= 0 else None

    # Without a lower edge, "up to 50" would let a large negative amount through.
    floor = "" if schema.get("minimum", schema.get("exclusiveMinimum", -1)) >= 0 else f"args.{name} >= 0 && "

    def up_to(limit: int) -> Slice:
        words = f"{wording.label(name, schema)} up to {wording.show(name, limit, schema)}"
        condition = f"{guard}{floor}args.{name} <= {limit}"
        return Slice(words, condition, lambda trial: (value := value_of(trial)) is not None and value <= limit)

    values = [value for trial in trials if (value := value_of(trial)) is not None]
    return (up_to(limit) for limit in _THRESHOLDS if values and min(values) <= limit < max(values) * 2.5)


def _group(name: str) -> Slice:
    condition = f"{json.dumps(name, ensure_ascii=False)} in user.groups"
    return Slice(f"Requested by {name}", condition, lambda trial: name in trial.groups)
