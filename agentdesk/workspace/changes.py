"""What applying a workspace changed, or would change."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agentdesk.workspace.writing import brief

Entry = dict[str, Any]


@dataclass(frozen=True)
class Difference:
    key: str
    before: str
    after: str


@dataclass(frozen=True)
class Change:
    noun: str
    name: str
    before: Entry | None
    after: Entry
    secret_changed: bool = False
    consequences: Sequence[str] = ()
    """Sentences on what else it did."""

    @property
    def differences(self) -> list[Difference]:
        found = _differences(self.before or {}, self.after, prefix="")
        return [*found, Difference("secret", "(hidden)", "(changed)")] if self.secret_changed else found

    def __str__(self) -> str:
        if self.before is None:
            return f"+ {self.noun} {self.name}"
        lines = [f"    {each.key}: {each.before} -> {each.after}" for each in self.differences]
        return "\n".join([f"~ {self.noun} {self.name}", *lines, *(f"    {each}" for each in self.consequences)])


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
        counts = f"{created} to create, {len(self.changes) - created} to update. Nothing was changed."
        return f"{created} created, {len(self.changes) - created} updated." if self.is_applied else counts

    def __str__(self) -> str:
        return "\n".join([*map(str, self.changes), self.summary])


def same(one: Any, other: Any) -> bool:
    """Order counts, since state is read and forms are drawn in the order of their keys."""
    return json.dumps(one) == json.dumps(other)


def _differences(before: Entry, after: Entry, *, prefix: str) -> list[Difference]:
    found = []
    for key in {**before, **after}:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict) and old != new:
            found += _differences(old, new, prefix=f"{prefix}{key}.")
        elif not same(old, new):
            found.append(Difference(f"{prefix}{key}", *("(none)" if v is None else brief(v) for v in (old, new))))
    return found
