"""Names, and JSON Schema's objections, in plain words. No objection quotes the value, which may be a secret."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import ValidationError

from agentdesk.core import money
from agentdesk.core.expressions import as_text
from agentdesk.core.sentences import either, say
from agentdesk.core.sentences.objections import Objection
from connectors import patterns

_FORMATS = {
    "date": "field.not_a_date",
    "date-time": "field.not_a_time",
    "email": "field.not_an_email",
    "uri": "field.not_a_link",
}
_BOUNDS = {
    "minimum": "field.at_least",
    "maximum": "field.at_most",
    "exclusiveMinimum": "field.more_than",
    "exclusiveMaximum": "field.less_than",
    "multipleOf": "field.multiple_of",
}
_SIZES = {
    "minLength": "field.too_short",
    "maxLength": "field.too_long",
    "minItems": "field.too_few",
    "maxItems": "field.too_many",
}
_LISTS = {"const": "field.only_value", "enum": "field.one_of"}
_OTHERS = {"uniqueItems": "field.repeats", "additionalProperties": "field.extra_part"}


def label(name: str, schema: Mapping[str, Any] | None = None) -> str:
    """`order.refunded_cents` as "Order refunded"."""
    title = str(schema.get("title") or "") if schema else ""
    spaced = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda at: f" {at[0].lower()}", name)
    words = (
        title
        or (spaced if name[:2].islower() and " " not in name else name).replace("_", " ").replace(".", " ").strip()
    )
    if (unit := money.unit_of(name, schema)) and unit.is_minor:
        words = money.without_minor_words(title or re.sub(r"(?<=[a-z])[A-Z]", lambda at: f" {at[0].lower()}", words))
    return title if words == title else words[:1].upper() + words[1:]


def explain(error: ValidationError, currency: str = "") -> Iterator[tuple[tuple[str | int, ...], Objection]]:
    """Each place that is wrong, with what is wrong there."""
    path = tuple(error.absolute_path)
    wanted: Any = error.validator_value
    given: Any = error.instance
    if error.validator == "required":
        yield from (((*path, name), Objection("field.required")) for name in wanted if name not in given)
    elif path or error.validator != "additionalProperties":  # Unknown arguments are named by the caller.
        schema, name = error.schema if isinstance(error.schema, dict) else {}, str(path[-1]) if path else ""
        yield path, _objection(str(error.validator), wanted, schema, name, currency)


def _objection(keyword: str, wanted: Any, schema: dict[str, Any], name: str, currency: str) -> Objection:
    if keyword == "type":
        kinds = [wanted] if isinstance(wanted, str) else wanted
        return Objection("field.kind", kind=either(say(f"field.kind.{kind}") for kind in kinds))
    if keyword == "format":
        return Objection(_FORMATS.get(wanted, "field.not_in_format"), format=wanted)
    if keyword in {"minLength", "minItems"} and wanted == 1:
        return Objection("field.empty")
    if keyword in _BOUNDS and (unit := money.unit_of(name, schema, currency)) and unit.is_minor:
        amount = money.format_cents(wanted, unit.currency)
        return Objection(
            _BOUNDS[keyword], cause=Objection(_BOUNDS[keyword], limit=f"{wanted} ({amount})"), limit=amount
        )
    if key := _BOUNDS.get(keyword) or _SIZES.get(keyword):
        return Objection(key, limit=wanted)
    if key := _LISTS.get(keyword):
        return Objection(key, cause=Objection(key, allowed=as_text(wanted)), allowed=as_text(wanted).replace("_", " "))
    if keyword != "pattern":
        return Objection(_OTHERS.get(keyword, "field.no_allowed_form"))
    if schema.get("examples"):
        return Objection("field.look_like", example=as_text(schema["examples"][0]))
    cause, like = f"is not in the right form: it must match {wanted}", patterns.example(wanted)
    return (
        Objection("field.look_like", cause=cause, example=like) if like else Objection("field.wrong_form", cause=cause)
    )
