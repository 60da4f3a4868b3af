"""The saved workspace as a file."""

from typing import Any

from django.db import transaction

from agentdesk.workspace.consistency import lock_workspace
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.sections import all_sections
from agentdesk.workspace.writing import dump


@transaction.atomic
def export_data() -> dict[str, list[Any]]:
    lock_workspace()
    return {
        key: [section.shorten(entry_of(section, row)) for row in section.rows()]
        for key, section in all_sections().items()
    }


def export_text(data: dict[str, list[Any]] | None = None) -> str:
    return "\n".join(dump({key: entries}) for key, entries in (data or export_data()).items() if entries) or "{}\n"
