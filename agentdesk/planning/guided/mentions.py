"""The values that a message spells out: addresses, days, amounts, numbers and codes."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from agentdesk.planning.guided import dates

_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d\d|\d+(?:\.\d+|,\d\d?(?!\d))?"
_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "dollar": "USD", "buck": "USD", "euro": "EUR", "pound": "GBP"}
_CODES = "usd|eur|gbp|jpy|chf|cad|aud"
_AMOUNT = re.compile(
    rf"(?<![\w#-])(?:(?P<sign>[$€£¥]|{_CODES}) ?(?P<after>{_DIGITS})(?P<thousand>k\b)?"
    rf"|(?P<before>{_DIGITS}) ?(?P<unit>[$€£¥¢](?!\d)|(?:{_CODES}|dollar|buck|euro|pound|cent)(?=s?\b)))",
    re.IGNORECASE,
)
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
    currency: str = ""


def mentions(text: str, today: date) -> list[Mention]:
    """In the order written. No two overlap, so the 45 of "$45" is not also a number."""
    found: list[Mention] = []
    taken: set[int] = set()

    def add(kind: Kind | None, match: re.Match[str], value: Any = None, currency: str = "") -> None:
        place = range(*match.span())
        if taken.isdisjoint(place):
            taken.update(place)
            if kind and value is not None:
                before = " ".join(text[: match.start()].split()[-2:])
                after = "".join(text[match.end() :].split()[:1])
                found.append(Mention(kind, value, match[0], match.start(), before, after, currency))

    for kind, pattern in ((Kind.LINK, _LINK), (Kind.EMAIL, _EMAIL)):
        for match in pattern.finditer(text):
            add(kind, match, match[0])
    for match in _AMOUNT.finditer(text):
        add(Kind.AMOUNT, match, *_amount(match))
    for match, day in dates.dates(text, today):
        add(Kind.DAY, match, day)
    for match in dates.TIME.finditer(text):
        add(None, match)
    for match in _NUMBER.finditer(text):
        add(Kind.NUMBER, match, _number(match[0]))
    for match in _COUNT.finditer(text):
        add(Kind.NUMBER, match, Decimal(_COUNTS.index(match[0].lower()) + 2))
    for match in _CODE.finditer(text):
        add(Kind.CODE, match, match[0])
    return sorted(found, key=lambda mention: mention.start)


def _amount(match: re.Match[str]) -> tuple[Decimal, str]:
    number, unit = _number(match["after"] or match["before"]), (match["sign"] or match["unit"]).lower()
    if unit in ("cent", "¢"):
        return number / 100, ""
    return number * (1000 if match["thousand"] else 1), _SIGNS.get(unit, unit.upper())


def _number(text: str) -> Decimal:
    if re.search(r",\d\d?$", text):
        return Decimal(text.replace(".", "").replace(",", "."))
    return Decimal(text.replace(",", ""))
