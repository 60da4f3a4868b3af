"""An event's payload as a flat list of fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agentdesk.core import money
from approvals.text import wording

MOST_FIELDS = 60


@dataclass(frozen=True)
class Field:
    label: str
    text: str


def fields_of(values: dict[str, Any], currency: str) -> list[Field]:
    """Those that are filled in."""

    def show(path: str, value: Any) -> str:
        from_zero = re.sub(r"(?<![^.])[1-9]\d*(?![^.])", lambda place: str(int(place[0]) - 1), path)
        return wording.show(path, value, currency=money.stated_at(values, from_zero) or currency)

    filled = [(path, value) for path, value in _leaves(values) if value not in (None, "", [], {})]
    return [Field(wording.label(path), show(path, value)) for path, value in filled[:MOST_FIELDS]]


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = {str(place): item for place, item in enumerate(value, 1)}
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}" if path else name)
    else:
        yield path, value
