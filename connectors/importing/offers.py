"""One operation that a target offers, in the terms of a tool."""

import re
from dataclasses import dataclass, field
from typing import Any

from agentdesk.core.errors import InvalidInput
from connectors.arguments import check_schema
from connectors.specs import check_call


@dataclass(frozen=True)
class Offer:
    id: str
    """What the target calls it: "GET /pets/{id}", or the name of an MCP tool or a function."""
    name: str
    definition: dict[str, Any] = field(default_factory=dict)
    """Its description and parameters, and whatever else counts as a change upstream."""
    call: dict[str, Any] = field(default_factory=dict)
    hint: str = ""
    """What the target says of the risk. It is shown to the admin, and decides nothing."""
    group: str = ""
    suggestion: dict[str, Any] = field(default_factory=dict)
    returns: dict[str, Any] = field(default_factory=dict)
    """The shape of its reply. It is no part of the definition, so a new field in it holds nothing up."""
    refusal: str = ""
    """Why it cannot be a tool, if it cannot."""


def checked(kind: str, offer: Offer) -> Offer:
    """The offer, or its refusal if a tool made from it would not load."""
    try:
        check_schema(offer.definition["parameters"])
        check_call(kind, offer.call, offer.definition["parameters"])
    except InvalidInput as error:
        return Offer(offer.id, offer.name, group=offer.group, refusal=str(error))
    return offer


def tool_name(text: str) -> str:
    """Snake case, within what every model's API takes as a name."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text)
    name = re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")
    return (name if name[:1].isalpha() else f"tool_{name}")[:60].rstrip("_")


def unused(name: str, taken: set[str]) -> str:
    """The name, with a number if it is taken. It then counts as taken."""
    free = next(option for n in range(1, len(taken) + 2) if (option := f"{name}_{n}" if n > 1 else name) not in taken)
    taken.add(free)
    return free
