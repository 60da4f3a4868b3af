"""A live record as a card: what it is, its amounts, its other fields, and its lists as tables."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import IntEnum
from typing import Any

from agentdesk.core import money
from agentdesk.core.expressions.moments import moment
from agentdesk.core.sentences import say
from approvals.contract import paths
from approvals.text import wording
from connectors.replies import at

Shape = Mapping[str, Any]

_UNKNOWN: Shape = {}
FIELDS_IN_SIGHT = 10
MOST_FIELDS = 200
MOST_ROWS = 25
MOST_COLUMNS = 6
_DEEPEST = 2
_LONG_TEXT = 28
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:\d\d)")
# Only in a field with such a name is `on_hold` a word. Elsewhere it may be an id, which has to stay as it is spelt.
_CODE_NAME = re.compile(r"(?i)(status|state|stage|type|kind|priority|method|reason)$")
_CODE = re.compile(r"[a-z]+(_[a-z]+)*|[A-Z]+(_[A-Z]+)+")


class Kind(IntEnum):
    """In the order in which a card shows them."""

    AMOUNT = 0
    PLAIN = 1
    TIME = 2
    LONG = 3
    EMPTY = 4


@dataclass(frozen=True)
class Field:
    label: str
    text: str
    kind: Kind = Kind.PLAIN
    moment: datetime | None = None
    was: str = ""
    """The earlier value, if it has changed."""
    is_new: bool = False
    """It is in a row that has been added."""

    @property
    def is_amount(self) -> bool:
        return self.kind == Kind.AMOUNT


@dataclass(frozen=True)
class Table:
    label: str
    rows: list[list[Field]]
    rows_left_out: int
    columns_left_out: list[str]


@dataclass
class Card:
    label: str
    id: Field | None = None
    status: Field | None = None
    amounts: list[Field] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    folded: list[Field] = field(default_factory=list)
    fields_left_out: int = 0
    parts: list["Card"] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


def compared(
    now: Mapping[str, Any], then: Mapping[str, Any], currency: str = "", shape: Shape = _UNKNOWN
) -> list[Card]:
    """A card for each named record, with what differs from `then` marked. `shape` has theirs as its fields."""
    return [
        card_of(label_of(name), record, then.get(name, record), currency, shape=at(shape, name))
        for name, record in now.items()
    ]


def card_of(label: str, now: Any, then: Any, currency: str = "", depth: int = 0, shape: Shape = _UNKNOWN) -> Card:
    if not isinstance(now, Mapping) or not now:
        if _is_table(now):
            return Card(label, tables=[_table("", now, then, currency, shape)])
        return Card(label, fields=[_field("", now, then, currency, shape)])
    then = then if isinstance(then, Mapping) else {}
    if len(now) == 1 and isinstance(inner := next(iter(now.values())), Mapping | list) and not depth and inner:
        name = next(iter(now))
        return card_of(label, inner, then.get(name), money.stated(now) or currency, shape=at(shape, name))

    card, fields = Card(label), {}
    for name in _in_order({**then, **now}):
        value, before, its_currency = now.get(name), then.get(name), money.stated(now, name) or currency
        if _is_table(value):
            card.tables.append(_table(label_of(name), value, before, its_currency, at(shape, name)))
        elif isinstance(value, Mapping) and value and depth < _DEEPEST:
            card.parts.append(card_of(label_of(name), value, before, its_currency, depth + 1, at(shape, name)))
        else:
            fields[name.lower() if name.lower() in ("id", "status") else name] = _field(
                name, value, before, its_currency, at(shape, name)
            )
    card.id, card.status = (
        fields.pop(name) if name in fields and fields[name].kind == Kind.PLAIN else None for name in ("id", "status")
    )
    for each in sorted(fields.values(), key=lambda each: each.kind):
        if each.is_amount:
            card.amounts.append(each)
        elif each.was or len(card.fields) < FIELDS_IN_SIGHT:
            card.fields.append(each)
        elif len(card.folded) < MOST_FIELDS:
            card.folded.append(each)
        else:
            card.fields_left_out += 1
    return card


def _in_order(record: Mapping[str, Any]) -> list[str]:
    """As PostgreSQL orders the keys of a stored record, so that its live reading looks the same."""
    return sorted(record, key=lambda name: (len(name), name))


def _is_table(value: Any) -> bool:
    """A list of records, or several records under their ids."""
    items = list(value.values()) if isinstance(value, Mapping) and any(map(_has_digit, value)) else value
    return isinstance(items, list) and bool(items) and all(isinstance(item, Mapping) and item for item in items)


def _has_digit(name: str) -> bool:
    return any(letter.isdigit() for letter in name)


def _rows_of(value: Any) -> Sequence[Mapping[str, Any]]:
    if not _is_table(value):
        return []
    return [{"#": key, **row} for key, row in value.items()] if isinstance(value, Mapping) else list(value)


def _table(label: str, now: Any, then: Any, currency: str, shape: Shape) -> Table:
    rows, earlier = _rows_of(now), _rows_of(then)
    shown = rows[:MOST_ROWS]
    names = _in_order({name: None for row in shown for name in row})
    columns: dict[str, list[Field]] = {name: [] for name in names}
    for place, row in enumerate(shown):
        # A row that is still there has only moved. Any other is compared with one that has gone from its place.
        gone = [old for old in earlier[place : place + 1] if old not in rows]
        old, is_new = (gone[0], False) if gone and row not in earlier else (row, row not in earlier)
        for name in names:
            cell = _field(name, row.get(name), old.get(name), money.stated(row, name) or currency, at(shape, name))
            columns[name].append(replace(cell, is_new=is_new))

    def kind(name: str) -> Kind:
        return min(cell.kind for cell in columns[name])

    kept = sorted(columns, key=lambda name: (not any(cell.was for cell in columns[name]), kind(name)))[:MOST_COLUMNS]
    names = sorted((name for name in columns if name in kept), key=lambda name: kind(name) == Kind.AMOUNT)
    return Table(
        label,
        [list(cells) for cells in zip(*(columns[name] for name in names), strict=True)],
        len(rows) - len(shown),
        [label_of(name) for name in columns if name not in kept],
    )


def _field(name: str, now: Any, then: Any, currency: str, shape: Shape) -> Field:
    shown = _shown(name, now, currency, shape)
    is_same = not any(paths.differences(then, now)) or (then is None and shown.kind == Kind.EMPTY)
    return shown if is_same else replace(shown, was=_shown(name, then, currency, shape).text)


def _shown(name: str, value: Any, currency: str, shape: Shape = _UNKNOWN) -> Field:
    label = label_of(name)
    if value is None or value in ("", [], {}):
        return Field(label, say("value.none"), Kind.EMPTY)
    if isinstance(value, Mapping):
        inner = (_shown(key, item, money.stated(value, key) or currency) for key, item in value.items())
        return Field(label, ", ".join(f"{each.label}: {each.text}" for each in inner), Kind.LONG)
    if isinstance(value, list):
        return Field(label, "; ".join(_shown(name, item, currency).text for item in value), Kind.LONG)
    if isinstance(value, bool):
        return Field(label, say("value.yes" if value else "value.no"))
    text = in_words(name, wording.show(name, value, shape, currency))
    if money.unit_of(name, shape) and money.exact(value) is not None:
        return Field(label, text, Kind.AMOUNT)
    with suppress(ValueError, TypeError, OverflowError, OSError, KeyError):
        if shape.get("format") == "unix-time" or "timezone" in shape:
            return Field(label, text, Kind.TIME, moment(value, shape.get("timezone", "")))
        if _DAY.fullmatch(text):
            day = date.fromisoformat(text)
            month = say(f"value.month.{day.month}")
            return Field(label, say("value.date", day=day.day, month=month, year=day.year), Kind.TIME)
        if MOMENT.fullmatch(text):
            return Field(label, text, Kind.TIME, datetime.fromisoformat(text))
    return Field(label, text, Kind.LONG if len(text) > _LONG_TEXT else Kind.PLAIN)


def in_words(name: str, text: str) -> str:
    """A status of `on_hold` as "on hold"."""
    return text.replace("_", " ").lower() if _CODE_NAME.search(name) and _CODE.fullmatch(text) else text


def label_of(name: str) -> str:
    return re.sub(r"(?i)\bid\b", "ID", wording.label(name))
