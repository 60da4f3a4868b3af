"""What applying a workspace changed, or would change."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from agentdesk.workspace.differences import Difference

Entry = dict[str, Any]


@dataclass(frozen=True)
class Change:
    noun: str
    name: str
    before: Entry | None
    after: Entry
    differences: Sequence[Difference] = ()
    consequences: Sequence[str] = ()
    """Sentences on what else it did."""
    is_removal: bool = False

    def __str__(self) -> str:
        if self.before is None:
            return f"+ {self.noun} {self.name}"
        lines = (indent(str(each), "    ") for each in (*self.differences, *self.consequences))
        return "\n".join([f"{'-' if self.is_removal else '~'} {self.noun} {self.name}", *lines])


@dataclass(frozen=True)
class Report:
    changes: list[Change]
    warnings: list[str]
    is_applied: bool

    @property
    def summary(self) -> str:
        if not self.changes:
            return "Nothing to change."
        created = sum(change.before is None for change in self.changes)
        removed = sum(change.is_removal for change in self.changes)
        counts = {"create": created, "update": len(self.changes) - created - removed}
        counts |= {"remove": removed} if removed else {}
        if self.is_applied:
            return ", ".join(f"{count} {verb}d" for verb, count in counts.items()) + "."
        return ", ".join(f"{count} to {verb}" for verb, count in counts.items()) + ". Nothing was changed."

    def __str__(self) -> str:
        return "\n".join([*map(str, self.changes), self.summary])


def same(one: Any, other: Any) -> bool:
    """Order counts, since state is read and forms are drawn in the order of their keys."""
    return json.dumps(one) == json.dumps(other)
