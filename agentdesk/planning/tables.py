"""A tool's reply as Markdown that people can read."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone

from agentdesk.core import money, sentences
from agentdesk.core.sentences import say
from approvals.display import cards
from approvals.text import wording

_ROWS = 25
_COLUMNS = 7
_LONGEST = 600
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#+-](?=\s|#)")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)] )")
_ANY_WORDS = {"sentences": dict.fromkeys(["table.field", "table.value", "table.only_the_first"], "\0")}


def escaped(text: str) -> str:
    """Other people's text stays text: no links, images or broken tables."""
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def in_markdown(key: str, **values: object) -> str:
    """A fixed sentence, in which each value stays text."""
    return say(key, **{name: escaped(str(value)) for name, value in values.items()})


def as_described_in(text: str, value: Any) -> str:
    """The value's table as this reply has it, though its fixed words may have been reworded since."""
    if (table := described(value)) in text:
        return table
    with sentences.of(_ANY_WORDS):
        found = re.search(re.escape(described(value)).replace("\0", "[^|\n]+"), text)
    return found[0] if found else table


def described(value: Any, currency: str = "") -> str:
    if isinstance(value, Mapping) and value:
        return _record(value, currency)
    if isinstance(value, list) and value:
        return _list(value, currency)
    return say("table.empty") if value in (None, "", [], {}) else escaped(str(value)[: 10 * _LONGEST])


def _record(record: Mapping[str, Any], currency: str) -> str:
    lists = {name: item for name, item in record.items() if _is_table(item)}
    if len(record) == 1 and isinstance(inner := next(iter(record.values())), Mapping | list):
        return described(inner, currency)
    rows = [
        [_label(name), _cell(name, item, money.stated(record, name) or currency)]
        for name, item in record.items()
        if name not in lists
    ]
    parts = [_table([escaped(say("table.field")), escaped(say("table.value"))], rows)] if rows else []
    for name, items in lists.items():
        listed = list(items.values()) if isinstance(items, Mapping) else items
        parts.append(f"**{_label(name)}**\n\n{_list(listed, money.stated(record) or currency)}")
    return "\n\n".join(parts)


def _is_table(value: Any) -> bool:
    items = list(value.values()) if isinstance(value, Mapping) else value
    return isinstance(items, list) and bool(items) and all(isinstance(item, Mapping) and item for item in items)


def _list(items: Sequence[Any], currency: str) -> str:
    more = "\n\n" + say("table.only_the_first", shown=_ROWS, total=len(items)) if len(items) > _ROWS else ""
    if not _is_table(items):
        return "\n".join(f"- {_cell('', item, currency)}" for item in items[:_ROWS]) + more
    names = list(dict.fromkeys(name for item in items[:_ROWS] for name in item))
    names = sorted(names, key=lambda name: any(isinstance(item.get(name), Mapping | list) for item in items))[:_COLUMNS]
    rows = [
        [_cell(name, item.get(name), money.stated(item, name) or currency) for name in names] for item in items[:_ROWS]
    ]
    return _table([_label(name) for name in names], rows) + more


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _label(name: str) -> str:
    return escaped(cards.label_of(name))


def _cell(name: str, value: Any, currency: str) -> str:
    text = _text(name, value, currency)
    return escaped(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")


def _text(name: str, value: Any, currency: str) -> str:
    if isinstance(value, Mapping) and value:
        texts = {key: _text(key, item, money.stated(value, key) or currency) for key, item in value.items()}
        return ", ".join(f"{wording.label(key).lower()}: {text}" for key, text in texts.items())
    if isinstance(value, list) and value:
        return "; ".join(_text(name, item, currency) for item in value)
    if isinstance(value, str) and cards.MOMENT.fullmatch(value):
        try:
            return f"{timezone.localtime(datetime.fromisoformat(value)):%Y-%m-%d %H:%M %Z}"
        except (ValueError, OverflowError):
            return value
    return wording.show(name, value, currency=currency)
