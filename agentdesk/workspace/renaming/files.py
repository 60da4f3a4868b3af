"""`renamed_from`, by which a workspace file renames an entry. Once that is done, the key does nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from agentdesk.core.errors import Refusal
from agentdesk.workspace.changes import Change, Entry
from agentdesk.workspace.problems import InvalidWorkspace, Path, Problem, problems_of
from agentdesk.workspace.renaming import rename
from agentdesk.workspace.section import RENAMED_FROM, AnySection, Author
from agentdesk.workspace.sections import all_sections


@dataclass(frozen=True)
class _Wish:
    section: AnySection
    origin: Path
    old: str
    new: str

    @property
    def is_due(self) -> bool:
        return bool(self.section.find(self.old)) and not self.section.find(self.new)

    def refusal(self, messages: list[str]) -> InvalidWorkspace:
        problem = Problem((RENAMED_FROM,), " ".join(messages))
        return InvalidWorkspace([replace(problem, entry=f"{self.section.noun} {self.new}", origin=self.origin)])


def rename_all(data: Any, author: Author) -> list[Change]:
    """One entry may take the name that another gives up, in whichever order they are written."""
    waiting, changes = list(_wishes(data)), []
    while wish := next((each for each in waiting if each.is_due), None):
        waiting.remove(wish)
        try:
            changes.append(rename(section=wish.section, old=wish.old, new=wish.new, author=author))
        except Refusal as refusal:
            raise wish.refusal([problem.message for problem in problems_of(refusal)]) from None
    for wish in waiting:
        section = wish.section
        given = {_name(section, entry): entry for _, entry in _entries(data, section)}
        is_swap = wish.old != wish.new == given.get(wish.old, {}).get(RENAMED_FROM)
        if section.find(wish.old) and section.find(wish.new) and (is_swap or wish.old not in given):
            both = f"{wish.old} and {wish.new} both exist, and two {section.noun}s are never merged or swapped."
            raise wish.refusal([both, f"Choose another name, or take `{RENAMED_FROM}` out."])
    return changes


def as_saved(data: Any) -> Any:
    """With each entry that is still to be renamed under its saved name, for the checks that come before the lock."""
    due = {wish.origin: wish.old for wish in _wishes(data) if wish.is_due}
    if not due:
        return data
    found = dict(data)
    for section in (all_sections()[str(key)] for key, _ in due):
        given_up = {old for (key, _), old in due.items() if key == section.key}
        found[section.key] = [
            {**entry, section.identity: due[origin]} if origin in due else entry
            for origin, entry in _entries(data, section)
            if origin in due or _name(section, entry) not in given_up
        ]
    return found


def _wishes(data: Any) -> Iterator[_Wish]:
    """What is malformed is passed over, for the drafts to explain."""
    for section in all_sections().values():
        for origin, entry in _entries(data, section):
            if (old := _text(entry.get(RENAMED_FROM))) and (new := _name(section, entry)):
                yield _Wish(section, origin, old, new)


def _entries(data: Any, section: AnySection) -> Iterator[tuple[Path, Entry]]:
    written = data.get(section.key) if isinstance(data, dict) else None
    for index, entry in enumerate(map(section.expand, written if isinstance(written, list) else [])):
        if isinstance(entry, dict):
            yield (section.key, index), entry


def _name(section: AnySection, entry: Entry) -> str:
    return _text(entry.get(section.identity))


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) and value.isprintable() else ""
