"""Actions and values as people read them."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

from agentdesk.core import money
from agentdesk.core.sentences import say
from connectors import amounts, schemas
from connectors.finding import tool_named
from connectors.models import Tool
from connectors.names import shown_name
from connectors.wording import label as label

_LONGEST_VALUE = 60
_LONGEST_COMPLAINT = 300


def show(name: str, value: Any, schema: Mapping[str, Any] | None = None, currency: str = "") -> str:
    """A value in its declared format. `currency` is that of its record or call, for an amount that names none."""
    return "—" if value is None or value in ("", [], {}) else amounts.display(name, value, schema, currency)


def show_argument(name: str, arguments: Mapping[str, Any], parameters: Mapping[str, Any], state: Any = None) -> str:
    if arguments[name] is None:
        return say("value.none_in_a_line")
    if arguments[name] in ("", [], {}):
        return "—"
    currency = money.stated(arguments, name) or amounts.currency_of(parameters, arguments, state)
    return amounts.display(name, arguments[name], field_schema(parameters, name), currency, parameters)


def field_schema(parameters: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    schema = parameters.get("properties", {}).get(name)
    return {**schemas.flat(schema, parameters), **schema} if isinstance(schema, Mapping) else {}


def in_schema_order(arguments: Mapping[str, Any], parameters: Mapping[str, Any]) -> list[str]:
    return [name for name in {**parameters.get("properties", {}), **arguments} if name in arguments]


def default_summary(title: str, arguments: Mapping[str, Any], parameters: Mapping[str, Any], state: Any = None) -> str:
    """ "Refund order: ORD-2210, amount $45.50", from the arguments alone."""
    return f"{title}: {listed(arguments, parameters, state)}" if arguments else title


def listed(arguments: Mapping[str, Any], parameters: Mapping[str, Any], state: Any = None) -> str:
    parts: list[str] = []
    for name in in_schema_order(arguments, parameters):
        schema = field_schema(parameters, name)
        text = " ".join(show_argument(name, arguments, parameters, state).split())
        if len(text) > _LONGEST_VALUE:
            # Never inside a number: $1,2… would read as another amount.
            text = re.sub(r"\d[\d.,]*$", "", text[: _LONGEST_VALUE - 1]) + "…"
        speaks_for_itself = not parts and name.endswith("id") and not text.isdecimal() and arguments[name] is not None
        parts.append(text if speaks_for_itself else f"{label(name, schema).lower()} {text}")
    return ", ".join(parts)


def past_summary(tool_name: str, arguments: Mapping[str, Any]) -> str:
    """For a call that has no action. Its tool is looked up only if that has to say the currency of an amount."""
    return default_summary(shown_name(Tool, tool_name), arguments, parameters_for(tool_name, arguments))


def parameters_for(tool_name: str, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    tool = tool_named(tool_name) if any(map(money.is_minor_name, arguments)) else None
    return amounts.schema_of(tool) if tool else {}


def complaint_in(reply: Any) -> str:
    """The sentence in a target's refusal, from the fields where APIs usually put it."""
    if isinstance(reply, list) and reply:
        return complaint_in(reply[0])
    if isinstance(reply, Mapping):
        found = (complaint_in(reply.get(name)) for name in ("detail", "message", "error", "errors", "title"))
        return next(filter(None, found), "")
    is_sentence = isinstance(reply, str) and not reply.lstrip().startswith("<")
    return textwrap.shorten(reply, _LONGEST_COMPLAINT, placeholder="…") if is_sentence else ""


def grant_to_audit(tool_name: str) -> str:
    return f"To see it, ask an admin for the Audit grant on “{shown_name(Tool, tool_name)}”."
