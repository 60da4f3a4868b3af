"""The trusted fields of the records that a run has read, and the values that they vouch for."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, count, islice, product
from typing import Any, NamedTuple

from agentdesk.core import money
from agentdesk.core.money import Unit
from approvals.gate.provenance import places
from approvals.gate.provenance.moments import moment_of
from approvals.gate.provenance.spellings import Text, Wanted, name_words
from approvals.text.origins import Origin

_PROSE = re.compile(r"(?:^|_)(?:body|comment|content|description|message|notes?|reason|subject|summary|text|title)$")
_FREE_TEXT_WORDS = 6
_CODE = re.compile(r"[A-Z]+|#?[\w-]*\d[\w-]*")
_PRICE = {"price", "prices", "fare", "fares", "cost", "amount", "fee", "total", "rate"}
_PARTS = {
    "address": {"address", "street", "city", "town", "state", "province", "zip", "postcode", "postal", "country"},
    "name": {"name", "surname", "holder"},
}
_LONGEST_ADDRESS = 16
_MOST_SUMS = 64


def walk(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from walk(item, f"{path}.{key}" if path else str(key))
    elif value is not None:
        yield path, value


def listed(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """The codes under which a record lists things, as in {"JFK": "New York"}. Each path ends in a dot."""
    if isinstance(value, Mapping | list) and not is_prose(_name_in(path)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            if isinstance(key, str) and _CODE.fullmatch(key):
                yield f"{path}{key}.", key
            yield from listed(item, f"{path}{key}.")


def is_prose(name: str) -> bool:
    return bool(_PROSE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def is_price(name: str) -> bool:
    return not _PRICE.isdisjoint(name_words(name))


def is_free_text(path: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    name = _name_in(path)
    return is_prose(name) or (len(value.split()) > _FREE_TEXT_WORDS and not name.lower().endswith("address"))


def _name_in(path: str) -> str:
    return re.sub(r"(\.\d+)+$", "", path.removesuffix(".")).rpartition(".")[2]


class Field(NamedTuple):
    place: int
    path: str
    value: Any
    origin: Origin
    record: list["Field"]
    """All those of the same read."""

    @property
    def is_key(self) -> bool:
        return self.path.endswith(".")

    @property
    def label(self) -> Any:
        """What a key stands for, such as "New York" for JFK."""
        return next((each.value for each in self.record if f"{each.path}." == self.path), None)

    def beside(self) -> Iterator[tuple[str, Any]]:
        """The fields of the row that holds this one, by their paths in that row."""
        row = "".join(self.path.rpartition(".")[:2])
        return ((each.path.removeprefix(row), each.value) for each in self.record if each.path.startswith(row))


class Fields:
    def __init__(self) -> None:
        self._by_key: dict[Any, list[Field]] = defaultdict(list)
        self._by_kind: dict[str, list[Field]] = defaultdict(list)
        self._places = count()

    def add(self, found: Iterable[tuple[str, Any, Origin]]) -> None:
        record: list[Field] = []
        for path, value, origin in found:
            record.append(known := Field(next(self._places), path, value, origin, record))
            for key in _keys(value):
                self._by_key[key].append(known)
            if isinstance(value, str) and (kind := _kind(_name_in(path))):
                self._by_kind[kind].append(known)

    def same_as(self, wanted: Wanted) -> Iterator[Field]:
        alike = heapq.merge(*(self._by_key.get(key, ()) for key in _keys(wanted.value)), key=lambda each: each.place)
        return (known for known in alike if is_same(known.path, known.value, wanted.value, wanted.units[0]))

    def find(self, wanted: Wanted) -> Field | None:
        """A whole field as it stands, or one that holds the same state or country."""
        text = str(wanted.value).casefold()
        for known in self.same_as(wanted):
            if not known.is_key and (money.exact(known.value) is not None or str(known.value).casefold() == text):
                return known
        addresses = self._by_kind.get("address", ()) if wanted.place else ()
        return next((known for known in addresses if is_same_place(known.path, known.value, wanted)), None)

    def find_reshaped(self, wanted: Wanted) -> Field | None:
        """A key, a timestamp's day, an id with or without its #, or a name or an address in other parts."""
        kind = _kind(wanted.name) if wanted.words or wanted.place or str(wanted.value).isdigit() else ""
        regrouped = (each for each in self._by_kind.get(kind, ()) if _is_regrouped(each, wanted, kind))
        return next(chain(self.same_as(wanted), regrouped), None)

    def add_up_to(self, wanted: Wanted, chosen: Sequence[Wanted], counts: Iterable[int]) -> bool:
        """Whether it is one price of each chosen row, added up and multiplied by one of the counts."""
        prices: list[dict[str, set[Decimal]]] = []
        for each in chosen:
            prices.append(defaultdict(set))
            for path, value in (found for known in self.same_as(each) for found in known.beside()):
                if is_price(path) and (number := money.exact(value)) is not None:
                    prices[-1][path].add(number)
        for path, times in product(list(prices[0]), counts):
            for picked in islice(product(*(each[path] for each in prices)), _MOST_SUMS):
                total = times * sum(picked, Decimal())
                if is_same(path, total, money.exact(wanted.value), wanted.units[0]):
                    return True
        return False


def _kind(name: str) -> str:
    words = {*name_words(name)}
    return next((kind for kind, names in _PARTS.items() if words & names and "email" not in words), "")


def _is_regrouped(known: Field, wanted: Wanted, kind: str) -> bool:
    """A name or an address that one record holds, respelt, cut into its parts or put together from them."""
    own = Wanted("", known.value).words
    is_whole = name_words(_name_in(known.path))[-1] == kind and len(own) <= _LONGEST_ADDRESS
    if own and (own == wanted.words or (is_whole and Text(known.value, "").says(wanted))):
        return True
    left = wanted.words
    if not left or left[0] not in own[:1]:
        return False
    parts = [places.words(str(value)) for path, value in known.beside() if _kind(path) == kind and "." not in path]
    while part := next((part for part in parts if part and left[: len(part)] == part), None):
        parts.remove(part)
        left = left[len(part) :]
    return not left


def _keys(value: Any) -> list[Any]:
    """Two values that `is_same` could match share one: their text, day, or digits wherever the decimal point is."""
    number = None if isinstance(value, bool) else money.exact(value)
    digits = [] if number is None else [tuple("".join(map(str, number.as_tuple().digits)).strip("0"))]
    moment = moment_of(value)
    return [_bare(value), *digits, *(moment.parts if moment else ())]


def _bare(value: Any) -> str:
    return str(value).casefold().removeprefix("#")


def is_same_place(path: str, field: Any, wanted: Wanted) -> bool:
    return bool(wanted.place) and wanted.place == Wanted(_name_in(path), field).place


def is_same(path: str, field: Any, value: Any, unit: Unit | None) -> bool:
    if isinstance(field, bool) or isinstance(value, bool):
        return field is value
    if unit and (number := money.exact(value)) is not None and (recorded := money.exact(field)) is not None:
        if money.is_minor_name(path):  # A total of 9100 cents is no source for $9,100.
            return replace(unit, is_minor=True).amount(recorded) == unit.amount(number)
        return recorded == number or (not isinstance(field, int) and recorded == unit.amount(number))
    if (wanted := moment_of(value)) and (held := moment_of(field)):
        return {*wanted.parts} <= {*held.parts}
    return bool(field == value) or _bare(field) == _bare(value)
