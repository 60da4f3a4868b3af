"""A tool's parameters in the part of JSON Schema that every provider takes.

A provider refuses the whole request for one schema that it dislikes. What is left out here still holds, because a call
is checked against the tool's own schema.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from agentdesk.core.values import digest
from connectors import schemas

_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_INNER = {"array": ("items",), "object": ("properties", "required", "additionalProperties")}
_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_DEEPEST = 10
_MOST_REFERENCES = 100


def wire_key(name: str) -> str:
    """Anthropic refuses a parameter that is named like `filter[id]` or `$top`."""
    return name if _KEY.fullmatch(name) else f"{re.sub(r'[^A-Za-z0-9_.-]', '_', name)[:57]}_{digest(name)[:6]}"


def names(parameters: Mapping[str, Any]) -> list[str]:
    """Those of every alternative."""
    return list(schemas.properties(schemas.parts(parameters, parameters)))


def portable(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """One object with no references. Alternatives at the root are folded in, and said in its description."""
    root = _Walk(parameters).schema(parameters, ())
    options = root.get("anyOf", [])
    shapes = [root, *schemas.parts({"anyOf": options}, {})]
    properties: dict[str, list[Any]] = {}
    for shape in shapes:
        for name, schema in shape.get("properties", {}).items():
            if schema not in properties.setdefault(wire_key(name), []):
                properties[wire_key(name)].append(schema)
    found: dict[str, Any] = {"type": "object", "properties": {name: _either(each) for name, each in properties.items()}}
    if required := [wire_key(name) for name in root.get("required", []) if wire_key(name) in properties]:
        found["required"] = required
    if "additionalProperties" in root and not options:
        found["additionalProperties"] = root["additionalProperties"]
    needs = [" and ".join(map(wire_key, each.get("required", []))) for each in options]
    choice = f"Give {', or '.join(dict.fromkeys(needs))}." if needs and all(needs) else ""
    if description := f"{root.get('description', '')} {choice}".strip():
        found["description"] = description
    return found


def in_words(schema: Mapping[str, Any]) -> dict[str, Any]:
    """For a schema that was refused all the same: only the names and simple types, with the rest as a description."""
    properties = {
        name: {"type": kind if (kind := each.get("type")) in _TYPES[:5] else "string", "description": json.dumps(each)}
        | ({"type": "array", "items": _anything()} if kind == "array" else {})
        for name, each in ((name, schemas.plain(each, {})) for name, each in schema["properties"].items())
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _anything() -> dict[str, Any]:
    """A new one each time, because pydantic_ai rewrites schemas in place."""
    return {"anyOf": [{"type": name} for name in ("string", "number", "boolean", "object")]}


def _either(options: list[Any]) -> Any:
    options = [each for each in options if each] or [{}]
    return options[0] if len(options) == 1 else {"anyOf": options}


class _Walk:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root, self._references_left = root, _MOST_REFERENCES

    def schema(self, written: Any, trail: tuple[int, ...]) -> dict[str, Any]:
        """`trail` holds what this lies inside, so that a schema that refers to itself comes to an end."""
        if not isinstance(written, Mapping):
            return {}
        self._references_left -= "$ref" in written
        parts = schemas.parts(dict(written), self._root, ("allOf",))
        whole = {key: value for part in reversed(parts) for key, value in part.items()}
        found = _simple_keys(whole)
        is_spent = "$ref" in written and self._references_left < 0
        if id(written) not in trail and len(trail) < _DEEPEST and not is_spent:
            found |= self._inner(parts, whole, (*trail, id(written)))
        return _typed(found, whole)

    def _inner(self, parts: list[dict[str, Any]], whole: dict[str, Any], trail: tuple[int, ...]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        listed: dict[str, list[Any]] = {}
        for part in parts:
            for name, item in part.get("properties", {}).items():
                listed.setdefault(name, []).append(item)
        if "properties" in whole:
            found["properties"] = {
                name: self.schema(items[0] if len(items) == 1 else {"allOf": items}, trail)
                for name, items in listed.items()
                if False not in items
            }
        if required := [name for part in parts for name in _list(part.get("required")) if isinstance(name, str)]:
            found["required"] = list(dict.fromkeys(required))
        if isinstance(others := whole.get("additionalProperties"), bool | dict) and "patternProperties" not in whole:
            found["additionalProperties"] = others if isinstance(others, bool) else self.schema(others, trail)
        items = whole.get("items")
        if members := [*_list(whole.get("prefixItems")), *(_list(items) or [items] * isinstance(items, dict))]:
            found["items"] = _either([self.schema(each, trail) for each in members])
        if options := _list(whole.get("anyOf")) + _list(whole.get("oneOf")):
            found["anyOf"] = [self.schema(each, trail) for each in options]
        return found


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _simple_keys(whole: dict[str, Any]) -> dict[str, Any]:
    found = {key: whole[key] for key in ("description", "format") if isinstance(whole.get(key), str)}
    found |= {key: whole[key] for key in _NUMBERS if type(whole.get(key)) in (int, float)}
    found |= {key: whole[key] for key in _COUNTS if type(whole.get(key)) is int}
    if "description" not in found and isinstance(whole.get("title"), str):
        found["description"] = whole["title"]
    if whole.get("default") is not None:
        found["default"] = whole["default"]
    if choices := [whole["const"]] if "const" in whole else _list(whole.get("enum")):
        found["enum"] = choices
    if isinstance(whole.get("pattern"), str) and _compiles(whole["pattern"]):
        found["pattern"] = whole["pattern"]
    return found


def _compiles(pattern: str) -> bool:
    """OpenAI compiles patterns as Python does, which has no `\\p{L}`."""
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


def _typed(found: dict[str, Any], whole: dict[str, Any]) -> dict[str, Any]:
    kinds = [kind for kind in _TYPES if kind in schemas.types([whole])]
    if not kinds and ("properties" in found or "items" in found):
        kinds = ["object" if "properties" in found else "array"]
    if kinds and whole.get("nullable") is True and "null" not in kinds:
        kinds.append("null")
    if "array" in kinds:
        found["items"] = found.get("items") or _anything()
    if "object" in kinds:
        found.setdefault("properties", {})
    if len(kinds) > 1:  # Gemini takes no list of types.
        shapes = [
            {"type": kind} | {key: found.pop(key) for key in _INNER.get(kind, ()) if key in found} for kind in kinds
        ]
        return {"anyOf": shapes, **found}
    return {"type": kinds[0], **found} if kinds else found
