"""Keys that a file once set and has dropped. They stay saved, and its author may believe that they are gone."""

from typing import Any

from agentdesk.core import audit
from agentdesk.workspace.entries import Draft, entry_of
from agentdesk.workspace.models import AppliedFile
from agentdesk.workspace.section import without_defaults


def note_keys(file: str, drafts: list[Draft]) -> list[str]:
    """Remember what the file sets, once it is saved, and warn of what it has dropped."""
    applied, warnings = AppliedFile.objects.get_or_create(name=file)[0], []
    for draft in drafts:
        section = draft.section
        row: Any = section.find(draft.name)
        ever_given = {*draft.given, *applied.keys.get(audit.ref(row), ())}
        saved = without_defaults(type(draft.spec), entry_of(section, row))
        applied.keys[audit.ref(row)] = stated = [key for key in saved if key in ever_given]
        if draft.seems_complete and (keys := [key for key in stated if key not in draft.given]):
            warnings.append(
                f"The {section.noun} {draft.name} keeps its saved {', '.join(f'`{key}`' for key in keys)}. "
                f"To remove a key, write `{keys[0]}: null`."
            )
    applied.save()
    return warnings
