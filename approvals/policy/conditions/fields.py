"""The fields that a builder offers, taken from JSON Schemas."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from agentdesk.core import money
from agentdesk.core.expressions import syntax
from agentdesk.core.specs import Spec
from approvals.policy.conditions.drafts import Kind, Type
from connectors import schemas
from connectors.wording import label

_DEEPEST = 3
_KINDS: dict[Any, Kind] = {
    "string": "text",
    "integer": "number",
    "number": "number",
    "boolean": "flag",
    "array": "list",
}


class Field(Spec):
    source: str
    """The expression that gives it."""
    path: str = ""
    """The same without any function around it."""
    label: str
    group: str = ""
    type: Type
    choices: dict[str, str] = {}
    """The values that it, or each item of it, can have, with their labels."""
    zone: str = ""
    """Of a time that names none itself."""
    is_optional: bool = False
    is_second: bool = False
    """It is another field in a different unit, offered only where that unit is needed."""


def fields_of(schema: Mapping[str, Any], prefix: str, group: str, *, currency: str = money.DEFAULT) -> list[Field]:
    """Every field of a value, such as `args` or `steps.order`. A value that has none is itself the one field.

    `currency` is that of amounts which name none, and is empty if each call brings its own.
    """

    def walk(node: Any, name: str, path: str, labels: list[str], currency: str, is_optional: bool) -> Iterator[Field]:
        flat = schemas.flat(node, schema)
        is_optional = is_optional or "null" in schemas.types(schemas.parts(node, schema))
        listed = flat.get("properties", {}) if flat["type"] in ("object", None) else {}
        if not listed and (labels or flat["type"] not in ("object", None)):
            yield field_of(flat, schema, name, path, currency).model_copy(
                update={"label": " › ".join(labels) or group, "group": group, "is_optional": is_optional}
            )
        for key, inner in listed.items() if len(labels) < _DEEPEST else ():
            if not (schemas.holds_secret(inner, schema) and "properties" not in schemas.flat(inner, schema)):
                # A reply's schema often does not say what is always there, and then nothing is singled out.
                is_sure = key in flat["required"] if "required" in flat else prefix not in ("args", "inputs")
                is_sure = is_sure or (isinstance(inner, dict) and "default" in inner)
                named = re.sub(r"(?i)\bid\b", "ID", label(key, schemas.flat(inner, schema)))
                its_currency = "" if money.currency_key(listed, key) else currency
                at = syntax.selected(path, key)
                yield from walk(inner, key, at, [*labels, named], its_currency, is_optional or not is_sure)

    return list(walk(schema, prefix.rpartition(".")[2], prefix, [], currency, False))


def field_of(flat: Mapping[str, Any], root: Any, name: str, path: str, currency: str = money.DEFAULT) -> Field:
    """One field, from its schema as `schemas.flat` gives it."""
    kind, items = flat.get("type"), schemas.flat(flat.get("items"), root)
    if unit := money.unit_of(name, {**flat, "type": kind or []}):
        its_currency = money.declared(name, flat) or currency
        whole, quoted = kind == "integer", kind == "string"
        found = Type(kind="money", currency=its_currency, minor=unit.is_minor, whole=whole, quoted=quoted)
    elif flat.get("format") in ("date", "date-time", "unix-time"):
        found = Type(kind="time")
    elif kind == "object":  # Its keys are what it includes.
        found = Type(kind="list")
    else:
        found = Type(kind=_KINDS.get(kind, "unknown"), whole="integer" in (kind, items["type"]))
    values = [str(each) for each in flat.get("enum") or items.get("enum") or [] if each not in (None, "")]
    choices = {each: each.replace("_", " ") for each in values} if found.kind != "flag" else {}
    return Field(source=path, path=path, label=label(name), type=found, choices=choices, zone=flat.get("timezone", ""))


def guessed(source: str, currency: str = money.DEFAULT) -> Field:
    """A field that no schema describes, as far as its name tells."""
    function, path = found.groups() if (found := re.fullmatch(r"(\w+)\((.+)\)", source)) else ("", source)
    steps = re.findall(r"\w+", path)
    shown = steps[1:] if steps[0] in ("args", "state", "steps", "inputs") and steps[1:] else steps
    field = field_of({}, {}, steps[-1], path, currency)
    kind = {
        "cents": Type(kind="money", currency=currency, minor=True, whole=True),
        "size": Type(kind="number", whole=True),
        "moment": Type(kind="time"),
        "timestamp": Type(kind="time"),
    }.get(function, Type(kind="time") if source == "now" else field.type)
    words = " › ".join(map(label, shown))
    return Field(source=source, path=path, label=f"{words}: how many" if function == "size" else words, type=kind)


def for_values(fields: Iterable[Field]) -> Iterator[Field]:
    for field in fields:
        yield field
        if field.type.kind == "money" and not field.type.minor:
            yield _in_cents(field).model_copy(update={"is_second": True})
        elif field.type.kind == "list":
            count = {"label": f"{field.label}: how many", "type": Type(kind="number", whole=True), "choices": {}}
            yield field.model_copy(update={"source": f"size({field.source})", **count})


def for_conditions(fields: Iterable[Field]) -> Iterator[Field]:
    """Each as something that can be compared: a time as a moment, and an amount in text as a number."""
    for field in fields:
        if field.type.kind == "time" and field.source != "now":
            zone = f", {syntax.quoted(field.zone)}" if field.zone else ""
            yield field.model_copy(update={"source": f"moment({field.source}{zone})"})
        elif field.type.quoted:
            yield _in_cents(field)
        else:
            yield from for_values([field])


def _in_cents(field: Field) -> Field:
    kind = Type(kind="money", currency=field.type.currency, minor=True, whole=True)
    return field.model_copy(
        update={"source": f"{'int' if field.type.minor else 'cents'}({field.source})", "type": kind}
    )
