"""The values that a message spells out: addresses, days, amounts, numbers and codes."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from agentdesk.core import dates
from agentdesk.core.money import written_amounts
from agentdesk.core.money.written_amounts import Written

_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d\d|\d+(?:\.\d+|,\d\d?(?!\d))?"
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_LINK = re.compile(r"https?://\S*[^\s.,;!?)\"']")
_NUMBER = re.compile(rf"(?<![\w#/.,$€£¥-])(?:{_DIGITS})(?!\w|[/.,-]\w)")
_CODE = re.compile(r"(?<![\w$€£¥])#?(?=[\w/.-]*\d)\w+(?:[/.-]\w+)*")
_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = re.compile(rf"\b(?:{'|'.join(_COUNTS)})\b", re.IGNORECASE)


class Kind(Enum):
    EMAIL = auto()
    LINK = auto()
    DAY = auto()
    AMOUNT = auto()
    NUMBER = auto()
    CODE = auto()


@dataclass(frozen=True)
class Mention:
    kind: Kind
    value: Any
    text: str
    start: int
    before: str
    """The two words before it."""
    after: str
    written: Written | None = None
    """All that belongs to a number: the 2 of "2 thousand" is not 2."""

    @property
    def is_amount(self) -> bool:
        return self.kind is Kind.AMOUNT or bool(self.kind is Kind.NUMBER and self.written and self.written.allowed)


def mentions(text: str, today: date) -> list[Mention]:
    """In the order written. No two overlap, so the 45 of "$45" is not also a number."""
    found: list[Mention] = []
    taken: set[int] = set()

    numbers = written_amounts.find(text)

    def add(kind: Kind | None, span: tuple[int, int], value: Any = None) -> None:
        start, end = span
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            if kind and value is not None:
                before, after = " ".join(text[:start].split()[-2:]), "".join(text[end:].split()[:1])
                written = next((each for each in numbers if each.start <= start and end <= each.end), None)
                found.append(Mention(kind, value, text[start:end], start, before, after, written))

    for kind, pattern in ((Kind.LINK, _LINK), (Kind.EMAIL, _EMAIL)):
        for match in pattern.finditer(text):
            add(kind, match.span(), match[0])
    for amount in (each for each in numbers if each.currencies is not None):
        add(Kind.AMOUNT, (amount.start, amount.end), amount.number or Decimal(0))
    for match, day in dates.dates(text, today):
        add(Kind.DAY, match.span(), day)
    for match in dates.TIME.finditer(text):
        add(None, match.span())
    for match in _NUMBER.finditer(text):
        add(Kind.NUMBER, match.span(), _number(match[0]))
    for match in _COUNT.finditer(text):
        add(Kind.NUMBER, match.span(), Decimal(_COUNTS.index(match[0].lower()) + 2))
    for match in _CODE.finditer(text):
        add(Kind.CODE, match.span(), match[0])
    return sorted(found, key=lambda mention: mention.start)


def _number(text: str) -> Decimal:
    if re.search(r",\d\d?$", text):
        return Decimal(text.replace(".", "").replace(",", "."))
    return Decimal(text.replace(",", ""))
