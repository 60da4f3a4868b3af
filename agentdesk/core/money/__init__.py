"""Amounts of money: which currency one is in, how many decimals that has, and how it is written out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache, lru_cache
from typing import Any

from babel.numbers import get_currency_symbol, is_currency, list_currencies

from agentdesk.core.sentences.objections import Objection

DEFAULT = "USD"
MOST_PLACES = 4
MOST_DIGITS = 15
"""A JSON decimal of up to this many digits means the same to every system that reads it."""

# ISO 4217. Babel gives the decimals that shops print, which for HUF, IDR, IQD and others are fewer than ledgers keep.
_PLACES = {
    code: places
    for places, codes in {
        0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
        3: "BHD IQD JOD KWD LYD OMR TND",
        4: "CLF UYW",
    }.items()
    for code in codes.split()
}
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)
_MINOR_WORDS = re.compile(r"(?:^| )(?:in )?(?:cents|pence|pennies|fils|paise|minor(?: units?)?)(?= |$)")
_OTHER_MINOR = re.compile(r"(?!.*\b(?:amount|balance|cost|fee|price|sum|total|value)\b).*\bminor\b(?! unit)")
_MINOR_DESCRIPTION = re.compile(
    r"(?:\bin (?:\w+ )?|\()(?:cents|pence)\b|\b(?:smallest|minor|lowest) (?:\w+ )?(?:currency units?|denomination)"
    r"|\bminor units?\b|\bcurrency's (?:smallest|minor)\b|\bsmallest unit of (?:\w+ ){0,2}currency",
    re.IGNORECASE,
)
_CODES_IN_NAMES = {"usd", "eur", "gbp", "jpy", "chf", "cad", "aud", "nzd", "inr", "cny", "krw", "kwd", "bhd", "sek"}
_CURRENCY_NAME = re.compile(r"currenc(?:y|ies)|(?<![a-z])(?:ccy|curr)(?![a-z])|(?-i:Ccy)", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,100}(?:\.[0-9]{1,100})?")


class Unsendable(ValueError):
    def __init__(self, objection: Objection) -> None:
        super().__init__(objection)
        self.objection = objection


@dataclass(frozen=True)
class Unit:
    """What a number counts: 4550 cents and 45.5 dollars are one amount in two units."""

    currency: str = DEFAULT
    is_minor: bool = False

    @property
    def places(self) -> int:
        return places(self.currency)

    def amount(self, number: Decimal) -> Decimal:
        return number.scaleb(-self.places, _WIDE) if self.is_minor else number

    def number(self, amount: Decimal) -> Decimal:
        return amount.scaleb(self.places, _WIDE) if self.is_minor else amount

    def objection(self, amount: Decimal) -> Objection | None:
        """Why this currency has no such amount."""
        if decimals(amount) <= self.places or not (self.is_minor or is_currency(self.currency)):
            return None
        if not self.places:
            return Objection("field.no_decimals", currency=self.currency)
        return Objection("field.too_many_decimals", currency=self.currency, places=self.places)

    def digits(self, amount: Decimal, *, grouped: bool = False) -> str:
        """With the currency's decimals, and any further ones that it has: nothing is rounded to be shown."""
        return f"{amount:{',' * grouped}.{max(self.places, decimals(amount))}f}"

    def show(self, number: Decimal) -> str:
        symbol, amount = get_currency_symbol(self.currency, "en_US"), self.amount(number)
        return f"{'-' * (amount < 0)}{symbol}{' ' * symbol[-1].isalpha()}{self.digits(amount.copy_abs(), grouped=True)}"

    def value(self, amount: Decimal, kind: Any) -> int | float | str:
        """The amount as a parameter of this JSON type takes it. Raises Unsendable."""
        if objection := self.objection(amount):
            raise Unsendable(objection)
        number = self.number(amount)
        if kind == "string":
            return str(int(number)) if self.is_minor else self.digits(amount)
        if kind == "integer" and decimals(number):
            raise Unsendable(Objection("field.not_whole"))
        if number.adjusted() + (decimals(number) and self.places) >= (MOST_DIGITS if decimals(number) else 18):
            raise Unsendable(Objection("field.too_many_digits"))
        return float(number) if decimals(number) else int(number)


def places(currency: str) -> int:
    return _PLACES.get(currency.upper(), 2)


def decimals(number: Decimal) -> int:
    return max(0, -int(number.normalize(_WIDE).as_tuple().exponent))


def exact(value: Any) -> Decimal | None:
    """The number that a JSON value holds, as a number or as digits. None for anything else."""
    if isinstance(value, bool) or not isinstance(value, int | float | str | Decimal):
        return None
    if isinstance(value, str):
        return Decimal(value) if _PLAIN_NUMBER.fullmatch(value) else None
    number = Decimal(repr(value)) if isinstance(value, float) else Decimal(value)
    if not number.is_finite():
        return None
    if isinstance(value, float) and len(number.as_tuple().digits) >= MOST_DIGITS and decimals(number) > 4:
        # Binary arithmetic leaves a long tail on a short number: 0.1 + 0.2 is 0.30000000000000004.
        short = round(number, 4)
        return short.normalize() if abs(number - short) <= max(Decimal("1e-9"), abs(number).scaleb(-15)) else number
    return number


def unit_of(name: str, schema: Mapping[str, Any] | None = None, currency: str = "") -> Unit | None:
    """The unit of a field that holds money, or None. `currency` is that of its surroundings, if it names none."""
    schema = schema or {}
    kinds = schema.get("type") or []
    kinds = {kinds} if isinstance(kinds, str) else set(kinds)
    if kinds and not kinds & {"integer", "number", "string"}:
        return None
    if schema.get("format") in ("cents", "money"):
        is_minor = schema["format"] == "cents"
    elif is_minor_name(name) or ("integer" in kinds and speaks_of_minor_units(schema)):
        is_minor = True
    else:
        return None
    return Unit(declared(name, schema) or currency or DEFAULT, is_minor)


def declared(name: str, schema: Mapping[str, Any]) -> str:
    """The currency that a field is always in: by its schema, or by a name such as `price_eur`."""
    words = _words(name.rpartition(".")[2]).split()
    named = next((word for word in words if word in _CODES_IN_NAMES), "gbp" if "pence" in words else "")
    return str(schema.get("currency") or named).upper()


def is_minor_name(name: str) -> bool:
    words = _words(name.rpartition(".")[2])
    return bool(_MINOR_WORDS.search(words)) and not _OTHER_MINOR.match(words)  # Such as `version_minor`.


def speaks_of_minor_units(schema: Mapping[str, Any]) -> bool:
    return bool(_MINOR_DESCRIPTION.search(f"{schema.get('title', '')}\n{schema.get('description', '')}"))


def without_minor_words(words: str) -> str:
    """ "Amount in cents" is "Amount" wherever it is typed and shown in whole units."""
    pattern = rf"\s*\([^()]*\b(?:cents|pence|minor|smallest)\b[^()]*\)|{_MINOR_WORDS.pattern}"
    return re.sub(pattern, "", words, flags=re.IGNORECASE).strip(" ,") or "amount"


def currency_key(names: Iterable[str], name: str = "") -> str:
    """Which of these fields says what currency the field `name` is in: its own, such as `fee_currency`, or all's."""
    return _currency_key(tuple(names), name)


@lru_cache(maxsize=1024)
def _currency_key(names: tuple[str, ...], name: str) -> str:
    stem = without_minor_words(_words(name)).removesuffix(" amount")
    wanted = (f"{stem} currency", f"{stem} amount currency", "currency", "currency code", "iso currency code", "ccy")
    found = {_words(each): each for each in names if isinstance(each, str) and "c" in each.lower()}
    return next((found[words] for words in wanted if words in found), "")


def stated(record: Any, name: str = "") -> str:
    """The currency that a record, or a call's arguments, give beside the field `name`."""
    code = record.get(currency_key(record, name)) if isinstance(record, Mapping) else None
    return code.upper() if isinstance(code, str) and re.fullmatch("[A-Za-z]{3,5}", code) else ""


def speaks_of_currency(name: Any) -> bool:
    return isinstance(name, str) and bool(_CURRENCY_NAME.search(name))


def stated_within(record: Any) -> set[str]:
    """The currencies given nearest the top of a record, however it is wrapped and whatever it calls the field."""
    level = [record]
    while level := list(_records(level)):
        fields = [field for each in level for field in each.items()]
        found = {stated(each) for each in level} - {""}
        if found := found or {code for name, value in fields if speaks_of_currency(name) for code in _codes(value)}:
            return found
        level = [value for _, value in fields]
    return set()


def _records(values: Iterable[Any]) -> Iterator[Mapping[str, Any]]:
    for value in values:
        if isinstance(value, list):
            yield from _records(value)
        elif isinstance(value, dict):
            yield value


def _codes(value: Any) -> set[str]:
    """In "KRW", and in {"code": "KRW", "name": "Won"}."""
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name != "name"]
    if isinstance(value, list):
        return {code for item in value for code in _codes(item)}
    return {value.upper()} if isinstance(value, str) and value.upper() in _every_code() else set()


@cache
def _every_code() -> set[str]:
    return list_currencies()


def stated_at(data: Any, path: str) -> str:
    """The currency given by the nearest record around a dotted path."""
    found = ""
    for step in path.split("."):
        found = stated(data, step) or found
        if isinstance(data, list):
            data = dict(zip(map(str, range(len(data))), data, strict=True))
        data = data.get(step) if isinstance(data, Mapping) else None
    return found


def of_call(fixed: Iterable[str], arguments: Any, state: Any, sent: Iterable[str] = ()) -> set[str]:
    """A call's currencies: those that its parameters fix, else its `currency` argument, else all others in sight.

    `sent` has what its request gives as a currency: codes, and paths such as `args.unit`.
    """
    if found := {*fixed} or {stated(arguments)} - {""}:
        return found
    for source in sent:
        value: Any = {"args": arguments, "state": state} if "." in source else source
        for key in source.split(".") if "." in source else ():
            value = value.get(key) if isinstance(value, Mapping) else None
        found |= _codes(value)
    records = state.values() if isinstance(state, Mapping) else ()
    return found.union(*map(stated_within, [arguments, *_records(records)]))


def cents(amount: float | str, currency: str = DEFAULT) -> int:
    """In the currency's smallest unit. 19.99 is 1999, which `int(19.99 * 100)` is not."""
    return int(Unit(_code(currency), is_minor=True).number(_to_round(amount)).to_integral_value(ROUND_HALF_UP))


def rounded(number: float | str, places: int = 0) -> float | int:
    result = _to_round(number).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    return float(result) if places else int(result)


def format_amount(amount: float | str | Decimal, currency: str = DEFAULT) -> str:
    return Unit(_code(currency)).show(_number(amount))


def format_cents(amount: float | str | Decimal, currency: str = DEFAULT) -> str:
    """Format an amount given in the currency's smallest unit."""
    return Unit(_code(currency), is_minor=True).show(_number(amount))


def _code(currency: str) -> str:
    if not currency.strip():
        raise ValueError("no currency")
    return currency.strip().upper()


def _number(value: Any) -> Decimal:
    if (number := exact(value)) is None:
        raise ValueError("not a number")
    return number


def _to_round(number: float | str) -> Decimal:
    # Nine places drop the noise of binary arithmetic (0.1 + 0.2) before any rounding that matters.
    return Decimal(repr(round(number, 9))) if isinstance(number, float) else Decimal(number)


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
