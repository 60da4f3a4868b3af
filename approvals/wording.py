"""Actions and values as people read them."""

import textwrap
from collections.abc import Mapping
from typing import Any

from agentdesk.core.expressions import as_text
from agentdesk.core.money import format_cents
from connectors.arguments import display

_LONGEST_VALUE = 60
_LONGEST_COMPLAINT = 300


def label(name: str, schema: Mapping[str, Any] | None = None) -> str:
    """`order.refunded_cents` as "Order refunded"."""
    if schema and schema.get("title"):
        return str(schema["title"])
    words = name.removesuffix("_cents").replace("_", " ").replace(".", " ").strip()
    return words[:1].upper() + words[1:]


def show(name: str, value: Any, schema: Mapping[str, Any] | None = None) -> str:
    """A value in its declared format. Where there is none, a whole number named `…_cents` is money."""
    if value is None or value in ("", [], {}):
        return "—"
    if schema and "format" in schema:
        return display(dict(schema), value)
    if name.endswith("_cents") and type(value) is int:
        return format_cents(value)
    return as_text(value)


def field_schema(parameters: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    schema = parameters.get("properties", {}).get(name)
    return schema if isinstance(schema, Mapping) else {}


def in_schema_order(arguments: Mapping[str, Any], parameters: Mapping[str, Any]) -> list[str]:
    return [name for name in {**parameters.get("properties", {}), **arguments} if name in arguments]


def default_summary(tool_name: str, arguments: Mapping[str, Any], parameters: Mapping[str, Any]) -> str:
    """ "Refund order: ORD-2210, amount $45.50", from the arguments alone."""
    parts: list[str] = []
    for name in in_schema_order(arguments, parameters):
        schema = field_schema(parameters, name)
        text = " ".join(show(name, arguments[name], schema).split())
        text = text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
        speaks_for_itself = not parts and name.endswith("id") and not text.isdecimal()
        parts.append(text if speaks_for_itself else f"{label(name, schema).lower()} {text}")
    return f"{label(tool_name)}: {', '.join(parts)}" if parts else label(tool_name)


def complaint_in(reply: Any) -> str:
    """The sentence in a target's refusal, from the fields where APIs usually put it."""
    if isinstance(reply, list) and reply:
        return complaint_in(reply[0])
    if isinstance(reply, Mapping):
        found = (complaint_in(reply.get(name)) for name in ("detail", "message", "error", "errors", "title"))
        return next(filter(None, found), "")
    is_sentence = isinstance(reply, str) and not reply.lstrip().startswith("<")
    return textwrap.shorten(reply, _LONGEST_COMPLAINT, placeholder="…") if is_sentence else ""
