"""Whether a text holds a value, in the schema's form or in one that people write."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import takewhile
from typing import Any

from django.utils import timezone
from django.utils.functional import cached_property
from Stemmer import Stemmer

from agentdesk.core import money
from agentdesk.core.money import Unit, written_amounts
from approvals.gate.provenance import places
from approvals.gate.provenance.moments import Moment, Moments, moment_of

_PRONOUN = re.compile(r"\b(?:this|that|which|no|any|each|(?:the|my|an?)(?: \w+)?) one\b", re.IGNORECASE)
_COUNTS = {"no": 0, "without": 0, "a": 1, "an": 1, "another": 1, "both": 2, "pair": 2, "couple": 2, "dozen": 12}
_GAP = r"[ ().-]{0,2}"
_SHORTEST_CODE = 6


def name_words(name: str) -> list[str]:
    """Those of `shipTo_address1` are ship, to, address and 1."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@dataclass(frozen=True)
class Wanted:
    """One value to look for, and what its argument says about it."""

    name: str
    value: Any
    schema: Mapping[str, Any] = field(default_factory=dict)
    units: tuple[Unit | None, ...] = (None,)

    @property
    def is_choice(self) -> bool:
        return isinstance(self.value, bool) or "enum" in self.schema or "const" in self.schema

    @cached_property
    def moment(self) -> Moment | None:
        return moment_of(self.value)

    @cached_property
    def place(self) -> str:
        return places.code_of(self.value, name_words(self.name)) if isinstance(self.value, str) else ""

    @cached_property
    def words(self) -> places.Words:
        """Empty unless it is plain words, as a name or an address is. In a link or an id every mark counts."""
        is_plain = isinstance(self.value, str) and re.fullmatch(r"(?:[^\W_]|[\s,.#'’-])+", self.value)
        return (
            places.words(self.value)
            if is_plain and (" " in self.value or self.value.replace("'", "").isalpha())
            else ()
        )


@dataclass(frozen=True)
class Text:
    text: str
    where: str
    link: str = ""
    day: date = field(default_factory=timezone.localdate)
    """When it was written, which says what day "tomorrow" is."""

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.text, self.day)

    @cached_property
    def _places(self) -> dict[str, bool]:
        return places.named_in(self.text)

    @cached_property
    def _words(self) -> str:
        return " ".join(["", *places.words(self.text), ""])

    @cached_property
    def _stemmed(self) -> str:
        return _stems(self.text)

    def says(self, wanted: Wanted) -> bool:
        """Beyond doubt."""
        value = wanted.value
        if isinstance(value, bool) or value in (None, ""):
            return False
        if wanted.place:  # Not by its letters, or "in" would be Indiana.
            return self._places.get(wanted.place) or (len(value) > 3 and _mentions(self.text, value, None))
        if any(_mentions(self.text, value, unit) for unit in wanted.units):
            return True
        if wanted.moment:
            return all(map(self.moments.gives, wanted.moment.parts))
        if not isinstance(value, str):
            return None in wanted.units and _counts(self.text, wanted)
        if re.fullmatch(r"[1-9]\d?|\d+\.\d\d", value) and None in wanted.units:  # A count or an amount, sent as text.
            return _says_number(self.text, Decimal(value), None)
        if wanted.is_choice:
            return bool(name_words(value)) and _stems(value) in self._stemmed
        return self._has_words(wanted) or (None in wanted.units and _has_code(self.text, value))

    def could_mean(self, wanted: Wanted) -> bool:
        """With something filled in that people leave out: a year, an id's prefix or a phone number's +1."""
        if wanted.moment:
            return all(self.moments.gives(part) or self.moments.allows(part) for part in wanted.moment.parts)
        if wanted.place or not isinstance(wanted.value, str):
            return wanted.place in self._places
        found = re.fullmatch(r"#?[A-Za-z]+[-_]?(\d{6,})|\+1 ?((?:\W{0,2}\d){10})", wanted.value)
        return bool(found and _has_code(self.text, found[1] or found[2]))

    def _has_words(self, wanted: Wanted) -> bool:
        words = wanted.words
        if " " not in wanted.value:  # On its own, DR is no Drive.
            return bool(words) and len(words[0]) == len(wanted.value) > 4 and f" {words[0]} " in self._words
        if len(words) > 3 and words[-1] in ("us", "ca") and self._places.get(words[-1].upper()):
            words = words[:-1]  # The state has said which country it is.
        return bool(words) and " ".join(["", *words, ""]) in self._words


def _mentions(text: str, value: Any, unit: Unit | None) -> bool:
    if (unit or not isinstance(value, str)) and (number := money.exact(value)) is not None:
        return (unit is None and f"#{value}" in re.findall(r"#\d+\b", text)) or _says_number(text, number, unit)
    # "order 1042" and "ord 1042" say ORD-1042. A bare 1042 could be an amount.
    code = re.fullmatch(r"#?([A-Za-z]+)[-_]?(\d+)", str(value))
    if code and re.search(
        rf"(?:\b{code[1]}[a-z]* ?(?:number |no\.? )?|#){code[2]}(?![\w@]|[.,/-]\w)", text, re.IGNORECASE
    ):
        return True
    words = r"\s+".join(map(re.escape, str(value).removeprefix("#").split()))
    # The edges keep ann@x.co from matching inside jo.ann@x.com, and ORD-10 inside ORD-1042.
    return bool(words and re.search(rf"(?<![\w@])(?<!\w[.+/-]){words}(?![\w@]|[.+/-]\w)", text, re.IGNORECASE))


def _says_number(text: str, number: Decimal, unit: Unit | None) -> bool:
    """An amount counts only in its own currency and size: 500 is neither "¥500" nor "1 500 dollars"."""
    text = _PRONOUN.sub("", text)
    for written in written_amounts.find(text):
        if unit:
            if written.likely(unit.currency) == unit.amount(number):
                return True
        elif written.is_minor and written.currencies:
            if written.likely(min(written.currencies)) == number:
                return True
        elif written.number in (number, -number) or (
            written.currencies is None and str(number) in re.findall(r"\d+", _spaced_digits(text, written))
        ):
            return True
    return False


def _spaced_digits(text: str, written: written_amounts.Written) -> str:
    """ "Tickets 12 345" may be two numbers."""
    said = text[written.start : written.end]
    return said if re.fullmatch(r"\d+(?: \d+)+", said) else ""


def _counts(text: str, wanted: Wanted) -> bool:
    """ "No checked bags" is 0 for `total_baggages`, and for nothing else."""
    if wanted.value not in _COUNTS.values() or "id" in (name := name_words(wanted.name)):
        return False
    said = re.findall(r"\w+|[,.;]", text.casefold())
    for at in (at for at, word in enumerate(said) if _COUNTS.get(word) == wanted.value):
        following = list(takewhile(str.isalpha, said[at + 1 : at + 3]))
        things = [word.removesuffix("s") for word in following if word not in _COUNTS]
        if _COUNTS.keys().isdisjoint(following) and any(
            len(thing) > 2 and "".join(name[-1:]).startswith(thing) for thing in things
        ):
            return True
    return False


def _stems(text: str) -> str:
    """The same for "basic economy" and `BASIC_ECONOMY`, and for "cancel" and `cancelled`."""
    return " ".join(["", *Stemmer("english").stemWords(name_words(text)), ""])


def _has_code(text: str, value: str) -> bool:
    """A phone number, an IBAN or a postcode with its gaps put in or left out. Gaps that move make another code."""
    groups = re.findall(r"[A-Za-z0-9]+", value)
    code = "".join(groups)
    if not re.fullmatch(r"[#+]?[A-Za-z0-9 ()-]+", value) or len(code) < _SHORTEST_CODE or code.isalpha():
        return False
    body = _GAP.join(code if len(groups) == 1 else groups)
    pattern = rf"(?<![\w@$€£])(?<!\w[.,+/-])(?<!\d )(?<!\d\) ){body}(?![\w@]|[.,+/-]\w| \d)"
    return any(found[0].count(".") != 1 for found in re.finditer(pattern, text, re.IGNORECASE))  # 1234.56 is no code.
