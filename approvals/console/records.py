"""A live record as rows that people can read, with what has changed marked."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agentdesk.core import money
from approvals.contract import paths
from approvals.text import wording

MOST_ROWS = 60


@dataclass(frozen=True)
class Field:
    label: str
    text: str
    was: str = ""
    """The earlier value, if it has changed."""


def fields_of(now: Any, then: Any, currency: str = "") -> list[Field]:
    new, old = dict(_leaves(now)), dict(_leaves(then))

    def show(path: str, record: Any, leaves: Mapping[str, Any]) -> str:
        from_zero = re.sub(r"(?<![^.])[1-9]\d*(?![^.])", lambda place: str(int(place[0]) - 1), path)
        return wording.show(path, leaves.get(path), currency=money.stated_at(record, from_zero) or currency)

    return [
        Field(
            wording.label(path) or "Value",
            show(path, now, new),
            show(path, then, old) if any(paths.differences(old.get(path), new.get(path))) else "",
        )
        for path in {**new, **old}
        if path in new or old[path] not in (None, [], {})
    ]


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = {str(place): item for place, item in enumerate(value, 1)}
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}" if path else name)
    else:
        yield path, value
