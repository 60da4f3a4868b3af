"""JSON values that PostgreSQL can store, and that hash the same after it has."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from agentdesk.core import long_numbers

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DEEPEST = 64
_FRACTIONS, _MAPPINGS, _SEQUENCES = (float, Decimal), (dict, Mapping), (list, tuple)


def clean_text(text: str) -> str:
    """Replace NUL and lone surrogates, which PostgreSQL refuses."""
    return text if type(text) is str and text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


def clean(value: Any, _depth: int = 0) -> Any:
    """Return plain JSON data for any value. It never fails, so an odd reply cannot cost us the record of a write."""
    if isinstance(value, str):
        return value if isinstance(value, long_numbers.Digits) else clean_text(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, _FRACTIONS):
        if not math.isfinite(value):
            return str(value)
        return long_numbers.number(value) if isinstance(value, Decimal) else float(value)
    if _depth >= _DEEPEST:
        return "(nested too deeply)"
    if isinstance(value, _MAPPINGS):
        return {clean_text(str(key)): clean(item, _depth + 1) for key, item in value.items()}
    if isinstance(value, _SEQUENCES):
        return [clean(item, _depth + 1) for item in value]
    if isinstance(value, bytes):
        return clean_text(value.decode(errors="replace"))
    return value.isoformat() if isinstance(value, date) else clean_text(str(value))


def canonical(value: Any) -> str:
    """One spelling per value: sorted keys, and 100.0 the same as 100, since jsonb rewrites both."""
    return json.dumps(_whole_numbers(clean(value)), sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(Decimal(repr(value)))
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return value
