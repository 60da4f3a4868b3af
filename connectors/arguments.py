"""A tool's arguments, checked against its JSON Schema."""

import copy
import json
import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from agentdesk.core import snapshot
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import suggest
from agentdesk.core.long_numbers import Digits
from agentdesk.core.plain import OUR_FAULT, Explained, joined
from agentdesk.core.sentences import say
from agentdesk.core.sentences.objections import Objection
from agentdesk.core.values import clean_text
from connectors import amounts, schemas
from connectors.models import Tool
from connectors.wording import explain, label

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


def _type(validator: Any, wanted: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    if value is not None or schema.get("nullable") is not True:  # As OpenAPI 3.0 writes it.
        yield from Draft202012Validator.VALIDATORS["type"](validator, wanted, value, schema)


_OWN_CHECKS = {"pattern": _pattern, "multipleOf": _multiple_of, "type": _type}
_Validator = validators.extend(Draft202012Validator, _OWN_CHECKS)  # type: ignore[no-untyped-call]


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
            for path, text in explain(error, amounts.currency_of(amounts.schema_of(tool), values)):
                _note(problems, path, text, tool.parameters)
    except (Unresolvable, RecursionError, re.error):
        broken = f"The parameters of {tool.name} are broken. An admin has to repair them."
        raise InvalidInput(Explained(broken, OUR_FAULT)) from None
    if problems:
        raise InvalidInput(joined(problems.values()), fields=problems)
    check_amounts(tool, values, awaits_records=tool.writes and bool(tool.contract.get("state")))
    return values


def check_amounts(
    tool: Tool, arguments: Mapping[str, Any], state: Mapping[str, Any] | None = None, *, awaits_records: bool = False
) -> None:
    """Refuse an amount that its currency does not have. The state may be what says which currency that is."""
    problems: dict[str, str] = {}
    for path, text in amounts.objections(amounts.schema_of(tool), arguments, state, awaits_records):
        _note(problems, path, text, tool.parameters)
    if problems:
        raise InvalidInput(joined(problems.values()), fields=problems)


def allows_null(schema: Any, root: Mapping[str, Any]) -> bool:
    try:
        return bool(_validator(json.dumps(root)).evolve(schema=schema).is_valid(None))
    except (Unresolvable, RecursionError):
        return False


def without_idle_nulls(value: Any, schema: Any, root: Mapping[str, Any]) -> Any:
    """Models write null for what they do not give. Where null is allowed it is a value, such as "nobody", and stays."""
    flat = schemas.flat(schema, root)
    if isinstance(value, list):
        return [without_idle_nulls(item, flat.get("items"), root) for item in value]
    if not isinstance(value, dict) or "properties" not in flat:
        return value
    listed = flat["properties"]
    return {
        name: without_idle_nulls(item, listed.get(name), root)
        for name, item in value.items()
        if item is not None
        or name in flat.get("required", [])
        or allows_null(listed.get(name, flat.get("additionalProperties", False)), root)
    }


def _note(problems: dict[str, str], path: tuple[str | int, ...], text: Objection, root: Mapping[str, Any]) -> None:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in path).lstrip(".")
    listed = schemas.properties(schemas.parts(root, root))
    names = [
        say("field.name.item", number=part + 1) if isinstance(part, int) else label(part[:60]).lower()
        for part in path[1:]
    ]
    field = (
        label(str(path[0])[:60], schemas.flat(listed.get(str(path[0])), root)) if path else say("field.name.whole_form")
    )
    where = f"{field} ({', '.join(names)})" if names else field
    problem = Explained(clean_text(f"{place or 'The request'} {text}"), clean_text(text.about(where)))
    problems.setdefault(clean_text(str(path[0])) if path else "", problem)


def _normalised(value: Any, schema: Any, root: Any, path: tuple[str | int, ...], problems: dict[str, str]) -> Any:
    parts = schemas.parts(schema, root)
    if len(path) > _DEEPEST:
        _note(problems, path[:1], Objection("field.too_deep"), root)
    elif isinstance(value, Mapping):
        return _normalised_object(value, parts, root, path, problems)
    elif isinstance(value, list | tuple):
        items = {"anyOf": [part["items"] for part in parts if "items" in part]}
        return [_normalised(item, items, root, (*path, index), problems) for index, item in enumerate(value)]
    elif isinstance(value, Digits) and "string" not in schemas.types(parts):
        _note(problems, path, Objection("field.too_many_digits"), root)
    elif isinstance(value, str) and value != clean_text(value):
        _note(problems, path, Objection("field.bad_character"), root)
    elif isinstance(value, int | float) and not abs(value) < 2**63:
        _note(problems, path, Objection("field.bad_number"), root)
    elif isinstance(value, float) and value.is_integer() and "integer" in schemas.types(parts):
        return int(Decimal(repr(value)))
    elif isinstance(value, float) and any(part.get("format") in ("cents", "money") for part in parts):
        return amounts.without_noise(value)
    elif isinstance(value, Digits):
        return str(value)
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
            cause = f"is not an argument of this tool. {suggest(name, listed)}".strip()
            _note(problems, (*path, name), Objection("field.not_wanted", cause=cause), root)
    names = [*(name for name in listed if name in given), *(name for name in given if name not in listed)]
    return {name: _normalised(given[name], listed.get(name, {}), root, (*path, name), problems) for name in names}


@snapshot.derived
def secret_names(tool: Tool) -> set[str]:
    """Arguments that are secret, or that hold a secret somewhere inside."""
    listed = schemas.properties(schemas.parts(tool.parameters, tool.parameters))
    return {name for name, schema in listed.items() if schemas.holds_secret(schema, tool.parameters)}
