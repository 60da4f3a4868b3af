"""What a number or a text stands for: an amount, a time, or itself. It is guessed here, and an admin confirms it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.utils import timezone

from agentdesk.core import money
from agentdesk.core.money.currency_words import named_in

_WORDS = {
    "string": "Text",
    "number": "A number",
    "cents": "Money: 4550 is 45.50",
    "money": "Money: 45.5 is 45.50",
    "date": "A date",
    "date-time": "A date and time, with its zone",
    "unix-time": "A time, counted from 1970",
}
_BY_TYPE: dict[str | None, tuple[str, ...]] = {
    "string": ("string", "money", "date", "date-time"),
    "integer": ("number", "cents", "money", "unix-time"),
    "number": ("number", "money"),
    None: ("string", "number", "cents", "money", "date", "date-time", "unix-time"),
}
_TYPES = {"cents": "integer", "unix-time": "integer", "number": "number", "money": "number"}
_LOCAL = "local "
_AMOUNT = re.compile(
    r"(?<![a-z])(amount|total|subtotal|balance|price|fee|cost|refunded|paid|tax|salary|deposit|rent|budget)(?![a-z])"
)
_NO_AMOUNT = re.compile(r"(?<![a-z])(count|id|rate|percent|percentage|pages|items|results|days)(?![a-z])")
_TIME = re.compile(r"(?<![a-z])(created|updated|modified|expires|at|date|time|timestamp|ts)$")


def of(name: str, schema: Mapping[str, Any]) -> str:
    """What the product takes it for now. `schema` is flat."""
    if unit := money.unit_of(name, {**schema, "type": schema["type"] or []}):
        return "cents" if unit.is_minor else "money"
    if schema.get("timezone"):
        return f"{_LOCAL}{schema['timezone']}"
    if schema.get("format") in ("date", "date-time", "unix-time"):
        return str(schema["format"])
    return {"string": "string", "integer": "number", "number": "number"}.get(schema["type"], "")


def guess(name: str, schema: Mapping[str, Any], beside: Iterable[str]) -> str:
    known, words = of(name, schema), re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if schema.get("format") == "local-date-time":
        return f"{_LOCAL}{timezone.get_current_timezone_name()}"
    is_amount = currency_in([schema]) or (_AMOUNT.search(words) and not _NO_AMOUNT.search(words))
    if known == "number" and is_amount:
        return "cents" if schema["type"] == "integer" and money.currency_key(beside) else "money"
    return "unix-time" if known == "number" and schema["type"] == "integer" and _TIME.search(words) else known


def currency_in(described: Iterable[Mapping[str, Any]]) -> str:
    """The one currency that these fields' descriptions name, if there is one."""
    named = [codes for schema in described for codes in named_in(str(schema.get("description", "")))]
    found = frozenset.intersection(*named) if named else frozenset()
    return min(found) if len(found) == 1 else ""


def choices(name: str, schema: Mapping[str, Any], *, in_reply: bool) -> dict[str, str]:
    """Empty where there is nothing to decide."""
    known, form = of(name, schema), schema.get("format")
    if schema.get("enum") or (form and form not in (*_WORDS, "local-date-time")) or not (known or in_reply):
        return {}
    if money.unit_of(name, {**schema, "format": "", "type": schema["type"] or []}):  # Its name or description says so.
        return {known: _WORDS[known]}
    offered = {key: _WORDS[key] for key in _BY_TYPE.get(schema["type"], ()) if in_reply or key != "unix-time"}
    if in_reply and "date-time" in offered:
        zones = filter(None, ("UTC", timezone.get_current_timezone_name(), schema.get("timezone")))
        offered |= {f"{_LOCAL}{zone}": f"A date and time in {zone}" for zone in zones}
    return offered and {known: _WORDS.get(known, "Not known"), **offered} if known not in offered else offered


def given(schema: Mapping[str, Any], kind: str | None, meaning: str) -> dict[str, Any]:
    """The schema, whose type is `kind`, with this meaning."""
    plain = {key: value for key, value in schema.items() if key not in ("format", "timezone", "currency")}
    plain |= {} if kind else {"type": _TYPES.get(meaning, "string")}
    if meaning.startswith(_LOCAL):
        return {**plain, "format": "date-time", "timezone": meaning.removeprefix(_LOCAL)}
    return plain if meaning in ("string", "number") else {**plain, "format": meaning}
