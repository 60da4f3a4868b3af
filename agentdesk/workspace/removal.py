"""Deleting an entry, unless something else needs it."""

from django.db import transaction
from django.db.models import ProtectedError

from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.models import User
from agentdesk.workspace.consistency import lock_workspace, problems_around
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.section import AnySection, Author


@transaction.atomic
def remove(*, section: AnySection, name: str, actor: User | None) -> None:
    lock_workspace()
    if (row := section.find(name)) is None:
        raise NotFound(f"There is no {section.noun} named {name}.")
    author, old_problems = Author(actor, from_web=True), problems_around([name])
    section.record("deleted", row, author, before=entry_of(section, row), after=None)
    try:
        section.delete(row, author)
    except ProtectedError as error:
        kinds = sorted({str(each._meta.verbose_name_plural) for each in error.protected_objects})
        raise Conflict(f"The {section.noun} {name} cannot be deleted: {' and '.join(kinds)} refer to it.") from None
    if needing := dict.fromkeys(problem.entry for problem in problems_around([name]) if problem not in old_problems):
        raise Conflict(f"The {section.noun} {name} is needed by the {', the '.join(needing)}. Change that first.")
