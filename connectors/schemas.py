"""Looking into a JSON Schema, through its local references and combinations."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

_COMBINATIONS = ("allOf", "anyOf", "oneOf")
_LONGEST_CHAIN = 20
_NOTHING_REMOTE: Registry[Any] = Registry()


def lookup(root: Any, reference: str) -> Any:
    """What a reference such as "#/$defs/name" points to inside a document, or None. Nothing is ever fetched."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    try:
        return Resource.opaque(root).pointer(reference[1:], _NOTHING_REMOTE.resolver()).contents
    except (Unresolvable, TypeError, ValueError):  # The last two: a step into a number, or a word as an index.
        return None


def resolved(schema: Any, root: Any) -> Any:
    """What it refers to, with the keys beside the reference on top. A broken or circular reference stays in it."""
    for _ in range(_LONGEST_CHAIN):
        reference = schema.get("$ref") if isinstance(schema, dict) else None
        if not isinstance(reference, str) or not isinstance(found := lookup(root, reference), dict):
            break
        schema = {**found, **{key: value for key, value in schema.items() if key != "$ref"}}
    return schema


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


def alternatives(schema: Any, root: Any, path: Iterable[str | int] = ()) -> list[dict[str, Any]]:
    """The shapes that are allowed at this place in a value. They are the schema's own objects, not copies."""
    found = [part for part in parts(schema, root) if part.keys().isdisjoint(("$ref", "anyOf", "oneOf"))]
    for step in path:
        inner = [
            each.get("items")
            if isinstance(step, int)
            else each.get("properties", {}).get(step, each.get("additionalProperties"))
            for each in found
        ]
        found = [shape for each in inner for shape in alternatives(each, root)]
    return found


def plain(schema: Any, root: Any) -> dict[str, Any]:
    """Its first alternative that is not null, for whoever can fill in only one. Constants become an `enum`."""
    found = dict(schema) if isinstance(schema, Mapping) else {}
    for _ in range(4):
        found = resolved(found, root)
        found.pop("$ref", None)
        for word in ("anyOf", "oneOf", "allOf"):
            options = [each for each in found.pop(word, []) if isinstance(each, dict) and each.get("type") != "null"]
            if options and all("const" in each for each in options):
                found["enum"] = [each["const"] for each in options]
            elif options:
                found = {**options[0], **found}
    if isinstance(found.get("type"), list):
        found["type"] = next((kind for kind in found["type"] if kind != "null"), "string")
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
