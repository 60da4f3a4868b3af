"""What a piece of text was made from. Whatever is derived from it carries the same, so that rights can follow it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from agentdesk.core.values import canonical


@dataclass(frozen=True)
class Basis:
    """It holds references only. `approvals.display.clearance` says who may still have what rests on them."""

    passages: frozenset[int] = frozenset()
    reads: frozenset[str] = frozenset()
    """Live reads that left no action, each as `read_key` writes it."""
    results: frozenset[str] = frozenset()
    """The ids of actions whose reply was used."""
    states: frozenset[str] = frozenset()
    """The ids of actions whose live state was used."""

    @classmethod
    def of(cls, stored: Mapping[str, Iterable[Any]] | None) -> "Basis":
        return cls(**{name: frozenset(values) for name, values in (stored or {}).items()})

    @classmethod
    def joined(cls, bases: Iterable["Basis"]) -> "Basis":
        every = list(bases)
        return cls(*(frozenset().union(*(getattr(each, part.name) for each in every)) for part in fields(cls)))

    def stored(self) -> dict[str, list[Any]]:
        return {name: sorted(values) for name, values in vars(self).items() if values}

    def covers(self, other: "Basis") -> bool:
        return all(values <= getattr(self, name) for name, values in vars(other).items())

    def __or__(self, other: "Basis") -> "Basis":
        return Basis.joined([self, other])

    def __bool__(self) -> bool:
        return any(vars(self).values())


def read_key(tool_name: str, arguments: Mapping[str, Any] | None, channel: str) -> str:
    """`arguments` is None where they were not kept."""
    return canonical([tool_name, arguments, str(channel)])


def read_of(key: str) -> tuple[str, dict[str, Any] | None, str]:
    tool_name, arguments, channel = json.loads(key)
    return tool_name, arguments, channel
