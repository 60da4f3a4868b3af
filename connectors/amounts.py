"""Which of a call's arguments are money, and in which currency."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from agentdesk.core import money, snapshot
from agentdesk.core.expressions import as_text
from agentdesk.core.expressions.currency_calls import DECLARED, SENT
from agentdesk.core.sentences import either, say
from agentdesk.core.sentences.objections import Objection
from connectors import schemas
from connectors.models import Tool

Path = tuple[str | int, ...]
_DEEPEST = 4
_CONSTANT_OR_PATH = r"""['"]([A-Za-z]{3})['"]|((?:args|state)(?:\.\w+)+)"""
_ENTRY = re.compile(rf"""['"]([\w-]+)['"]\s*:\s*(?:{_CONSTANT_OR_PATH})\s*[,}}]""")


def schema_of(tool: Tool, parameters: Mapping[str, Any] | None = None) -> Mapping[str, Any]:
    """The tool's parameters, or these of them, with a note of any currency that its request sends beside them."""
    parameters = tool.parameters if parameters is None else parameters
    return {**parameters, SENT: sent} if (sent := _sent_by(tool)) else parameters


@snapshot.derived
def _sent_by(tool: Tool) -> list[str]:
    shapes = [tool.call.get(part) for part in ("query", "headers", "body", "arguments", "values")]
    return sorted(set(_sent(shapes, tool.contract.get("let") or {})))


def _sent(shape: Any, let: Mapping[str, Any], is_currency: bool = False) -> Iterator[str]:
    if isinstance(shape, Mapping):
        for name, item in shape.items():
            yield from _sent(item, let, is_currency or money.speaks_of_currency(name))
    elif isinstance(shape, list):
        for item in shape:
            yield from _sent(item, let, is_currency)
    elif isinstance(shape, str):
        source = str(let.get(shape, shape)).strip()
        if is_currency and (found := re.fullmatch(_CONSTANT_OR_PATH, source)):
            yield found[1] or found[2]
        yield from (code or path for name, code, path in _ENTRY.findall(source) if money.speaks_of_currency(name))


def fixed(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The currency of each parameter that is always in one, by its dotted path."""
    return _fixed(json.dumps(parameters))


def declaration(variable: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """What a scope needs beside the arguments, so that `cents()` and `money()` know their currencies."""
    declared = {DECLARED: {f"{variable}.{path}": currency for path, currency in fixed(parameters).items()}}
    return {**declared, SENT: parameters[SENT]} if SENT in parameters else declared


def currencies_of(parameters: Mapping[str, Any], arguments: Any = None, state: Any = None) -> set[str]:
    """Each currency that an amount of this call could be in, if it has none of its own."""
    return money.of_call(fixed(parameters).values(), arguments, state, parameters.get(SENT, ()))


def currency_of(parameters: Mapping[str, Any], arguments: Any = None, state: Any = None) -> str:
    """The one currency that a call is in, or "" if nothing says so."""
    found = currencies_of(parameters, arguments, state)
    return found.pop() if len(found) == 1 else ""


def is_settled(parameters: Mapping[str, Any], arguments: Any) -> bool:
    """Whether the parameters or the arguments say what the currency is, so that no record can."""
    return bool(fixed(parameters) or money.stated(arguments))


def objections(
    parameters: Mapping[str, Any], arguments: Any, state: Any = None, awaits_records: bool = False
) -> Iterator[tuple[Path, Objection]]:
    """Each amount that its currency does not have, or whose currency is in doubt."""
    around = currencies_of(parameters, arguments, state)
    for path, name, schema, beside, value in _amounts(arguments, parameters, parameters, (), ""):
        own = money.declared(name, schema) or beside
        unit = money.unit_of(name, schema, own or min(around, default=""))
        if unit is None:
            continue
        if not own and len(around) > 1:
            cause = f"could be in {' or '.join(sorted(around))}. The tool has to say which currency it is in."
            yield path, Objection("field.currency_unsure", cause=cause, currencies=either(sorted(around)))
        elif schema.get("format") not in ("cents", "money"):
            continue
        elif (number := money.exact(value)) is None:
            yield path, Objection("field.not_an_amount")
        elif awaits_records and not (own or around or unit.is_minor) and money.decimals(number) <= money.MOST_PLACES:
            continue
        elif objection := unit.objection(unit.amount(number)):
            yield path, objection
        elif (
            isinstance(value, float) and number.adjusted() + unit.places >= money.MOST_DIGITS and money.decimals(number)
        ):
            yield path, Objection("field.too_many_digits")


def amounts_in(parameters: Mapping[str, Any], arguments: Any, state: Any = None) -> Iterator[tuple[Path, str, Decimal]]:
    """Each amount of a call, with its currency, in whole units of that."""
    around = currency_of(parameters, arguments, state)
    for path, name, schema, beside, value in _amounts(arguments, parameters, parameters, (), ""):
        unit, number = money.unit_of(name, schema, beside or around), money.exact(value)
        if unit and number is not None:
            yield path, unit.currency, unit.amount(number)


def without_noise(value: float) -> float:
    """A computed 4.550000000000001 is shown as 4.55, so 4.55 is what must be sent."""
    return float(money.exact(value) or 0)


def display(name: str, value: Any, schema: Any = None, currency: str = "", root: Any = None) -> str:
    """A value as people read it, with every amount in it in its currency."""
    root = root or schema
    flat = schemas.flat(schema, root)
    if isinstance(value, list):
        return ", ".join(display(name, item, flat.get("items"), currency, root) for item in value)
    if isinstance(value, Mapping):
        listed = flat.get("properties", {})
        return ", ".join(
            f"{key}: {display(key, item, listed.get(key), money.stated(value, key) or currency, root)}"
            for key, item in value.items()
        )
    if isinstance(value, bool):
        return say("value.yes_in_a_line" if value else "value.no_in_a_line")
    unit, number = money.unit_of(name, flat, currency), money.exact(value)
    return unit.show(number) if unit and number is not None else as_text(value)


def _amounts(
    value: Any, schema: Any, root: Any, path: Path, currency: str
) -> Iterator[tuple[Path, str, Mapping[str, Any], str, Any]]:
    """Each plain value, with its path, name and schema, and the currency that is given beside it."""
    flat = schemas.flat(schema, root)
    if isinstance(value, Mapping):
        for key, item in value.items():
            inner = flat.get("properties", {}).get(key)
            yield from _amounts(item, inner, root, (*path, key), money.stated(value, key) or currency)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _amounts(item, flat.get("items"), root, (*path, index), currency)
    elif value is not None and path:
        yield path, next(step for step in reversed(path) if isinstance(step, str)), flat, currency, value


@lru_cache(maxsize=1024)
def _fixed(parameters: str) -> dict[str, str]:
    root = json.loads(parameters)

    def walk(schema: dict[str, Any], path: str) -> Iterator[tuple[str, str]]:
        for name, inner in schema.get("properties", {}).items():
            flat = schemas.flat(inner, root)
            flat = schemas.flat(flat["items"], root) if "items" in flat else flat
            is_number = money.unit_of(name, flat) or "currency" in flat or flat["type"] in ("integer", "number")
            if is_number and (currency := money.declared(name, flat)):
                yield path + name, currency
            if path.count(".") < _DEEPEST:
                yield from walk(flat, f"{path}{name}.")

    return dict(walk(schemas.flat(root, root), ""))
