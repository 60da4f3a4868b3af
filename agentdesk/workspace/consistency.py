"""Whether saved entries still fit together."""

from collections.abc import Collection
from dataclasses import replace

from django.db import OperationalError
from django.db.models import Model
from psycopg.errors import LockNotAvailable

from agentdesk.core import snapshot
from agentdesk.core.editing import WORKSPACE_LOCK
from agentdesk.core.errors import Refusal, Unavailable
from agentdesk.core.locks import lock
from agentdesk.workspace.problems import Problem, problems_of
from agentdesk.workspace.references import unknown_references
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
