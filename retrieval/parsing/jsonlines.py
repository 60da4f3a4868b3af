"""JSON Lines: one record a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from retrieval.parsing.blocks import Parsed, Unreadable, squeeze
from retrieval.parsing.decoding import decode

_MOST_WARNINGS = 10
_SPREAD_OUT = re.compile(r'\s*(\[\s*)?\{ *\n\s+"')


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    text = decode(content, parsed)
    try:
        values = [_load(text)]
    except (ValueError, RecursionError) as error:
        if _SPREAD_OUT.match(text) and isinstance(error, json.JSONDecodeError) and not error.msg.startswith("Extra"):
            # Its lines are parts of records, and a part that happens to be valid would mean nothing.
            raise Unreadable(f"It is not valid JSON: see line {error.lineno}, column {error.colno}.") from None
        values = _lines(text, parsed)
    for value in values:
        for record in value if _holds_records(value) or (len(values) == 1 and isinstance(value, list)) else [value]:
            parsed.add(record_text(record), alone=True)
    return parsed


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(isinstance(item, dict | list) for item in value)


def record_text(record: Any) -> str:
    return " | ".join(_fields(record, ""))


def _load(text: str) -> Any:
    return json.loads(text, parse_float=str, parse_int=str, strict=False)  # Numbers stay as they were written.


def _lines(text: str, parsed: Parsed) -> list[Any]:
    records, bad = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if record := line.strip().lstrip("\ufeff").rstrip(","):
                records.append(_load(record))
        except (ValueError, RecursionError):
            bad.append(number)
    if bad and not records:
        raise Unreadable("It is not valid JSON, neither as a whole nor line by line.")
    parsed.warnings += [f"Line {number} is not valid JSON, and was left out." for number in bad[:_MOST_WARNINGS]]
    if more := len(bad[_MOST_WARNINGS:]):
        parsed.warnings.append(f"Further lines that are not valid JSON, and were left out: {more:,}.")
    return records


def _fields(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        # Without a number, one record's fields would run into the next one's.
        is_numbered = _holds_records(value)
        for number, item in enumerate(value, 1):
            yield from _fields(item, f"{path}[{number}]" if is_numbered else path)
    elif value is not None and (text := squeeze(str(value).lower() if isinstance(value, bool) else str(value))):
        yield f"{path}: {text}" if path else text
