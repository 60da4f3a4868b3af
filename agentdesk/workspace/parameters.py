"""Slips in a tool's parameters that JSON Schema lets pass, and that would leave an argument unchecked."""

import difflib
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator

from agentdesk.core.expressions import suggest
from agentdesk.workspace.problems import Path, Problem
from agentdesk.workspace.validation import unknown_key

_KEYWORDS = {
    *Draft202012Validator.VALIDATORS,
    *("title", "description", "default", "example", "examples", "currency", "deprecated", "readOnly", "writeOnly"),
    *("minContains", "maxContains", "additionalItems", "$defs", "$comment", "$schema", "then", "else"),
}
_SHORT_FORMS = {"min": "minimum", "max": "maximum", "regex": "pattern", "choices": "enum"}
_OPENING = {"allOf", "anyOf", "oneOf", "$ref", "additionalProperties", "patternProperties"}


def slips(schema: Any, path: Path = ()) -> Iterator[Problem]:
    """Other unknown keywords are left alone: imported schemas carry their own."""
    if not isinstance(schema, dict):
        return
    for key in (key for key in schema if key not in _KEYWORDS and not key.startswith("x-")):
        if meant := _SHORT_FORMS.get(key) or next(iter(difflib.get_close_matches(key, _KEYWORDS, 1, 0.8)), ""):
            yield Problem((*path, key), f"JSON Schema would ignore `{key}`. Did you mean `{meant}`?")
        elif schema[key] is None:
            yield Problem((*path, key), unknown_key(key, [], value=None))
        elif not path and "properties" not in schema and isinstance(schema[key], dict) and "type" in schema[key]:
            yield Problem((key,), f"An argument such as `{key}` goes under `properties`.")
    properties = schema.get("properties", {})
    for index, name in enumerate(schema.get("required", []) if properties and not _OPENING & set(schema) else []):
        if name not in properties:
            message = f"`{name}` is required, but is not among the properties. {suggest(name, properties)}"
            yield Problem((*path, "required", index), message.strip())
    for name, inner in properties.items():
        yield from slips(inner, (*path, "properties", name))
    yield from slips(schema.get("items"), (*path, "items"))
