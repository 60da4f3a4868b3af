"""Times as systems send them, for expressions to compare."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

_MILLISECONDS_FROM = 10**11
"""As seconds this is the year 5138, and as milliseconds 1973."""


def moment(value: Any, zone: str = "") -> datetime:
    """A date is its first instant. A time that names no zone is never given one by guess."""
    if isinstance(value, datetime):
        return value
    if isinstance(value, str) and re.fullmatch(r"\d{9,}(\.\d+)?", value):
        value = float(value)
    if type(value) in (int, float):
        return datetime.fromtimestamp(value / 1000 if value >= _MILLISECONDS_FROM else value, UTC)
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(value), datetime.min.time(), ZoneInfo(zone or "UTC")).astimezone(UTC)
    found = datetime.fromisoformat(value)
    if not (found.tzinfo or zone):
        raise ValueError("the time names no zone")
    return (found if found.tzinfo else found.replace(tzinfo=ZoneInfo(zone))).astimezone(UTC)


def days(number: float) -> timedelta:
    return timedelta(days=number)
