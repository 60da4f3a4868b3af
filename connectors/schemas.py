"""Looking into a JSON Schema, through its local references and combinations."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

_COMBINATIONS = ("allOf", "anyOf", "oneOf")


def lookup(root: Any, reference: str) -> Any:
    """What a reference such as "#/$defs/name" points to inside a document, or None. Nothing is ever fetched."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    found = root
    for step in reference.split("/")[1:]:
        key = unquote(step).replace("~1", "/").replace("~0", "~")
        if isinstance(found, list):
            found = dict(zip(map(str, range(len(found))), found, strict=True))
        found = found.get(key) if isinstance(found, dict) else None
    return found


def references(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(schema.get("$ref"), str):
            yield schema["$ref"]
        schema = list(schema.values())
    if isinstance(schema, list):
        for item in schema:
            yield from references(item)


def parts(schema: Any, root: Any, combinations: tuple[str, ...] = _COMBINATIONS) -> list[dict[str, Any]]:
    """The schema itself, then every schema that it refers to or combines."""
    found: list[dict[str, Any]] = []
    waiting = [schema]
    while waiting:
        part = waiting.pop(0)
        if isinstance(part, dict) and not any(part is seen for seen in found):
            found.append(part)
            if isinstance(part.get("$ref"), str):
                waiting.append(lookup(root, part["$ref"]))
            waiting += [item for word in combinations for item in part.get(word, [])]
    return found


def flat(schema: Any, root: Any) -> dict[str, Any]:
    """A schema with its references and alternatives folded in, and `null` left out of its type."""
    found = parts(schema, root)
    merged = {key: value for part in reversed(found) for key, value in part.items()}
    kinds = types(found) - {"null"}
    listed = {"properties": properties(found)} if "properties" in merged else {}
    return {**merged, **listed, "type": kinds.pop() if len(kinds) == 1 else None}


def properties(among: list[dict[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for part in among:
        for name, schema in part.get("properties", {}).items():
            found[name] = {"anyOf": [found[name], schema]} if name in found else schema
    return found


def defaults(schema: Any, root: Any) -> dict[str, Any]:
    """Those of the properties that always apply, and not those of one alternative."""
    if len(schema) == 1 and len(schema.get("anyOf", [])) == 1:
        schema = schema["anyOf"][0]
    listed = properties(parts(schema, root, ("allOf",)))
    return {name: item["default"] for name, item in listed.items() if isinstance(item, dict) and "default" in item}


def types(among: list[dict[str, Any]]) -> set[str]:
    declared = [part["type"] for part in among if part.get("type")]
    return {name for names in declared for name in ([names] if isinstance(names, str) else names)}


def is_open(schema: dict[str, Any]) -> bool:
    return schema.get("additionalProperties", False) is not False or "patternProperties" in schema


def holds_secret(schema: Any, root: Any) -> bool:
    seen: set[int] = set()
    waiting = [schema]
    while waiting:
        for part in parts(waiting.pop(), root):
            if part.get("secret") is True or part.get("writeOnly") is True or part.get("format") == "password":
                return True
            if id(part) not in seen:
                seen.add(id(part))
                waiting += [*part.get("properties", {}).values(), part.get("items")]
    return False
