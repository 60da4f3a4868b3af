"""Days and times as people write them."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_NAMED = {"today": 0, "tomorrow": 1, "yesterday": -1, "day after tomorrow": 2}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "next": 1, "last": -1}
DATE = re.compile(
    rf"(?<![\w#/-])(?:(?P<named>{'|'.join(_NAMED)})"
    rf"|(?:in (?P<ahead>\d{{1,3}}|a|one|two|three|four)|(?P<near>next|last)) (?P<unit>day|week|month|year)s?"
    rf"|(?P<ago>\d{{1,3}}) days? ago"
    rf"|(?P<which>next |last |this )?(?P<weekday>{'|'.join(_DAYS)})(?!,? (?:{MONTH} \d|{_DAY} {MONTH}))"
    rf"|(?P<full>\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}})"
    rf"|(?P<written>(?:{MONTH}\.? {_DAY}|{_DAY} (?:of )?{MONTH})(?P<year>,? \d{{4}})?)"
    r")(?=T\d|(?![\w/-]))",
    re.IGNORECASE,
)
TIME = re.compile(
    r"(?:\b|(?<=\dT))(\d\d?)(?::(\d\d))?(?::\d\d)? ?([ap]m)\b|(?:\b|(?<=\dT))(\d\d?):(\d\d)", re.IGNORECASE
)


def dates(text: str, today: date) -> Iterator[tuple[re.Match[str], date | None]]:
    """Each day that the text names. It is None where there is no such day, or 03/04/2026 could be either of two."""
    for found in DATE.finditer(text):
        try:
            yield found, _day(found, today, past=text.endswith("since ", 0, found.start()))
        except (ValueError, OverflowError):
            yield found, None


def clock(text: str) -> time | None:
    if (found := TIME.search(text)) is None:
        return None
    hour, minute = int(found[1] or found[4]), int(found[2] or found[5] or 0)
    if found[3]:
        hour = hour % 12 + 12 * (found[3].lower() == "pm")
    return time(hour, minute) if hour < 24 and minute < 60 else None


def _day(found: re.Match[str], today: date, *, past: bool) -> date | None:
    part = {name: (value or "").lower().strip() for name, value in found.groupdict().items()}
    if part["named"] or part["ago"]:
        return today + timedelta(_NAMED[part["named"]] if part["named"] else -int(part["ago"]))
    if unit := part["unit"]:
        count = _COUNTS.get(part["ahead"] or part["near"]) or int(part["ahead"])
        days, months = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12)}[unit]
        return today + relativedelta(days=days * count, months=months * count)
    if part["weekday"]:
        ahead = (_DAYS.index(part["weekday"]) - today.weekday()) % 7
        return today + timedelta(ahead - 7 if past or part["which"] == "last" else ahead or 7)
    if text := part["full"]:
        if "-" in text:
            return date.fromisoformat(text)
        first = parser.parse(text, dayfirst=True).date()
        return first if "." in text or first == parser.parse(text).date() else None
    day = parser.parse(part["written"], default=datetime.combine(today, time())).date()
    if part["year"]:
        return day
    return day - relativedelta(years=day > today) if past else day + relativedelta(years=day < today)
