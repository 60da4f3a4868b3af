"""Amounts and numbers as people write them. Each is read exactly or not at all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, lru_cache

from agentdesk.core import money
from agentdesk.core.money import currency_words
from agentdesk.core.sentences import say

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_UNITS = {word: place for place, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_TENS = {
    word: 10 * n
    for n, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
_SCALES = {
    "hundred": 2,
    "thousand": 3,
    "grand": 3,
    "lakh": 5,
    "lac": 5,
    "million": 6,
    "crore": 7,
    "billion": 9,
    "trillion": 12,
}
# An m is a million to some people and a thousand to others, so of these only k is certain.
_SHORT_SCALES = {
    word: power
    for power, words in {
        3: "k thou thous tsd 千",
        4: "万",
        6: "m mm mn mio mil mill mln",
        7: "cr",
        8: "億",
        9: "b bn bil bln",
    }.items()
    for word in words.split()
}
_WORD = "|".join([*_UNITS, *_TENS, *_SCALES, "half", "quarter", "dozen", "couple", "few", "several"])
_GAP = "'’\u00a0\u202f\u2009"
_DIGITS = rf"\d{{1,3}}(?: \d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,٫٬，．_{_GAP}]\d+)*|\.\d+"
_GROUPED = re.compile(rf"[1-9]\d{{0,2}}([,. {_GAP}])\d{{3}}(?:\1\d{{3}})*|[1-9]\d?(?:,\d\d)+,\d{{3}}")
_GOES_ON = re.compile(
    r"[^\W_]|[-–/^$€£¥]\$?\d|[²³\u200b-\u200d\u2060\ufeff\xad]| ?[½¼¾]| \d/\d|[-–](?!\S)| and a (?:half|quarter)\b"
)
_ARITHMETIC_AFTER = re.compile(r" ?[+*×x/] ?\W?\d|:\d| ?, \d{3}(?![\d-])| \.\d")
_ARITHMETIC_BEFORE = re.compile(r"(?:^|\s)\W?\d{1,3}(?: ?[x×*+] ?| or )$|\d[–:^]$")
_RANGE = re.compile(r"(?:^|\s)\d{1,3} (?:to|-) $")
_THINGS = re.compile(r" (?!(?:on|for|to|from|back|because|please|of|as|and|in)\b)[^\W\d]")
_PERCENT = re.compile(r" ?(?:%|per ?cent\b)", re.IGNORECASE)
_LONGEST = 40


class Unreadable(ValueError):
    """Its message is a sentence for the person who wrote the amount."""


@dataclass(frozen=True)
class Written:
    start: int
    end: int
    number: Decimal | None
    """Its likeliest value, with any "thousand" worked in. None if it has no likely one."""
    currencies: frozenset[str] | None = None
    """Those that its signs and words allow. None if it has none."""
    is_minor: bool = False
    is_certain: bool = True
    last_separator: str = ""
    """Its only separator, if three digits follow that, as in 1,234 and 5.000."""
    is_percentage: bool = False
    following: str = ""
    """The text after it, which may name a currency in another language."""

    @property
    def allowed(self) -> frozenset[str] | None:
        """The currencies that it could be in. None if nothing says."""
        named = currency_words.named_by(self.following)
        return named or None if self.currencies is None else self.currencies & named or self.currencies

    def likely(self, currency: str) -> Decimal | None:
        """The amount in this currency's whole units. None if it is in another, or could as well be another amount."""
        if self.number is None or self.is_percentage or self._is_foreign(currency) or self._is_ambiguous(currency):
            return None
        return money.Unit(currency, self.is_minor).amount(self.number)

    def amount(self, currency: str) -> Decimal:
        """The amount in this currency's whole units, beyond doubt. Raises Unreadable."""
        unit = money.Unit(currency, self.is_minor)
        if self._is_foreign(currency):
            raise Unreadable(say("form.error.other_currency", currency=currency))
        if self.number is not None and (objection := unit.objection(unit.amount(self.number))):
            raise Unreadable(f"{objection.about()} {_unreadable(currency)}")
        if self._is_ambiguous(currency):
            raise Unreadable(f"{say('form.error.separator')} {_unreadable(currency)}")
        if (amount := self.likely(currency)) is None or not self.is_certain:
            raise _unreadable(currency)
        return amount

    def _is_foreign(self, currency: str) -> bool:
        return (allowed := self.allowed) is not None and currency not in allowed

    def _is_ambiguous(self, currency: str) -> bool:
        """5.000 dollars may be five thousand, and 1,234 dinars may be one and a bit."""
        takes_three = money.places(currency) >= 3 or not money.Unit(currency).objection(Decimal("0.001"))
        return self.last_separator == ("," if takes_three and not self.is_minor else ".")


def read(text: str, currency: str) -> Decimal:
    """What was typed into a field for one amount. Raises Unreadable."""
    # The field's own code needs no looking up, so one that is no country's works too.
    text = re.sub(
        rf"(?i)^{re.escape(currency)}(?![a-z$]) ?| ?(?<![a-z]){re.escape(currency)}$", "", " ".join(text.split())
    )
    text = re.sub(r"(?<=\d)(?:\.|[.,]-)$", "", text)
    found = find(text) if len(text) <= 2 * _LONGEST else ()
    if len(found) != 1 or (found[0].start, found[0].end) != (0, len(text)):
        raise _unreadable(currency)
    return found[0].amount(currency)


@lru_cache(maxsize=256)
def find(text: str) -> tuple[Written, ...]:
    """Every number that stands on its own: not the tail of ORD-2210 or a piece of 4.2.1."""
    return tuple(_joined(text, [_written(text, match) for match in _pattern().finditer(text)]))


@cache
def _pattern() -> re.Pattern[str]:
    major, minor, end = currency_words.major_pattern(), currency_words.minor_pattern(), r"(?![^\W\d_]|['’]\w)"
    scales = "|".join(sorted([*_SCALES, *_SHORT_SCALES], key=len, reverse=True))
    return re.compile(
        # Trying every currency's name at every place would be slow, so a number has to be near.
        rf"(?<![\w.,/#@$€£¥])(?<!\w-)(?=\S)(?=[^\d\n]{{0,12}}\d|(?:minus |negative )?(?:{_WORD}))"
        rf"(?P<minus>[-−–]|minus |negative )?"
        rf"(?:(?P<code>{major}) ??)??(?:(?P<sign>{major})[^\S\n]?(?P<late_minus>[-−](?<![a-z]-))?)?"
        rf"(?:(?P<digits>(?>{_DIGITS}))(?P<scales>(?:[ -]?(?:{scales})s?(?![a-z]))*)"
        rf"|(?P<words>(?:{_WORD})\b(?:[ -](?:(?:and|a|of|point) )*(?:{_WORD})\b)*))"
        rf"(?:[^\S\n]?(?P<unit>{major})(?:(?<=\w)|(?!\d)){end})?"
        rf"(?:(?: in | ?)(?P<open>\()?(?P<also>{major})(?!\d){end}(?(open)\)))?"
        rf"(?:(?: (?!c\b|p\.m)|-)?(?P<minor>{minor}){end})?",
        re.IGNORECASE,
    )


def _written(text: str, match: re.Match[str]) -> Written:
    scales = [
        word if word in _SHORT_SCALES else word.removesuffix("s")
        for word in re.findall(r"\w+", (match["scales"] or "").lower())
    ]
    digits = match["digits"] or ""
    number = _number(digits) if digits else _in_words(match["words"].lower())
    if number is not None:
        power = sum({**_SCALES, **_SHORT_SCALES}.get(word, 0) for word in scales)
        number = number.scaleb(power) if power else number
        number = number.copy_negate() if match["minus"] or match["late_minus"] else number
    marks = [currency_words.meanings(word) for word in match.group("code", "sign", "unit", "also", "minor") if word]
    separator = digits[-4] if re.fullmatch(r"(?!0)\d{1,3}[.,]\d{3}", digits) else ""
    before, is_alone = text[max(0, match.start() - 20) : match.start()], match.span() == (0, len(text))
    if _GOES_ON.match(text, match.end()) or (match["minor"] and match["sign"]):
        number = None
    doubts = (
        any(word not in (*_SCALES, "k") for word in scales) or len(scales) > 1 or (scales and separator),
        " " in digits
        and not is_alone
        and (not match["sign"] or _THINGS.match(text, match.end())),  # "Order 12 500 dollars"
        _ARITHMETIC_BEFORE.search(before) or _ARITHMETIC_AFTER.match(text, match.end()),
        not match["sign"] and match["unit"] and _RANGE.search(before),
    )
    currencies = frozenset.intersection(*marks) if marks else None
    is_percentage = bool(_PERCENT.match(text, match.end()))
    is_minor, following = bool(match["minor"]), text[match.end() : match.end() + 2 * _LONGEST]
    return Written(*match.span(), number, currencies, is_minor, not any(doubts), separator, is_percentage, following)


def _joined(text: str, found: list[Written]) -> Iterator[Written]:
    """ "5 dollars and 50 cents" is one amount, and so is "5 dollars 50" or "2 thousand 500", though not for certain."""
    while found:
        one = found.pop(0)
        gap = text[one.end : found[0].start] if found else "no more"
        if gap in (" ", " and ", ", ") and found[0].is_minor and one.currencies and not one.is_minor:
            rest = found.pop(0)
            currencies = one.currencies & (rest.currencies or frozenset())
            is_sum = bool(currencies and one.number and one.number > 0 and not money.decimals(one.number))
            part = rest.likely(min(currencies)) if is_sum else None
            is_sum = is_sum and len({money.places(each) for each in currencies}) == 1
            total = one.number + part if is_sum and one.number and part is not None and part >= 0 else None
            one = Written(one.start, rest.end, total, currencies, False, one.is_certain, one.last_separator)
        elif gap == " " and _runs_on(text, one, found[0]):
            rest = found.pop(0)
            one = replace(one, end=rest.end, number=None, currencies=one.currencies or rest.currencies)
        yield one


def _runs_on(text: str, one: Written, rest: Written) -> bool:
    if re.search(rf"(?i)(?:{'|'.join(_SCALES)})$", text[one.start : one.end]):
        return True
    is_cents = re.fullmatch(r"\d\d|[a-z -]+", text[rest.start : rest.end]) and rest.currencies is None
    return bool(one.currencies and is_cents and not rest.is_percentage and not _THINGS.match(text, rest.end))


def _number(digits: str) -> Decimal | None:
    """A dot marks decimals wherever it can. A comma does unless it can mark thousands."""
    if len(digits) > _LONGEST:
        return None
    found = re.fullmatch(r"(.*)([.,])(\d+)", digits)
    if _GROUPED.fullmatch(digits) and not re.fullmatch(r"\d+\.\d+", digits):
        found = None
    whole, mark, fraction = found.groups() if found else (digits, "", "")
    if not (re.fullmatch(r"\d*", whole) or _GROUPED.fullmatch(whole)) or (mark and mark in whole):
        return None
    if mark == "," and len(fraction) == 3 and len(whole) > 3 and whole.isdecimal():  # 1234,567
        return None
    whole = re.sub(r"\D", "", whole)
    return Decimal(f"{whole}.{fraction}" if mark else whole)


def _in_words(text: str) -> Decimal | None:
    """ "Two hundred and fifty". Not "two fifty", which is 2.50 to some people, nor "a few hundred"."""
    total, group, room, last_scale = 0, 0, 100, 99
    for word in re.findall(r"\w+", re.sub(rf"({'|'.join(_SCALES)}) and ", r"\1 ", text)):
        if (value := _UNITS.get(word, _TENS.get(word))) is not None and value < room:
            group, room = group + value, 10 if word in _TENS else 0
        elif word == "hundred" and group < 100:
            group, room = (group or 1) * 100, 100
        elif word in _SCALES and 2 < _SCALES[word] < last_scale and (group or (not total and word != "grand")):
            total, group, room, last_scale = total + (group or 1) * 10 ** _SCALES[word], 0, 100, _SCALES[word]
        else:
            return None
    return Decimal(total + group)


def _unreadable(currency: str) -> Unreadable:
    unit = money.Unit(currency)
    return Unreadable(say("form.error.amount", example=unit.digits(Decimal("45.5" if unit.places else 45))))
