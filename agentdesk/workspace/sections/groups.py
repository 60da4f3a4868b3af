from typing import Any

from django.contrib.auth.models import Group
from pydantic import field_validator

from agentdesk.core.specs import Name, Spec
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.grants import PERSON
from agentdesk.workspace.section import Author, Section


class GroupSpec(Spec):
    name: Name

    @field_validator("name")
    @classmethod
    def _not_a_person(cls, name: str) -> str:
        if name.startswith(PERSON):
            raise ValueError(f"a name that starts with `{PERSON}` stands for a person")
        return name


class Groups(Section[Group, GroupSpec]):
    key = "groups"
    noun = "group"
    order = 10
    model = Group
    spec = GroupSpec

    def describe(self, row: Group) -> Entry:
        return {"name": row.name}

    def save(self, spec: GroupSpec, author: Author) -> Group:
        return Group.objects.get_or_create(name=spec.name)[0]

    def expand(self, written: Any) -> Any:
        return written if isinstance(written, dict) else {"name": written}

    def shorten(self, entry: Entry) -> Any:
        return entry["name"]

    def shape(self) -> Any:
        return Name | GroupSpec


section = Groups()
