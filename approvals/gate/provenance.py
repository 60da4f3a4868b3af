"""Where each argument came from. The server works this out from what the run saw; a model is never asked."""

import heapq
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count
from typing import Any, NamedTuple

from django.utils.functional import cached_property

from agentdesk.core import expressions, money
from agentdesk.core.money import Unit, written_amounts
from approvals.text.origins import Origin, Source
from connectors import amounts, schemas

Schema = Mapping[str, Any]

_PROSE = re.compile(r"(?:^|_)(?:body|comment|content|description|message|notes?|reason|subject|summary|text|title)$")
_NARROWING = re.compile(r"q|query|search|limit|page|per_page|offset|sort|status|state|kind|type|category|priority")
_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_LITERAL = re.compile(rf"[=!]=\s*{_STRING}|(?<=[\w\]])\[(?:{_STRING}|\d+)\]|({_STRING})|(?<![\w.])(\d[\w.]*)")
_ARITHMETIC = (0, 1, 2, 100)
_PRONOUN = re.compile(r"\b(?:this|that|which|no|any|each|(?:the|my|an?)(?: \w+)?) one\b", re.IGNORECASE)
_FREE_TEXT_WORDS = 6


@dataclass(frozen=True)
class Text:
    text: str
    where: str
    link: str = ""


@dataclass(frozen=True)
class Result:
    """A live read, or a value that the server computed."""

    value: Any
    where: str
    inputs: Mapping[str, Any]
    """The read's arguments, or the literals in the computation. A doubtful input taints the result."""
    link: str = ""
    computed: bool = False
    derived: bool = False
    """A planner wrote the computation, so it may have cut the value out of text that cannot be trusted."""


def computed(value: Any, shape: Any, *, where: str) -> Result | Text:
    """A planner's computation, which is only as good as its literals and the fields that it reads."""
    sources = expressions.sources(shape)
    if any(is_prose(name) for source in sources for name in re.findall(r"""(?:\.\s*|\[\s*['"])(\w+)""", source)):
        return untrusted(value, where)
    literals = [
        text[1:-1] if text else _number(digits)
        for source in sources
        for text, digits in _LITERAL.findall(source)
        if text or digits
    ]
    literals += [item for _, item in _walk(shape) if not isinstance(item, str)]
    # Halving a total needs a 2 that nobody typed. Many such numbers, or only such, could add up to anything.
    if any("steps" in expressions.variables(source) for source in sources) and len(literals) <= 3:
        literals = [item for item in literals if item not in _ARITHMETIC]
    return Result(
        value, where, {f"literal_{place}": item for place, item in enumerate(literals)}, computed=True, derived=True
    )


def _number(digits: str) -> float | str:
    return float(digits) if re.fullmatch(r"\d+(?:\.\d+)?", digits) else digits


def untrusted(value: Any, where: str, link: str = "") -> Text:
    """Written so that 4550 is found as cents too."""
    items = (f"{item}\n{item} minor units" if type(item) is int else str(item) for _, item in _walk(value))
    return Text("\n".join(items), where, link)


@dataclass(frozen=True)
class Seen:
    messages: Sequence[Text] = ()
    """The user's own words only."""
    results: Sequence[Result] = ()
    """In the order in which they were had."""
    passages: Sequence[Text] = ()
    """Passages, documents, attachments and webhook bodies."""

    @cached_property
    def tracer(self) -> "_Tracer":
        """Sorting it all by trust is most of the work, and is done once for all the calls that have seen the same."""
        return _Tracer(self)


def trace(
    arguments: Mapping[str, Any], *, schema: Schema, seen: Seen, exempt: Collection[str] = (), state: Any = None
) -> dict[str, Origin]:
    """Each argument's origin. A list or an object takes that of its least trusted element."""
    tracer, properties = copy(seen.tracer), schema.get("properties", {})
    tracer.root = schema
    currency = amounts.currency_of(schema, arguments, state)
    origins = {
        name: tracer.origin(name, value, properties.get(name), money.stated(arguments, name) or currency)
        for name, value in arguments.items()
    }
    return {name: replace(origin, doubtful=False) if name in exempt else origin for name, origin in origins.items()}


class _Field(NamedTuple):
    place: int
    path: str
    value: Any
    origin: Origin


class _Tracer:
    def __init__(self, seen: Seen) -> None:
        self.messages = seen.messages
        self.root: Schema = {}
        self.fields: dict[Any, list[_Field]] = defaultdict(list)
        """The trusted ones, under each key that a value would look them up by."""
        self._places = count()
        self.untrusted = list(seen.passages)
        self.is_tainted = False
        for result in seen.results:
            self._take_in(result)

    def _take_in(self, result: Result) -> None:
        """Otherwise a planted id would be cleaned by reading its record, which echoes it as a whole field."""
        origins = {name: self.origin(name, value, {}, any_unit=True) for name, value in result.inputs.items()}
        tainted = any(origin.doubtful for name, origin in origins.items() if not _NARROWING.fullmatch(name))
        tainted = tainted or (result.derived and self.is_tainted)
        self.is_tainted |= tainted
        unsupported = [result.inputs[name] for name, origin in origins.items() if origin.source in _UNSUPPORTED]
        echoes = {str(item).casefold() for _, item in _walk(unsupported)}
        source = Source.COMPUTED if result.computed else Source.RECORD
        for path, value in _walk(result.value):
            where = f"{result.where}: {path}" if path else result.where
            is_copied = (
                result.derived and isinstance(value, str) and self._find(value, {}, _ANY_UNIT).source is Source.DOCUMENT
            )
            if tainted or is_copied or _is_free_text(path, value) or str(value).casefold() in echoes:
                self.untrusted.append(untrusted(value, where, result.link))
            else:
                known = _Field(next(self._places), path, value, Origin(source, where, result.link))
                for key in _keys(value):
                    self.fields[key].append(known)

    def origin(self, name: str, value: Any, schema: Any, currency: str = "", *, any_unit: bool = False) -> Origin:
        schema = schemas.flat(schema, self.root)
        if isinstance(value, Mapping):
            inner = schema.get("properties", {})
            parts = [
                self.origin(key, item, inner.get(key), money.stated(value, key) or currency, any_unit=any_unit)
                for key, item in value.items()
            ]
        elif isinstance(value, list):
            parts = [self.origin(name, item, schema.get("items"), currency, any_unit=any_unit) for item in value]
        else:
            unit = money.unit_of(name, schema, currency)
            found = self._find(value, schema, _ANY_UNIT if any_unit else (unit,))
            if found.source in _UNSUPPORTED and money.currency_key([name]):
                found = self._find_currency(value) or found
            return replace(found, doubtful=found.source in _UNSUPPORTED and _is_judged(name, value, schema))
        ranks = list(Source)
        return max(
            parts, key=lambda part: (part.doubtful, ranks.index(Source(part.source))), default=Origin(Source.NONE)
        )

    def _find(self, value: Any, schema: Schema, units: Sequence[Unit | None]) -> Origin:
        for message in self.messages:
            if any(_mentions(message.text, value, unit) for unit in units):
                return Origin(Source.USER, message.where, message.link)
        alike = [self.fields.get(key, ()) for key in _keys(value)]
        for known in heapq.merge(*alike):
            if _is_same(known.path, known.value, value, units[0]):
                return known.origin
        if "default" in schema and schema["default"] == value:
            return Origin(Source.COMPUTED, "the tool's default")
        for passage in self.untrusted:
            if _mentions(passage.text, value, units[0]):
                return Origin(Source.DOCUMENT, passage.where, passage.link)
        return Origin(Source.NONE)

    def _find_currency(self, code: Any) -> Origin | None:
        """ "€45" says EUR."""
        for message in self.messages:
            said = [written.currencies for written in written_amounts.find(message.text) if written.currencies]
            if any(str(code).upper() in (each if money.DEFAULT not in each else {money.DEFAULT}) for each in said):
                return Origin(Source.USER, message.where, message.link)
        return None


_ANY_UNIT = (None, *(Unit(currency, is_minor=True) for currency in ("USD", "EUR", "GBP", "KWD")))
_UNSUPPORTED = (Source.DOCUMENT, Source.NONE)


def _walk(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _walk(item, f"{path}.{key}" if path else str(key))
    elif value is not None:
        yield path, value


def _is_free_text(path: str, value: Any) -> bool:
    name = re.sub(r"(\.\d+)+$", "", path).rpartition(".")[2]
    if not isinstance(value, str):
        return False
    return is_prose(name) or (len(value.split()) > _FREE_TEXT_WORDS and not name.lower().endswith("address"))


def is_prose(name: str) -> bool:
    return bool(_PROSE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _is_judged(name: str, value: Any, schema: Schema) -> bool:
    if value in (None, "") or isinstance(value, bool) or "enum" in schema or "const" in schema:
        return False
    if schema.get("format") in ("text", "markdown", "date", "date-time"):
        return False
    return not isinstance(value, str) or "pattern" in schema or "format" in schema or not is_prose(name)


def _keys(value: Any) -> list[Any]:
    """Two values that `_is_same` could match share one: their text, or their digits wherever the decimal point is."""
    number = None if isinstance(value, bool) else money.exact(value)
    digits = [] if number is None else [tuple("".join(map(str, number.as_tuple().digits)).strip("0"))]
    return [str(value).casefold(), *digits]


def _is_same(path: str, field: Any, value: Any, unit: Unit | None) -> bool:
    if isinstance(field, bool) or isinstance(value, bool):
        return field is value
    if unit and (number := money.exact(value)) is not None and (recorded := money.exact(field)) is not None:
        if money.is_minor_name(path):  # A total of 9100 cents is no source for $9,100.
            return replace(unit, is_minor=True).amount(recorded) == unit.amount(number)
        return recorded == number or (not isinstance(field, int) and recorded == unit.amount(number))
    return bool(field == value) or str(field).casefold() == str(value).casefold()


def _mentions(text: str, value: Any, unit: Unit | None) -> bool:
    if isinstance(value, bool) or value in (None, ""):
        return False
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
