"""A file that was exported or previewed a while ago, merged with what others have changed since."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Model

from agentdesk.core import merging
from agentdesk.core.merging import Clash
from agentdesk.workspace.changes import Entry, same
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.section import AnySection
from agentdesk.workspace.sections import all_sections
from agentdesk.workspace.writing import brief

Entries = dict[str, Entry | None]
"""By `section/name`. None is an entry that does not exist."""

NARROWING = {
    "rules": {"groups", "tool", "agent"},
    "limits": {"groups", "tool", "agent"},
    "connectors": {"allowed_domains"},
}
"""Lists that mean everything when they are empty. Emptying one is never merged with another's change to it."""


def named_in(data: Any) -> Iterator[tuple[str, AnySection, Entry]]:
    """The entries of a file. What is malformed is passed over, for applying to explain."""
    for key, section in all_sections().items():
        written = data.get(key) if isinstance(data, dict) else None
        for given in map(section.expand, written if isinstance(written, list) else []):
            if place := _place(section, given):
                yield place, section, given


def stored_for(data: Any) -> Entries:
    rows = ((place, section, _row(section, place)) for place, section, _ in named_in(data))
    return {place: entry_of(section, row) if row else None for place, section, row in rows}


@dataclass
class Reconciliation:
    seen: Entries
    """The entries as the file's author last saw them."""
    stored: Entries
    since: datetime
    answers: Mapping[str, Any]
    clashes: list[Clash] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)
    """The questions that have been answered."""
    kept: list[str] = field(default_factory=list)
    """Other people's changes that stay, although the file says otherwise."""

    def merge(self, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        merged = dict(data)
        for key, section in all_sections().items():
            if isinstance(data.get(key), list):
                merged[key] = [entry for written in data[key] for entry in self._entry(section, written)]
        return merged

    def _entry(self, section: AnySection, written: Any) -> list[Any]:
        place = _place(section, given := section.expand(written))
        if place not in self.seen or same(seen := self.seen[place], stored := self.stored.get(place)):
            return [written]
        if stored is None:
            whole = {**(seen or {}), **given}
            return [given] if self._value(section, place, (), seen, whole, None) else []
        before = seen or {}
        return [
            {key: self._value(section, place, (key,), before.get(key), given[key], stored.get(key)) for key in given}
        ]

    def _value(self, section: AnySection, place: str, path: tuple[str, ...], seen: Any, mine: Any, stored: Any) -> Any:
        if same(seen, stored) or same(mine, stored):
            return mine
        label = " ".join(
            [f"The {section.noun} {place.partition('/')[2]}", *([f"({'.'.join(map(str, path))})"] if path else [])]
        )
        if same(mine, seen) or (mine in ([], {}) and seen is None):
            self.kept.append(label)
            return stored
        if all(isinstance(each, dict) for each in (seen, mine, stored)):
            keys = [*mine, *(key for key in stored if key not in mine)]
            inner = (
                (key, self._value(section, place, (*path, key), seen.get(key), mine.get(key), stored.get(key)))
                for key in keys
            )
            return {key: value for key, value in inner if value is not None}
        if _are_names(seen, mine, stored):
            items = merging.merge_lists(seen or [], mine or [], stored or [])
            if (items and mine and stored) or path[0] not in NARROWING.get(section.key, ()):
                self.kept += [label] if set(items) != set(mine or []) else []
                return items
        name, version = "/".join([place, *map(str, path)]), merging.version_of(stored)
        answer = self.answers.get(merging.question(name))
        if answer not in (version, merging.KEEP_STORED):
            by = merging.authors(_row(section, place), since=self.since)
            self.clashes.append(Clash(name, label, _words(stored), _words(mine), version, by))
        else:
            self.settled.append(merging.question(name))
        return mine if answer == version else stored


def _place(section: AnySection, given: Any) -> str:
    name = given.get(section.identity) if isinstance(given, dict) else None
    return f"{section.key}/{name.strip()}" if isinstance(name, str) and name.isprintable() else ""


def _row(section: AnySection, place: str) -> Model | None:
    row: Model | None = section.find(place.partition("/")[2])
    return row


def _are_names(*values: Any) -> bool:
    return all(
        isinstance(value, list | None) and all(isinstance(item, str) for item in value or []) for value in values
    )


def _words(value: Any) -> str:
    return "Nothing" if value is None else brief(value)
