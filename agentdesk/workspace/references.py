"""Names in one entry that must exist in another section."""

from collections.abc import Iterator

from agentdesk.core.expressions import suggest
from agentdesk.workspace import grants
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import Path, Problem
from agentdesk.workspace.section import AnySection
from agentdesk.workspace.sections import all_sections

_MOST_LISTED = 8


def unknown_references(section: AnySection, entry: Entry, *, is_saved: bool) -> Iterator[Problem]:
    """Until everything is saved, a name in the entry's own section may still be to come."""
    for key, target in {**section.references, **dict.fromkeys(section.grants, "groups")}.items():
        value = entry.get(key) if is_saved or target != section.key else None
        named: dict[Path, str] = {(key,): value} if isinstance(value, str) and value else {}
        if isinstance(value, list):
            named = {(key, index): name for index, name in enumerate(value)}
        for path, name in named.items():
            if message := _unknown_holder(name) if key in section.grants else unknown(target, name):
                yield Problem(path, message)


def unknown(key: str, name: str) -> str:
    """Why this name cannot be used, or "" when it exists."""
    section = all_sections()[key]
    if section.find(name):
        return ""
    names = section.names()
    hint = suggest(name, names) or suggest(name.lower(), names)
    if not hint and 0 < len(names) <= _MOST_LISTED:
        hint = f"There are: {', '.join(names)}."
    return f"There is no {section.noun} `{name}`. {hint or f'Create the {section.noun} first.'}"


def _unknown_holder(name: str) -> str:
    if (username := grants.person(name)) is not None:
        return unknown("users", username)
    message = unknown("groups", name)
    if message and not unknown("users", name):
        return f"There is no group `{name}`. For the person, write `{grants.PERSON}{name}`."
    return message
