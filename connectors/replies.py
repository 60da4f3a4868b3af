"""The shape of a tool's reply, which builders pick fields from and which saving checks expressions against.

A shape is a plain JSON Schema. An object that lists `properties` has no others, unless it says `additionalProperties`.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from agentdesk.core import expressions, money, snapshot
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import syntax
from agentdesk.core.money.currency_words import named_in
from connectors import schemas
from connectors.models import Risk, Tool

Shape = dict[str, Any]

_DEEPEST = 3
_MOST_FIELDS = 150
_MOST_CHOICES = 40
_MOST_ITEMS = 50
_FORMATS = ("cents", "money", "date", "date-time", "unix-time")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_TIMES = {
    "date": r"\d{4}-\d\d-\d\d",
    "date-time": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|[+-]\d\d:?\d\d)",
    "local-date-time": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*",
}
_DATA_AS_KEY = re.compile(r"\d{3}|\w@|^\d")


def shape_of(tool: Tool) -> Shape:
    """What `returns` says, or else the names that the call's `keep` or `map` leave. Empty if nothing is known."""
    return _shape(tool.returns, tool.call)


def shape_named(tool_name: str) -> Shape:
    return _read_shapes().get(tool_name, {})


@snapshot.kept
def _read_shapes() -> dict[str, Shape]:
    rows = Tool.objects.filter(risk=Risk.READ).values_list("name", "returns", "call")
    return {name: _shape(returns, call) for name, returns, call in rows}


def _shape(returns: Shape, call: Mapping[str, Any]) -> Shape:
    names = [path.partition(".")[0] for path in call.get("keep", [])] or list(call.get("map", {}))
    if not names:
        return returns
    if "items" in returns:
        return {**returns, "items": _shape(returns["items"], call)}
    return {**returns, "properties": {name: at(returns, name) for name in names}}


def check_shape(shape: Shape) -> None:
    try:
        Draft202012Validator.check_schema(shape)
    except SchemaError as error:
        raise InvalidInput(f"This is not a valid JSON Schema: {error.message}") from None
    if any(schemas.references(shape)):
        raise InvalidInput("Write the reply's fields out in full, without `$ref`.")
    for inner in (*shape.get("properties", {}).values(), shape.get("items", {})):
        if not isinstance(inner, dict):
            raise InvalidInput("Give each field a mapping, such as `{type: string}`, or `{}` for any value.")
        if inner:
            check_shape(inner)


def at(shape: Mapping[str, Any] | None, path: str) -> Shape:
    """The shape at a dotted path, which goes through lists. Empty if it is not known."""
    found = dict(shape or {})
    for step in filter(None, path.split(".")):
        found = found.get("items", found)
        found = found if step.isdecimal() else found.get("properties", {}).get(step, {})
    return found


def unknown_fields(source: str, prefix: str, shape: Mapping[str, Any]) -> Iterator[str]:
    """A sentence on each field that an expression takes from `prefix`, such as `state.order`, and the shape lacks.

    A field that the expression first asks about, by `has()` or `given()`, may be missing.
    """
    for steps, asked in syntax.paths(source, prefix):
        if not asked and (sentence := unknown_path(steps, prefix, shape)):
            yield sentence
    for steps, item, body in syntax.loops(source, prefix):
        yield from unknown_fields(body, item, at(shape, ".".join(steps)).get("items", {}))


def unknown_path(steps: list[str], prefix: str, shape: Mapping[str, Any]) -> str:
    for step in steps:
        shape = shape.get("items", shape)
        if step.isdecimal():
            continue
        if not (listed := shape.get("properties")) or (step not in listed and schemas.is_open(dict(shape))):
            return ""
        if step not in listed:
            longer = [name for name in listed if step in name.split("_")]
            hint = f"Did you mean `{longer[0]}`?" if longer else expressions.suggest(step, listed)
            return f"`{prefix}` has no field `{step}`. {hint or 'It has: ' + ', '.join(list(listed)[:30]) + '.'}"
        shape, prefix = listed[step], f"{prefix}.{step}"
    return ""


def outline(schema: Any, root: Any) -> Shape:
    """A description's schema, cut down to names and types. Deep and late parts are left open."""
    top: Shape = {}
    waiting, left = deque([(top, "", schema, 0)]), _MOST_FIELDS
    while waiting:
        shape, name, node, depth = waiting.popleft()
        parts = schemas.parts(node, root)
        flat, kinds = schemas.flat(node, root), schemas.types(parts)
        # An id that can be expanded into its record comes as the id, unless that is asked for.
        kind = "string" if kinds - {"null"} == {"string", "object"} else flat["type"]
        kind = kind or ("object" if flat.get("properties") else "")
        shape |= _scalar({**flat, "type": kind}, parts)
        if kind and ("null" in kinds or any(part.get("nullable") is True for part in parts)):
            shape["type"] = [kind, "null"]
        listed = flat.get("properties", {}) if kind == "object" else {}
        if kind == "array" and depth < 2 * _DEEPEST:
            waiting.append((shape.setdefault("items", {}), name, flat.get("items"), depth + bool(name)))
        elif listed and depth < _DEEPEST and (not depth or len(listed) <= left):
            left -= len(listed)
            shape["properties"] = {str(key): {} for key in listed}
            if isinstance(required := flat.get("required"), list):
                shape["required"] = [key for key in listed if key in required]
            shape |= {"additionalProperties": True} if any(map(schemas.is_open, parts)) else {}
            waiting += [(shape["properties"][str(key)], str(key), inner, depth + 1) for key, inner in listed.items()]
    return top


def _scalar(flat: Mapping[str, Any], parts: list[dict[str, Any]]) -> Shape:
    shape: Shape = {"type": flat["type"]} if flat["type"] in _TYPES.values() else {}
    if flat.get("format") in _FORMATS:
        shape["format"] = flat["format"]
    elif flat["type"] == "integer" and money.speaks_of_minor_units(flat):
        shape["format"] = "cents"
    if flat["type"] in ("integer", "number") and named_in(about := str(flat.get("description", ""))[:200]):
        shape["description"] = about  # It names a currency, which an admin is asked to confirm.
    choices = [choice for part in parts if isinstance(part.get("enum"), list) for choice in part["enum"]]
    if flat["type"] == "string" and 0 < len(choices) <= _MOST_CHOICES:
        shape["enum"] = list(dict.fromkeys(str(choice) for choice in choices if choice is not None))
    return shape


def inferred(sample: Any, depth: int = 0) -> Shape:
    """The names and types in a reply. None of its values are kept, nor keys that look like values."""
    shape: Shape = {"type": kind} if (kind := _TYPES.get(type(sample))) else {}
    if isinstance(sample, str):
        if form := next((name for name, pattern in _TIMES.items() if re.fullmatch(pattern, sample)), ""):
            shape["format"] = form
    elif isinstance(sample, list) and depth < 2 * _DEEPEST:
        for item in sample[:_MOST_ITEMS]:
            shape["items"] = merged(shape.get("items", {}), inferred(item, depth + 1))
    elif isinstance(sample, dict) and sample and depth < 2 * _DEEPEST and not any(map(_DATA_AS_KEY.search, sample)):
        shape["properties"] = {name: inferred(item, depth + 1) for name, item in sample.items()}
        shape["required"] = [name for name, item in sample.items() if item is not None]
    return shape


def merged(known: Mapping[str, Any], more: Mapping[str, Any]) -> Shape:
    """Both shapes' fields. What is known stands, since one sample shows only some of what can come."""
    shape = {**more, **known}
    if {str(known.get("type")), str(more.get("type"))} == {"integer", "number"}:
        shape["type"] = "number"
    if "items" in known and "items" in more:
        shape["items"] = merged(known["items"], more["items"])
    if "properties" in known and "properties" in more:
        ours, theirs = known["properties"], more["properties"]
        shape["properties"] = {name: merged(ours.get(name, {}), theirs.get(name, {})) for name in {**ours, **theirs}}
        always = known.get("required", more.get("required", []))
        shape["required"] = [name for name in always if name in more.get("required", always)]
    return shape
