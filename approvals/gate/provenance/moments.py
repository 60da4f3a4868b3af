"""Whether a text gives the day or the time that an argument holds."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.utils.functional import cached_property

from agentdesk.core import dates

_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_HOURS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_IN_DIGITS = {
    **{word: f"{number}th" for number, word in enumerate(_ORDINALS.split(), 1)},
    **{f"twenty{gap}{word}": f"{number}th" for gap in " -" for number, word in enumerate(_ORDINALS.split()[:9], 21)},
    **{f"{word} {half}": f"{number}{half}" for half in ("am", "pm") for number, word in enumerate(_HOURS, 1)},
    "thirtieth": "30th",
    "thirty first": "31st",
    "thirty-first": "31st",
    "tonight": "today",
    "noon": "12:00",
    "midday": "12:00",
    "midnight": "00:00",
}
_IN_WORDS = re.compile(rf"\b(?:{'|'.join(_IN_DIGITS)})\b")
_NUMERIC = re.compile(r"(?<![\w/.-])(\d\d?)([/.-])(\d\d?)(?:\2(\d{4}|\d\d))?(?![\w/-]|\.\d)")
_RANGE = re.compile(rf"\b({dates.MONTH} \d\d?)[-–](?=\d)|(?<![\w-])(\d\d?)[-–](?=\d\d? {dates.MONTH}\b)")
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
        if re.fullmatch(r"\d\d/\d\d/\d{4}", value) and (day := next(dates.dates(value, date.min))[1]):
            return Moment(day, None)
        if re.fullmatch(r"\d\d:\d\d(?::\d\d)?", value):
            return Moment(None, time.fromisoformat(value))
    return Moment(None, clock) if dates.TIME.fullmatch(value) and (clock := dates.clock(value)) else None


class Moments:
    """The days and times in a text that was written on some day."""

    def __init__(self, text: str, today: date) -> None:
        spelt = _IN_WORDS.sub(lambda found: _IN_DIGITS[found[0]], re.sub(r"(?<=[ap])\.m\b\.?", "m", text.lower()))
        spelt = re.sub(r"(?<=\d)\.(?=\d\d ?[ap]m\b)", ":", spelt)
        self.text, self.today = _RANGE.sub(r"\1\2 to ", spelt), today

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
        if any(self._is_other_reading(found, day, part) for found, day in self._days):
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
