"""Deleting an entry, unless something else needs it. Every page that deletes one comes through here."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import ProtectedError

from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.models import User
from agentdesk.workspace import dependents
from agentdesk.workspace.consistency import lock_workspace, problems_around
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.section import AnySection, Author


@dataclass(frozen=True)
class Removal:
    needed_by: list[str]
    obstacle: str
    """Why the entry itself cannot go, whatever else is changed first."""
    losses: list[str]


@transaction.atomic
def preview(*, section: AnySection, name: str) -> Removal:
    """It is deleted and then rolled back, so the answer is the one that deleting would give."""
    removal = _attempt(section, name, None)
    transaction.set_rollback(True)
    return removal


@transaction.atomic
def remove(*, section: AnySection, name: str, actor: User | None) -> Removal:
    removal = _attempt(section, name, actor)
    if removal.obstacle:
        raise Conflict(removal.obstacle)
    if removal.needed_by:
        needing = "; the ".join(removal.needed_by)
        raise Conflict(f"The {section.noun} {name} is needed by the {needing}. Change that first.")
    return removal


def _attempt(section: AnySection, name: str, actor: User | None) -> Removal:
    lock_workspace()
    if (row := section.find(name)) is None:
        raise NotFound(f"There is no {section.noun} named {name}.")
    author, old_problems = Author(actor, from_web=True), problems_around([name])
    needed_by, losses = list(dependents.needing(section, row)), dependents.losses(section, row)
    section.record("deleted", row, author, before=entry_of(section, row), after=None, losses=losses)
    try:
        section.delete(row, author)
    except Conflict as refusal:
        return Removal(needed_by, str(refusal), losses)
    except ProtectedError as error:
        referring = sorted(f"{each._meta.verbose_name} {each}" for each in error.protected_objects)
    else:
        referring = [problem.entry for problem in problems_around([name]) if problem not in old_problems]
    return Removal(list(dict.fromkeys([*referring, *needed_by])), "", losses)
