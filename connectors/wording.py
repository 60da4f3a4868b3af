"""Names, and JSON Schema's objections, in plain words. No objection quotes the value, which may be a secret."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import ValidationError

from agentdesk.core import money
from agentdesk.core.expressions import as_text
from agentdesk.core.plain import Explained
from connectors import patterns

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "empty",
}
_FORMATS = {
    "date": "a date, like 2026-03-31",
    "date-time": "a date and time, like 2026-03-31T14:30:00Z",
    "email": "an email address",
    "uri": "a full address, like https://example.com/page",
}
_BOUNDS = {
    "minimum": "must be at least {}.",
    "maximum": "must be at most {}.",
    "exclusiveMinimum": "must be more than {}.",
    "exclusiveMaximum": "must be less than {}.",
    "multipleOf": "must be a multiple of {}.",
}
_OTHERS = {
    "minLength": "must have at least {} characters.",
    "maxLength": "must have at most {} characters.",
    "minItems": "must have at least {} items.",
    "maxItems": "must have at most {} items.",
    "uniqueItems": "must not repeat an item.",
    "const": "must be {}.",
    "enum": "must be one of: {}.",
    "pattern": "is not in the right form: it must match {}",
    "additionalProperties": "has a field that is not allowed.",
}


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


def explain(error: ValidationError, currency: str = "") -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each place that is wrong, with the rest of a sentence about it."""
    path = tuple(error.absolute_path)
    wanted: Any = error.validator_value
    given: Any = error.instance
    if error.validator == "required":
        yield from (((*path, name), "is required.") for name in wanted if name not in given)
    elif path or error.validator != "additionalProperties":  # Unknown arguments are named by the caller.
        schema, name = error.schema if isinstance(error.schema, dict) else {}, str(path[-1]) if path else ""
        yield path, _objection(str(error.validator), wanted, schema, name, currency)


def _objection(keyword: str, wanted: Any, schema: dict[str, Any], name: str, currency: str) -> str:
    if keyword == "type":
        return f"must be {' or '.join(_TYPES[kind] for kind in ([wanted] if isinstance(wanted, str) else wanted))}."
    if keyword == "format":
        return f"must be {_FORMATS.get(wanted, f'a valid {wanted}')}."
    if keyword in {"minLength", "minItems"} and wanted == 1:
        return "must not be empty."
    if keyword in _BOUNDS:
        if (unit := money.unit_of(name, schema, currency)) and unit.is_minor:
            amount = money.format_cents(wanted, unit.currency)
            return Explained(_BOUNDS[keyword].format(f"{wanted} ({amount})"), _BOUNDS[keyword].format(amount))
        return _BOUNDS[keyword].format(wanted)
    if keyword == "pattern" and schema.get("examples"):
        return f"must look like {as_text(schema['examples'][0])}."
    cause = _OTHERS.get(keyword, "is not in any of the allowed forms.").format(as_text(wanted))
    if keyword == "pattern":
        like = patterns.example(wanted)
        return Explained(cause, f"must look like {like}." if like else "is not in the right form. Check it for a slip.")
    return Explained(cause, cause.replace("_", " ")) if keyword in ("enum", "const") else cause
