"""Whether entries fit together: the names that they refer to exist, and their own checks pass."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from django.db import OperationalError
from django.db.models import Model
from psycopg.errors import LockNotAvailable

from agentdesk.core import snapshot
from agentdesk.core.editing import WORKSPACE_LOCK
from agentdesk.core.errors import Refusal, Unavailable
from agentdesk.core.expressions import suggest
from agentdesk.core.locks import lock
from agentdesk.workspace import grants
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import Path, Problem, problems_of
from agentdesk.workspace.section import AnySection
from agentdesk.workspace.sections import all_sections


def lock_workspace() -> None:
    """Changes to the workspace run one at a time, since each is checked against all the rest."""
    try:
        lock([WORKSPACE_LOCK])
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise
        raise Unavailable("Another change to the workspace is still running. Nothing was changed: try again.") from None


def problems_with(section: AnySection, row: Model | None) -> list[Problem]:
    try:
        return list(unknown_references(section, section.describe(row), is_saved=True)) or list(section.check(row))
    except Refusal as refusal:
        return problems_of(refusal)


@snapshot.pinned()
def problems_around(names: Collection[str]) -> list[Problem]:
    """What is wrong with the entries that may rely on these names."""
    return [
        replace(problem, entry=f"{section.noun} {section.name_of(row)}", origin=None)
        for section in all_sections().values()
        if names
        for row in section.rows()
        if section.may_rely_on(row, names)
        for problem in problems_with(section, row)
    ]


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
