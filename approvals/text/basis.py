"""What a piece of text was made from. Whatever is derived from it carries the same, so that rights can follow it."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

from agentdesk.core.values import canonical
from connectors.names import name_today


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

    def today(self, written_at: datetime) -> "Basis":
        """For one in the audit record, whose tools may have been renamed since."""
        reads = (with_tool(key, lambda name: name_today("tool", name, written_at)) for key in self.reads)
        return replace(self, reads=frozenset(reads))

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


def with_tool(key: str, renamed: Callable[[str], str]) -> str:
    tool_name, arguments, channel = read_of(key)
    return key if renamed(tool_name) == tool_name else read_key(renamed(tool_name), arguments, channel)
