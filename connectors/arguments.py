"""A tool's arguments: checked against its JSON Schema, and shown to people."""

import copy
import json
import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from agentdesk.core import money
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import as_text, suggest
from agentdesk.core.values import clean_text
from connectors import schemas
from connectors.models import Tool
from connectors.wording import explain

_DEEPEST = 32
_formats = FormatChecker()


@_formats.checks("date-time", raises=ValueError)
def _is_moment(value: object) -> bool:
    return not isinstance(value, str) or datetime.fromisoformat(value).tzinfo is not None


@_formats.checks("email")
def _is_email(value: object) -> bool:
    return not isinstance(value, str) or bool(re.fullmatch(r'[^\s@<>,;:"()\[\]\\]+@[\w-]+(\.[\w-]+)*', value))


@_formats.checks("uri")
def _is_uri(value: object) -> bool:
    return not isinstance(value, str) or bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:\S+", value))


@lru_cache(maxsize=2048)
def _regex(pattern: str) -> re.Pattern[str]:
    """As JSON Schema means it. Python's `$` lets a trailing newline through, and its `\\d` any script's digits."""
    strict = re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", lambda part: r"\Z" if part[0] == "$" else part[0], pattern)
    return re.compile(strict, re.ASCII)


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _regex(pattern).search(value):
        yield ValidationError("no match")


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> Iterator[ValidationError]:
    # In binary arithmetic, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and not math.isclose(value / step, round(value / step), rel_tol=1e-14):
        yield ValidationError("no multiple")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern, "multipleOf": _multiple_of})  # type: ignore[no-untyped-call]


@lru_cache(maxsize=1024)
def _validator(schema: str) -> Any:
    return _Validator(json.loads(schema), format_checker=_formats, registry=Registry())


def check_schema(schema: Any) -> None:
    """Refuse parameters that no arguments could be checked against. `fields` is keyed by dotted path."""
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        path = ".".join(map(str, error.path))
        message = f"The parameters are not valid JSON Schema{f' at `{path}`' if path else ''}: {error.message}."
        raise InvalidInput(message, fields={path: message}) from None
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise InvalidInput("The parameters must be of type object.")
    for reference in schemas.references(schema):
        if schemas.lookup(schema, reference) is None:
            raise InvalidInput(f"The parameters refer to {reference}, which is not inside them.")


def validate(tool: Tool, arguments: Any) -> dict[str, Any]:
    """The arguments with their defaults, in the schema's order."""
    if not isinstance(arguments, Mapping):
        raise InvalidInput("The arguments must be an object of names and values.")
    problems: dict[str, str] = {}
    values: dict[str, Any] = _normalised(arguments, tool.parameters, tool.parameters, (), problems)
    try:
        for error in _validator(json.dumps(tool.parameters)).iter_errors(values):
            for path, text in explain(error):
                _note(problems, path, text)
    except (Unresolvable, RecursionError, re.error):
        raise InvalidInput(f"The parameters of {tool.name} are broken. An admin has to repair them.") from None
    if problems:
        raise InvalidInput(" ".join(problems.values()), fields=problems)
    return values


def _note(problems: dict[str, str], path: tuple[str | int, ...], text: str) -> None:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in path).lstrip(".")
    problems.setdefault(clean_text(str(path[0])) if path else "", clean_text(f"{place or 'The request'} {text}"))


def _normalised(value: Any, schema: Any, root: Any, path: tuple[str | int, ...], problems: dict[str, str]) -> Any:
    parts = schemas.parts(schema, root)
    if len(path) > _DEEPEST:
        _note(problems, path[:1], "is nested too deeply.")
    elif isinstance(value, Mapping):
        return _normalised_object(value, parts, root, path, problems)
    elif isinstance(value, list | tuple):
        items = {"anyOf": [part["items"] for part in parts if "items" in part]}
        return [_normalised(item, items, root, (*path, index), problems) for index, item in enumerate(value)]
    elif isinstance(value, str) and value != clean_text(value):
        _note(problems, path, "holds a character that cannot be stored.")
    elif isinstance(value, int | float) and not abs(value) < 2**63:
        _note(problems, path, "is not a number that can be used.")
    elif isinstance(value, float) and value.is_integer() and "integer" in schemas.types(parts):
        return int(value)
    else:
        return value
    return None


def _normalised_object(
    value: Mapping[str, Any], parts: list[Any], root: Any, path: tuple[str | int, ...], problems: dict[str, str]
) -> dict[str, Any]:
    listed = schemas.properties(parts)
    given = {**copy.deepcopy(schemas.defaults(parts[0], root) if parts else {}), **value}
    # A nested object that lists nothing is free-form. The arguments themselves never are, unless they say so.
    closed = (listed or not path) and not any(schemas.is_open(part) for part in parts)
    for name in given:
        if name != clean_text(name) or (closed and name not in listed):
            _note(problems, (*path, name), f"is not an argument of this tool. {suggest(name, listed)}".strip())
    names = [*(name for name in listed if name in given), *(name for name in given if name not in listed)]
    return {name: _normalised(given[name], listed.get(name, {}), root, (*path, name), problems) for name in names}


def secret_names(tool: Tool) -> set[str]:
    """Arguments that are secret, or that hold a secret somewhere inside."""
    listed = schemas.properties(schemas.parts(tool.parameters, tool.parameters))
    return {name for name, schema in listed.items() if schemas.holds_secret(schema, tool.parameters)}


def display(schema: Mapping[str, Any], value: Any) -> str:
    if isinstance(value, list) and isinstance(schema.get("items"), Mapping):
        return ", ".join(display(schema["items"], item) for item in value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        currency = str(schema.get("currency", "USD"))
        if schema.get("format") == "cents":
            return money.format_cents(round(value), currency)
        if schema.get("format") == "money":
            return money.format_amount(value, currency)
    if schema.get("format") == "money" and isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", value):
        return display(schema, float(value))
    return as_text(value)
