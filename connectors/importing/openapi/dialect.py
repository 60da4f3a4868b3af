"""From OpenAPI's schemas to plain, self-contained JSON Schema for a request."""

import re
from typing import Any

from connectors import schemas

_DEEPEST = 6
_MOST_SCHEMAS = 2000
_TYPES = {"string", "integer", "number", "boolean", "array", "object", "null"}
# Other formats are too often wrong to enforce, such as a "uuid" that must be 24 characters long.
_FORMATS = ("date", "date-time", "email", "uri", "password", "binary")
# `default` is not among them: the target applies its own, and ours would overwrite fields that nobody named.
_COPIED: dict[str, type | tuple[type, ...]] = {
    "enum": list,
    "const": object,
    "writeOnly": bool,
    "uniqueItems": bool,
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), int),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), (int, float)),
}


class Unsupported(Exception):
    """The reason why an operation cannot be a tool."""


def resolved(document: dict[str, Any], node: Any) -> Any:
    node = schemas.resolved(node, document)
    if not isinstance(node, dict) or not isinstance(reference := node.get("$ref"), str):
        return node
    if isinstance(schemas.lookup(document, reference), dict):
        raise Unsupported("Its references go round in a circle.")
    where = "is missing" if reference.startswith("#") else "is in another file; bundle the description first"
    raise Unsupported(f"It refers to {reference}, which {where}.")


def sentence(text: Any, longest: int = 300) -> str:
    """The first paragraph, on one line."""
    first = " ".join(re.split(r"\n\s*\n", str(text or "").strip())[0].split())
    return first if len(first) <= longest else f"{first[:longest].rpartition(' ')[0]}…"


def is_file(schema: dict[str, Any]) -> bool:
    return schema.get("format") == "binary" or ("items" in schema and is_file(schema["items"]))


class Converter:
    """What is recursive, very deep or very large is left open, for the target to check."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self._left = _MOST_SCHEMAS

    def convert(self, node: Any, inside: tuple[Any, ...] = ()) -> dict[str, Any]:
        reference = node.get("$ref") if isinstance(node, dict) else None
        source = resolved(self._document, node)
        if not isinstance(source, dict):
            return {}
        self._left -= 1
        schema = _scalars(source)
        if self._left < 0 or len(inside) > _DEEPEST or (reference and reference in inside):
            return schema
        inside = (*inside, reference)
        schema |= self._members(source, inside)
        for part in source.get("allOf") or []:
            schema = _combined(schema, self.convert(part, inside))
        # Published `oneOf` branches often overlap, and would then refuse every value.
        if branches := [self.convert(part, inside) for part in source.get("oneOf") or source.get("anyOf") or []]:
            schema = _combined(schema, branches[0]) if len(branches) == 1 else {**schema, "anyOf": branches}
        return schema

    def _members(self, source: dict[str, Any], inside: tuple[Any, ...]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        listed = source.get("properties") or {}
        fixed = {name for name, item in listed.items() if _is_read_only(resolved(self._document, item))}
        if listed:
            found["properties"] = {name: self.convert(listed[name], inside) for name in listed if name not in fixed}
        if isinstance(required := source.get("required"), list):
            found["required"] = [name for name in dict.fromkeys(map(str, required)) if name not in fixed]
        if "items" in source:
            found["items"] = self.convert(source["items"], inside)
        if source.get("additionalProperties", False) is not False:
            found["additionalProperties"] = self.convert(source["additionalProperties"], inside) or True
        return found


def _is_read_only(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("readOnly") is True


def _scalars(source: dict[str, Any]) -> dict[str, Any]:
    declared = source.get("type")
    if declared == "file":
        return {"type": "string", "format": "binary"}
    types = [name for name in (declared if isinstance(declared, list) else [declared]) if name in _TYPES]
    nullable = source.get("nullable") is True or source.get("x-nullable") is True
    types += ["null"] if types and nullable and "null" not in types else []
    schema: dict[str, Any] = {"type": types[0] if len(types) == 1 else types} if types else {}
    if description := sentence(source.get("description")):
        schema["description"] = description
    schema |= {key: source[key] for key, kind in _COPIED.items() if key in source and isinstance(source[key], kind)}
    schema |= {"format": source["format"]} if source.get("format") in _FORMATS and "string" in types else {}
    if "enum" in schema and "string" in types:  # YAML reads an unquoted 2.1 as a number.
        schema["enum"] = [item if item is None else str(item) for item in schema["enum"]]
    if "enum" in schema and nullable and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if source.get(strict) is True and bound in schema:
            schema[strict] = schema.pop(bound)
        elif type(source.get(strict)) in (int, float):
            schema[strict] = source[strict]
    return {**schema, "pattern": source["pattern"]} if _compiles(source.get("pattern")) else schema


def _compiles(pattern: Any) -> bool:
    try:
        return bool(re.compile(pattern, re.ASCII))
    except (re.error, TypeError, ValueError):
        return False


def _combined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    combined = {**second, **first}
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        combined["properties"] = {name: _combined(ours.get(name, {}), theirs.get(name, {})) for name in ours | theirs}
    if "required" in first and "required" in second:
        combined["required"] = list(dict.fromkeys(first["required"] + second["required"]))
    return combined


def flattened(schema: dict[str, Any]) -> dict[str, Any]:
    """One object with every alternative's properties, which requires only what all of them do."""
    branches = [flattened(branch) for branch in schema.get("anyOf", [])]
    if not branches or any(branch.get("type", "object") != "object" for branch in branches):
        return schema
    options: dict[str, list[Any]] = {}
    for branch in branches:
        for name, item in branch.get("properties", {}).items():
            options.setdefault(name, []).append(item)
    properties = {name: _either(items) for name, items in options.items()}
    shared = [name for name in branches[0].get("required", []) if all(name in b.get("required", []) for b in branches)]
    own = {key: value for key, value in schema.items() if key != "anyOf"}
    return _combined({"properties": {}, "required": [], **own}, {"properties": properties, "required": shared})


def _either(items: list[dict[str, Any]]) -> dict[str, Any]:
    def rules(item: dict[str, Any], *ignored: str) -> dict[str, Any]:
        return {key: value for key, value in item.items() if key not in {"description", *ignored}}

    if all(rules(item) == rules(items[0]) for item in items):
        return items[0]
    if all("enum" in item and rules(item, "enum") == rules(items[0], "enum") for item in items):
        choices = [choice for item in items for choice in item["enum"]]
        return {**items[0], "enum": [choice for n, choice in enumerate(choices) if choice not in choices[:n]]}
    return {"anyOf": items}
