"""One entry: reading it from its row, merging what a file gives, and saving it with its audit event."""

from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.db.models import Model
from pydantic import BaseModel

from agentdesk.workspace import grants
from agentdesk.workspace.changes import Change, Entry, same
from agentdesk.workspace.consistency import unknown_references
from agentdesk.workspace.problems import InvalidWorkspace, Path, refuse
from agentdesk.workspace.section import RENAMED_FROM, AnySection, Author

# No check depends on these, so a right can be taken away even from an entry that has something wrong with it.
_WORDING = {"title", "description", "examples", "instructions"}


@dataclass(frozen=True)
class Draft:
    """An entry that has the right shape, and is not saved yet."""

    section: AnySection
    origin: Path
    given: Entry
    spec: BaseModel
    before: Entry | None

    @property
    def name(self) -> str:
        return str(getattr(self.spec, self.section.identity))

    @property
    def is_reworked(self) -> bool:
        """It exists, and more changes than its wording and its grants."""
        if self.before is None:
            return False
        keys = self.given.keys() - _WORDING - self.section.grants.keys()
        return any(not same(self.given[key], self.before.get(key)) for key in keys)

    @property
    def seems_complete(self) -> bool:
        """It gives all that a new entry needs, where a small change gives only the name and what differs."""
        required = {name for name, field in type(self.spec).model_fields.items() if field.is_required()}
        return len(required) > 1 and required <= self.given.keys()


def entry_of(section: AnySection, row: Model) -> Entry:
    held = {key: names for key, right in section.grants.items() if (names := grants.holders(right, row))}
    entry, order = {**section.describe(row), **held}, section.keys()
    return dict(sorted(entry.items(), key=lambda item: order.index(item[0])))


def draft(section: AnySection, given: Entry, origin: Path) -> Draft:
    if not isinstance(given.get(RENAMED_FROM), str | None):
        raise refuse("This must be one name: the one that it is saved under.", RENAMED_FROM)
    given = {key: value for key, value in given.items() if key != RENAMED_FROM}
    name = given.get(section.identity)
    row = section.find(name.strip()) if isinstance(name, str) else None
    before = entry_of(section, row) if row else None
    saved = section.inherited(before, given) if before else {}
    clearable = {*saved, *section.keys()}
    merged = {key: value for key, value in {**saved, **given}.items() if value is not None or key not in clearable}
    return Draft(section, origin, given, section.parse(merged), before)


@transaction.atomic
def save(entry: Draft, author: Author) -> Change | None:
    section = entry.section
    if problems := list(unknown_references(section, dict(entry.spec), is_saved=False)):
        raise InvalidWorkspace(problems)
    secrets: Any = section.secrets(row) if (row := section.find(entry.name)) else None
    row = section.save(entry.spec, author)
    for key, right in section.grants.items():
        grants.set_holders(right, row, getattr(entry.spec, key))
    row = section.rows().get(pk=row.pk)
    after, secret_changed = entry_of(section, row), entry.before is not None and section.secrets(row) != secrets
    differences = section.differences(entry.before, after, secret_changed=secret_changed) if entry.before else []
    if entry.before and not differences:  # Also where only the form differs, such as a default that was spelt out.
        transaction.set_rollback(True)
        return None
    section.record("saved", row, author, before=entry.before, after=after, secret_changed=secret_changed)
    change = Change(section.noun, entry.name, entry.before, after, differences)
    return replace(change, consequences=section.follow_through(row, change, author))
