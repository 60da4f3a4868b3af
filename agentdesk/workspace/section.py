"""The shape that every top-level key of a workspace file has. Each module in `sections/` gives one."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.utils.functional import cached_property
from pydantic import BaseModel, TypeAdapter

from agentdesk.core import audit
from agentdesk.core.models import User
from agentdesk.workspace.changes import Change, Entry
from agentdesk.workspace.differences import Difference, between
from agentdesk.workspace.problems import Problem
from agentdesk.workspace.validation import validate
from connectors.models.names import Titled

Row = TypeVar("Row", bound=Model)
Parsed = TypeVar("Parsed", bound=BaseModel)

RENAMED_FROM = "renamed_from"
"""In a file's entry, the name that it is saved under. It is an instruction, and no part of the entry."""
_MOST_SOUGHT = 100
"""With more names than this, to check an entry is cheaper than to search it for each."""


@dataclass(frozen=True)
class Author:
    actor: User | None
    from_web: bool
    """An admin in a browser is not the operator, and may name no program, variable or internal host."""


class Section(ABC, Generic[Row, Parsed]):
    """Merging, references, grants, the difference, the audit event and the lines of errors are done for it.

    Its methods refuse by raising InvalidInput, with `fields` keyed by dotted path inside the entry.
    """

    key: ClassVar[str]
    noun: ClassVar[str]
    order: ClassVar[int]
    """Sections are saved and exported in this order, so one comes after those that it refers to."""
    model: type[Row]
    spec: type[Parsed]
    identity: ClassVar[str] = "name"
    references: ClassVar[Mapping[str, str]] = {}
    """Keys that hold a name or a list of names, and the section in which those must exist."""
    grants: ClassVar[Mapping[str, str]] = {}
    """Keys that list the holders of a right on the row, and that right."""
    audits_itself: ClassVar[bool] = False
    """Its `save` and `delete` write their own audit events."""

    @abstractmethod
    def describe(self, row: Row) -> Entry:
        """The entry that gives this row, as JSON data: without secrets, grants, or keys at their default."""

    @abstractmethod
    def save(self, spec: Parsed, author: Author) -> Row:
        """Create or update the row of that name. If that changes nothing, it is rolled back."""

    def rows(self) -> QuerySet[Row]:
        return self.model._default_manager.order_by(self.identity)

    def find(self, name: str) -> Row | None:
        return self.rows().filter(**{self.identity: name}).first()

    def names(self) -> list[str]:
        return list(self.rows().values_list(self.identity, flat=True))

    def choices(self, **which: Any) -> dict[str, str]:
        """Each name, with what a picker calls it. Entries that people would see called the same show their names."""
        if not issubclass(self.model, Titled):
            return {name: name for name in self.rows().filter(**which).values_list(self.identity, flat=True)}
        rows = self.model._default_manager.filter(**which).only("name", "title")
        shown = dict(sorted(((row.name, row.shown_name) for row in rows), key=lambda each: each[1].casefold()))
        counts = Counter(shown.values())
        return {name: f"{words} ({name})" if counts[words] > 1 else words for name, words in shown.items()}

    def name_of(self, row: Row) -> str:
        return str(getattr(row, self.identity))

    def keys(self) -> list[str]:
        return [field.alias or name for name, field in self.spec.model_fields.items()]

    def expand(self, written: Any) -> Any:
        """An entry from its short form, if it has one."""
        return written

    def shorten(self, entry: Entry) -> Any:
        return entry

    def inherited(self, saved: Entry, given: Entry) -> Entry:
        """The saved keys that stay when an entry leaves them out."""
        return saved

    def parse(self, entry: Entry) -> Parsed:
        return validate(self.spec, entry)

    def shape(self) -> Any:
        """The type of an entry in the published schema."""
        return self.spec

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of an entry, with every default in it."""
        return TypeAdapter(self.shape()).json_schema()

    def differences(self, before: Entry, after: Entry, *, secret_changed: bool = False) -> list[Difference]:
        found = between(before, after, self.schema)
        return [*found, Difference("secret", note="changed")] if secret_changed else found

    def secrets(self, row: Row) -> Any:
        """Anything that differs when a secret does. It is compared, and never shown."""
        return None

    def check_addresses(self, spec: Parsed) -> None:
        """Refuse a host that a browser may not name. It runs before the transaction, so it may look names up."""
        return

    def check(self, row: Row) -> Iterable[Problem]:
        """What is wrong with the row once everything is saved. It runs again when what it may rely on changes."""
        return ()

    def may_rely_on(self, row: Row, names: Collection[str]) -> bool:
        """Whether the entry mentions one of these names anywhere. A false yes costs only a needless check."""
        if len(names) > _MOST_SOUGHT:
            return True
        text = json.dumps(self.describe(row))
        return any(json.dumps(name)[1:-1] in text for name in names)

    def check_change(self, change: Change) -> Iterable[Problem]:
        """Why this change must not be made, judged once everything is saved."""
        return ()

    def why_no_file_adds(self, name: str) -> str:
        """For a name that does not exist. A file's entry is then passed over, with this as a warning."""
        return ""

    def follow_through(self, row: Row, change: Change, author: Author) -> list[str]:
        """Do what else a saved change calls for, and say what that was."""
        return []

    def warnings(self, row: Row) -> Iterable[str]:
        return ()

    def delete(self, row: Row, author: Author) -> None:
        row.delete()

    def event_kind(self, verb: str) -> str:
        return f"{self.noun.replace(' ', '_')}.{verb}"

    def record(self, verb: str, row: Row, author: Author, **payload: Any) -> None:
        if not self.audits_itself:
            payload = {"name": self.name_of(row), **payload}
            audit.record(self.event_kind(verb), actor=author.actor, payload=payload, refs=[audit.ref(row)])


AnySection = Section[Any, Any]


def without_defaults(spec: type[BaseModel], values: Mapping[str, Any]) -> Entry:
    """For `describe`. It validates nothing, so a row that has gone wrong can still be exported and repaired."""
    defaults = {name: field.get_default(call_default_factory=True) for name, field in spec.model_fields.items()}
    return {key: value for key, value in values.items() if value is not None and value != defaults.get(key)}
