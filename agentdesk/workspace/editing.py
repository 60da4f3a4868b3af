"""Changes to one entry at a time, as the admin pages make them."""

from django.db import transaction

from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.models import User
from agentdesk.core.values import digest
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.changes import Entry, Report
from agentdesk.workspace.consistency import lock_workspace
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.problems import refuse
from agentdesk.workspace.section import AnySection


class Overtaken(Conflict):
    def __init__(self) -> None:
        super().__init__("Someone else was saving the same thing at that moment. Save again: their change will stay.")


def current(section: AnySection, name: str) -> Entry:
    if (row := section.find(name)) is None:
        raise NotFound(f"There is no {section.noun} named {name}.")
    return entry_of(section, row)


def create_entry(*, section: AnySection, entry: Entry, actor: User, check: bool = False) -> Report:
    def is_new() -> None:
        if section.find(name := entry.get(section.identity) or ""):
            raise refuse(f"There is a {section.noun} named {name} already.", section.identity)

    return apply_data({section.key: [entry]}, actor=actor, check=check, from_web=True, precondition=is_new)


def update_entry(*, section: AnySection, entry: Entry, seen: str, actor: User, check: bool = False) -> Report:
    """`seen` is the digest of the entry that the edit was merged with. Overtaken says to merge it again."""

    def is_unchanged() -> None:
        if digest(current(section, entry[section.identity])) != seen:
            raise Overtaken

    return apply_data({section.key: [entry]}, actor=actor, check=check, from_web=True, precondition=is_unchanged)


@transaction.atomic
def set_listed(*, section: AnySection, name: str, key: str, item: str, is_listed: bool, actor: User) -> Report:
    """Add one item to a list, or take it out, whatever else has happened to that list meanwhile."""
    lock_workspace()
    others = [each for each in current(section, name).get(key, []) if each != item]
    entry = {section.identity: name, key: [*others, item] if is_listed else others}
    return apply_data({section.key: [entry]}, actor=actor, from_web=True)
