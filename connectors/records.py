"""Record types: one shape for a ticket, a contact or a file, whichever system it comes from."""

from typing import Any

from django.db import transaction

from agentdesk.core.audit import events
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import suggest
from agentdesk.core.models import User
from agentdesk.core.specs import Name, Names, Spec
from agentdesk.core.twins import Twins
from connectors.models import RecordType, Tool

BUILT_IN = {
    "ticket": ["id", "title", "status", "body", "priority", "requester", "assignee", "labels", "updated_at", "url"],
    "contact": ["id", "name", "email", "phone", "company", "role", "updated_at", "url"],
    "file": ["path", "name", "text", "size", "updated_at", "url"],
}


class RecordTypeSpec(Spec):
    name: Name
    description: str = ""
    fields: Names


def record_types() -> dict[str, list[str]]:
    """The fields of every type, built in or defined by the workspace."""
    return {**BUILT_IN, **dict(RecordType.objects.values_list("name", "fields"))}


def describe_record_type(row: RecordType) -> dict[str, Any]:
    spec = RecordTypeSpec(name=row.name, description=row.description, fields=row.fields)
    return spec.model_dump(exclude_defaults=True)


@transaction.atomic
def save_record_type(*, spec: RecordTypeSpec, actor: User | None) -> RecordType:
    if spec.name in BUILT_IN:
        raise InvalidInput(f"{spec.name} is a built-in record type.", fields={"name": "It is built in."})
    known = RecordType.objects.filter(name=spec.name).first()
    if known is None:
        Twins("record type", BUILT_IN).add(spec.name)
    before = describe_record_type(known) if known else None
    row, _ = RecordType.objects.update_or_create(name=spec.name, defaults=spec.model_dump(exclude={"name"}))
    if (after := describe_record_type(row)) != before:
        events.record("record_type.saved", actor=actor, payload={"name": row.name, "before": before, "after": after})
    return row


def check_record_type(tool: Tool) -> None:
    """A tool that maps its reply to a type gives only that type's fields, so a rule never misses by a typo."""
    if not tool.record_type:
        return
    known = record_types()
    if tool.record_type not in known:
        hint = suggest(tool.record_type, known) or f"There are: {', '.join(known)}."
        message = f"There is no record type `{tool.record_type}`. {hint}"
        raise InvalidInput(message, fields={"record_type": message})
    fields = known[tool.record_type]
    for name in tool.call.get("map", {}):
        if name not in fields:
            hint = suggest(name, fields) or f"It has: {', '.join(fields)}."
            message = f"A {tool.record_type} has no field `{name}`. {hint}"
            raise InvalidInput(message, fields={f"call.map.{name}": message})
