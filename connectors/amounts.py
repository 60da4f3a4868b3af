"""Which of a call's arguments are money, and in which currency."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from agentdesk.core import money
from agentdesk.core.currency_calls import DECLARED
from agentdesk.core.expressions import as_text
from connectors import schemas

Path = tuple[str | int, ...]
_DEEPEST = 4


def fixed(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The currency of each parameter that is always in one, by its dotted path."""
    return _fixed(json.dumps(parameters))


def declaration(variable: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """What a scope needs beside the arguments, so that `cents()` and `money()` know their currencies."""
    return {DECLARED: {f"{variable}.{path}": currency for path, currency in fixed(parameters).items()}}


def currency_of(parameters: Mapping[str, Any], arguments: Any = None, state: Any = None) -> str:
    """The one currency that a call is in, or "" if nothing says so."""
    found = money.of_call(fixed(parameters).values(), arguments, state)
    return found.pop() if len(found) == 1 else ""


def objections(parameters: Mapping[str, Any], arguments: Any, state: Any = None) -> Iterator[tuple[Path, str]]:
    """Each amount that its currency does not have, with the rest of a sentence about it."""
    around = currency_of(parameters, arguments, state)
    for path, unit, value in _amounts(arguments, parameters, parameters, (), around):
        if (number := money.exact(value)) is None:
            yield path, "must be an amount in plain digits, with a dot before any decimals."
        elif objection := unit.objection(unit.amount(number)):
            yield path, objection
        elif (
            isinstance(value, float) and number.adjusted() + unit.places >= money.MOST_DIGITS and money.decimals(number)
        ):
            yield path, "has more digits than can be sent exactly."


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
    unit, number = money.unit_of(name, flat, currency), money.exact(value)
    return unit.show(number) if unit and number is not None else as_text(value)


def _amounts(value: Any, schema: Any, root: Any, path: Path, currency: str) -> Iterator[tuple[Path, money.Unit, Any]]:
    flat = schemas.flat(schema, root)
    if isinstance(value, Mapping):
        for key, item in value.items():
            inner = flat.get("properties", {}).get(key)
            yield from _amounts(item, inner, root, (*path, key), money.stated(value, key) or currency)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _amounts(item, flat.get("items"), root, (*path, index), currency)
    elif value is not None and flat.get("format") in ("cents", "money"):
        name = next(step for step in reversed(path) if isinstance(step, str))
        if unit := money.unit_of(name, flat, currency):
            yield path, unit, value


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
