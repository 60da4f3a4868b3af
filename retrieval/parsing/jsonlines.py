"""JSON Lines: one record a line."""

import json
from collections.abc import Iterator
from typing import Any

from retrieval.parsing.blocks import Parsed, Unreadable, squeeze
from retrieval.parsing.decoding import decode

_MOST_WARNINGS = 10


def parse(content: bytes) -> Parsed:
    text = decode(content)
    parsed = Parsed()
    try:
        whole = _load(text)
        records = whole if isinstance(whole, list) else [whole]
    except (ValueError, RecursionError):
        records = list(_lines(text, parsed))
    if parsed.warnings and not records:
        raise Unreadable("It is not JSON Lines: no line is valid JSON.")
    for record in records:
        parsed.add(record_text(record), alone=True)
    return parsed


def record_text(record: Any) -> str:
    return " | ".join(_fields(record, ""))


def _load(text: str) -> Any:
    return json.loads(text, parse_float=str, parse_int=str, strict=False)  # Numbers stay as they were written.


def _lines(text: str, parsed: Parsed) -> Iterator[Any]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if record := line.strip().lstrip("\ufeff").rstrip(","):
                yield _load(record)
        except (ValueError, RecursionError):
            if len(parsed.warnings) < _MOST_WARNINGS:
                parsed.warnings.append(f"Line {number} is not valid JSON, and was left out.")


def _fields(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, path)
    elif value is not None and (text := squeeze(str(value).lower() if isinstance(value, bool) else str(value))):
        yield f"{path}: {text}" if path else text
