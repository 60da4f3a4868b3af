"""The shape of what each step gives, which later steps pick from and are checked against."""

import re
from collections.abc import Mapping
from typing import Any

from connectors import replies
from connectors.finding import tool_named
from connectors.replies import Shape

_TEXT = {"type": "string"}
_PASSAGE = {"type": "object", "properties": {"document": _TEXT, "text": _TEXT, "ocr": {}}}
_FOUND = {
    "sufficient": {"type": "boolean", "title": "Found an answer"},
    "quote": {**_TEXT, "title": "Best passage"},
    "passages": {"type": "array", "items": _PASSAGE},
}
_BY_KIND: dict[str, Shape] = {
    "search": {"type": "object", "properties": _FOUND},
    "require": {"type": "boolean"},
    **dict.fromkeys(("read", "compose", "ask", "answer"), _TEXT),
}


def of_step(step: Mapping[str, Any]) -> Shape:
    """Empty if it is not known."""
    shape = _BY_KIND.get(step["do"], {})
    if step["do"] == "call" and (tool := tool_named(step["tool"])):
        shape = replies.shape_of(tool)
    elif step["do"] == "extract":  # Unlike a tool's arguments, it may have more than it lists.
        shape = _opened(step["into"])
    return {"type": "array", "items": shape} if step.get("for_each") else shape


def of_item(for_each: str, inputs: Mapping[str, Any], results: Mapping[str, Shape]) -> Shape:
    """Known where the list is an input or a field of a result, as it stands."""
    if not re.fullmatch(r"[\w.]+", for_each):
        return {}
    found = replies.at({"properties": {"inputs": _opened(inputs), "steps": {"properties": results}}}, for_each).get(
        "items"
    )
    return found if isinstance(found, dict) else {}


def _opened(schema: Any) -> Any:
    """In JSON Schema an object may have more fields than it lists, unless it says otherwise."""
    if not isinstance(schema, Mapping):
        return {}
    listed = {name: _opened(inner) for name, inner in schema.get("properties", {}).items()}
    items = {"items": _opened(schema["items"])} if "items" in schema else {}
    return {**({"additionalProperties": True} if listed else {}), **schema, **items, "properties": listed}
