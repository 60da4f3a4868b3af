"""Whether a text gives the day or the time that an argument holds."""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil import parser
from django.utils.functional import cached_property

from agentdesk.core import dates

_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_HOURS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_UNITS = ("am", "pm", "days", "weeks", "months")
_PLAINER = {
    **{f"{day} next week": f"next {day}" for day in _WEEKDAYS},
    **{short: day for day in _WEEKDAYS[:5] for short in (day[:3], day[:4], day[:5])},
    **{f"{before} {day[:3]}": f"{before} {day}" for day in _WEEKDAYS[5:] for before in ("on", "this", "next")},
    **{word: f"{number}th" for number, word in enumerate(_ORDINALS.split(), 1)},
    **{f"twenty{gap}{word}": f"{number}th" for gap in " -" for number, word in enumerate(_ORDINALS.split()[:9], 21)},
    **{f"{word} {unit}": f"{number} {unit}" for unit in _UNITS for number, word in enumerate(_HOURS, 1)},
    "thirtieth": "30th",
    "thirty first": "31st",
    "thirty-first": "31st",
    "tonight": "today",
    "a week ago": "7 days ago",
    "noon": "12:00",
    "midday": "12:00",
    "midnight": "00:00",
}
# In turn, these bring other notations into one that `dates` reads.
_RESPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(?<=[ap])\.m\b\.?", "m"),
    (rf"\b(?:{'|'.join(_PLAINER)})\b", lambda found: _PLAINER[found[0]]),
    (r"\b(\d\d?) weeks ago", lambda found: f"{7 * int(found[1])} days ago"),
    (r"(?<=\d)\.(?=\d\d ?[ap]m\b)", ":"),  # 3.30pm
    (r"\b(\d{4})/(\d\d)/(\d\d)\b", r"\1-\2-\3"),
    (rf"(?<![\w-])(\d\d?)-?({dates.MONTH})(?:-?(\d{{4}}))?\b", r"\1 \2 \3"),  # 06JAN and 6-Jan-2027
    (rf"(?<![\w-])({dates.MONTH})(?=\d\d?\b)", r"\1 "),
    (rf"\b({dates.MONTH} \d\d?)[-–](?=\d)|(?<![\w-])(\d\d?)[-–](?=\d\d? {dates.MONTH}\b)", r"\1\2 to "),
]
_NUMERIC = re.compile(r"(?<![\w/.-])(\d\d?)([/.-])(\d\d?)(?:\2(\d{4}|\d\d))?(?![\w/-]|\.\d)")
_PARTS_OF_AN_HOUR = {0: ("", 0), 15: ("quarter past", 0), 30: ("half past", 0), 45: ("quarter to", 1)}
_WHOLE_DAY = (time(), time(23, 59), time(23, 59, 59))


@dataclass(frozen=True)
class Moment:
    day: date | None
    at: time | None

    @property
    def parts(self) -> list[date | time]:
        return [part for part in (self.day, self.at) if part is not None]


def moment_of(value: Any) -> Moment | None:
    """What a value holds, if it is a date, a time or both. The start and the end of a day are just that day."""
    if not isinstance(value, str):
        return None
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", value):
            found = datetime.fromisoformat(value)
            at = found.time().replace(microsecond=0)
            return Moment(found.date(), None if at in _WHOLE_DAY else at)
        if re.fullmatch(r"\d\d/\d\d/\d{4}", value):
            return Moment(parser.parse(value).date(), None)
        if re.fullmatch(r"(?:19|20)\d\d-\d\d", value):
            return Moment(date.fromisoformat(f"{value}-01"), None)
        if re.fullmatch(r"\d\d:\d\d(?::\d\d)?", value):
            return Moment(None, time.fromisoformat(value))
    return Moment(None, clock) if dates.TIME.fullmatch(value) and (clock := dates.clock(value)) else None


class Moments:
    """The days and times in a text that was written on some day."""

    def __init__(self, text: str, today: date) -> None:
        self.text, self.today = text.lower(), today
        for pattern, plainer in _RESPELLINGS:
            self.text = re.sub(pattern, plainer, self.text)

    @cached_property
    def _days(self) -> list[tuple[re.Match[str], date]]:
        return [(found, day) for found, day in dates.dates(self.text, self.today) if day]

    @cached_property
    def _times(self) -> set[time | None]:
        return {dates.clock(found[0]) for found in dates.TIME.finditer(self.text)}

    def gives(self, part: date | time) -> bool:
        return part in self._times if isinstance(part, time) else any(day == part for _, day in self._days)

    def allows(self, part: date | time) -> bool:
        """It is one way to read the text: "6 Jan" has no year, "3/4" no order, and "at three" no half of the day."""
        if isinstance(part, time):
            return self._allows_time(part)
        if self._spans(part) or any(self._is_other_reading(found, day, part) for found, day in self._days):
            return True
        if re.search(rf"(?<![\w.,]){part.day}(?:st|nd|rd|th)\b", self._undated):
            return abs(part - self.today).days <= 31 or any(0 <= (part - day).days <= 31 for _, day in self._days)
        return any(
            sorted([int(one), int(other)]) == sorted([part.day, part.month]) and str(part.year).endswith(year)
            for one, mark, other, year in _NUMERIC.findall(self.text)
            if year or mark == "/"
        )

    @cached_property
    def _undated(self) -> str:
        return dates.DATE.sub("", self.text)

    def _spans(self, day: date) -> bool:
        """Whether it is the first or last day of a month that the text names as a whole."""
        if day.day not in (1, calendar.monthrange(day.year, day.month)[1]):
            return False
        back = (self.today.year - day.year) * 12 + self.today.month - day.month
        month = calendar.month_name[day.month].lower()
        near = {1: "last month", 0: "this month", -1: "next month"}
        years = re.findall(rf"\b{month}\b(?: (\d{{4}}))?", self._undated)
        is_named = str(day.year) in years or (
            "" in years and abs(back) < 12 and (month != "may" or "in may" in self.text)
        )
        return is_named or (back in near and near[back] in self.text)

    def _is_other_reading(self, found: re.Match[str], day: date, wanted: date) -> bool:
        if found["weekday"]:
            return wanted - day == timedelta(7 if found["which"] == "next " else 0 if found["which"] == "last " else -7)
        if not found["written"] or day.month != wanted.month or (found["year"] and day.year != wanted.year):
            return False
        before, after = self.text[max(found.start() - 12, 0) : found.start()], self.text[found.end() : found.end() + 12]
        ends = re.findall(r"\b(\d\d?) to $", before) + re.findall(r"^ to (\d\d?)\b(?!:| [ap]m)", after)
        return wanted.day in (day.day, *map(int, ends))

    def _allows_time(self, at: time) -> bool:
        on_the_dial = at.replace(hour=at.hour % 12 or 12)
        if any(not found[3] and dates.clock(found[0]) == on_the_dial for found in dates.TIME.finditer(self.text)):
            return True
        if at.minute not in _PARTS_OF_AN_HOUR or at.second:
            return False
        phrase, ahead = _PARTS_OF_AN_HOUR[at.minute]
        hour = (at.hour + ahead) % 12 or 12
        said = " ".join(["", *re.findall(r"[\w']+", dates.TIME.sub("_", self.text)), ""])
        forms = [f" {phrase} {{}} "] if phrase else [" at {} ", " {} o'clock "]
        return any(form.format(each) in said for form in forms for each in (hour, _HOURS[hour - 1]))
