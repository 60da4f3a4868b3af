"""Where each argument came from. The server works this out from what the run saw; a model is never asked."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any

from django.utils import timezone
from django.utils.functional import cached_property

from agentdesk.core import expressions, money
from agentdesk.core.money import Unit, written_amounts
from approvals.gate.provenance.fields import (
    Fields,
    is_free_text,
    is_price,
    is_prose,
    is_same,
    is_same_place,
    listed,
    walk,
)
from approvals.gate.provenance.spellings import Text, Wanted, name_words
from approvals.text.origins import Origin, Source
from connectors import amounts, schemas

__all__ = ["UNSUPPORTED", "Result", "Seen", "Text", "computed", "is_prose", "trace", "untrusted"]

Schema = Mapping[str, Any]

UNSUPPORTED = (Source.DOCUMENT, Source.NONE)

_NARROWING = re.compile(
    r"q|query|search|limit|page|per_page|page_size|max_results|offset|sort|sort_by|order_by|status|state|kind|type"
    r"|category|priority"
)
_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_LITERAL = re.compile(rf"[=!]=\s*{_STRING}|(?<=[\w\]])\[(?:{_STRING}|\d+)\]|({_STRING})|(?<![\w.])(\d[\w.]*)")
_ARITHMETIC = (0, 1, 2, 100)
_ANY_UNIT = (None, *(Unit(currency, is_minor=True) for currency in ("USD", "EUR", "GBP", "KWD")))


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
    schema: Schema = field(default_factory=dict)
    """That of the read's arguments."""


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
    literals += [item for _, item in walk(shape) if not isinstance(item, str)]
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
    items = (f"{item}\n{item} minor units" if type(item) is int else str(item) for _, item in walk(value))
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


@dataclass(frozen=True)
class Part:
    """One plain value of an argument, which may be a list or an object."""

    path: tuple[Any, ...]
    """The argument's name, and then keys and places."""
    wanted: Wanted
    origin: Origin

    @property
    def is_supported(self) -> bool:
        return self.origin.source not in UNSUPPORTED or self.wanted.value in (None, "")


def trace(
    arguments: Mapping[str, Any], *, schema: Schema, seen: Seen, exempt: Collection[str] = (), state: Any = None
) -> dict[str, Origin]:
    """Each argument's origin. A list or an object takes that of its least trusted element."""
    parts = parts_of(arguments, schema=schema, seen=seen, state=state)
    origins = {name: least_trusted(part for part in parts if part.path[0] == name) for name in arguments}
    return {name: replace(origin, doubtful=False) if name in exempt else origin for name, origin in origins.items()}


def parts_of(arguments: Mapping[str, Any], *, schema: Schema, seen: Seen, state: Any = None) -> list[Part]:
    found = _values(arguments, schema, schema, amounts.currency_of(schema, arguments, state))
    parts = [Part(path, wanted, seen.tracer.origin(wanted)) for path, wanted in found]
    return [
        replace(part, origin=Origin(Source.COMPUTED, "the prices of what was chosen"))
        if part.origin.source is Source.NONE and _is_total(part.wanted, parts, arguments, seen.tracer.fields)
        else part
        for part in parts
    ]


def least_trusted(parts: Iterable[Part]) -> Origin:
    ranks = list(Source)
    origins = (part.origin for part in parts)
    return max(origins, key=lambda each: (each.doubtful, ranks.index(Source(each.source))), default=Origin(Source.NONE))


def _values(
    value: Any, schema: Any, root: Schema, currency: str, path: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[Any, ...], Wanted]]:
    schema = schemas.flat(schema, root) if path else schema
    if isinstance(value, Mapping):
        for key, item in value.items():
            inner = schema.get("properties", {}).get(key)
            yield from _values(item, inner, root, money.stated(value, key) or currency, (*path, key))
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from _values(item, schema.get("items"), root, currency, (*path, place))
    else:
        name = next(key for key in reversed(path) if isinstance(key, str))
        yield path, Wanted(name, value, schema, (money.unit_of(name, schema, currency),))


def _is_total(wanted: Wanted, parts: Sequence[Part], arguments: Mapping[str, Any], fields: Fields) -> bool:
    """Two flights for three passengers. Only the rows and counts that the call itself names are tried."""
    if not (wanted.units[0] or is_price(wanted.name)) or money.exact(wanted.value) is None:
        return False
    columns = defaultdict(list)
    for part in parts:
        columns[tuple(key for key in part.path if isinstance(key, str))].append(part)
    given = [part.wanted for part in parts if part.origin.source is Source.USER and not is_price(part.wanted.name)]
    quantities = {each.value for each in given if type(each.value) is int and not each.units[0]}
    for name, column in columns.items():
        if all(part.is_supported and _is_id(part.wanted) for part in column):
            sizes = {len(value) for key, value in arguments.items() if isinstance(value, list) and key != name[0]}
            if fields.add_up_to(wanted, [part.wanted for part in column], {1, *sizes, *quantities} - {0}):
                return True
    return False


def _is_id(wanted: Wanted) -> bool:
    has_digit = isinstance(wanted.value, str) and any(map(str.isdigit, wanted.value)) and not wanted.moment
    return has_digit or name_words(wanted.name)[-1:] in (["id"], ["ids"])


class _Tracer:
    def __init__(self, seen: Seen) -> None:
        self.messages = seen.messages
        self.fields = Fields()
        self.untrusted = list(seen.passages)
        self.is_tainted = False
        for result in seen.results:
            self._take_in(result)

    def _take_in(self, result: Result) -> None:
        """Otherwise a planted id would be cleaned by reading its record, which echoes it as a whole field."""
        inputs = (
            Part(path, asked := replace(wanted, units=_ANY_UNIT), self.origin(asked))
            for path, wanted in _values(result.inputs, result.schema, result.schema, "")
        )
        unsupported = [
            part for part in inputs if not part.is_supported and (result.computed or not self._narrows(part))
        ]
        tainted = (result.derived and self.is_tainted) or any(
            _is_judged(replace(part.wanted, schema={})) and not _NARROWING.fullmatch(part.path[0])
            for part in unsupported
        )
        self.is_tainted |= tainted
        source = Source.COMPUTED if result.computed else Source.RECORD
        trusted = []
        # A planner's computation could make a key of anything.
        for path, value in [*walk(result.value), *(() if result.derived else listed(result.value))]:
            where = f"{result.where}: {path.removesuffix('.')}" if path else result.where
            is_copied = (
                result.derived
                and isinstance(value, str)
                and self.origin(Wanted("", value, units=_ANY_UNIT)).source is Source.DOCUMENT
            )
            if tainted or is_copied or is_free_text(path, value) or _is_echo(path, value, unsupported):
                self.untrusted.append(untrusted(value, where, result.link))
            else:
                trusted.append((path, value, Origin(source, where, result.link)))
        self.fields.add(trusted)

    def _narrows(self, part: Part) -> bool:
        """Whether a planner may have picked this for a read by itself, as it does to try the next day too."""
        wanted = part.wanted
        if part.origin.source is Source.DOCUMENT:
            return False
        if not self.untrusted:  # Nobody else has had a say.
            return wanted.is_choice or bool(wanted.moment or re.fullmatch("[A-Z]{2,4}", str(wanted.value)))
        if not (wanted.moment and (day := wanted.moment.day)) or day in (date.min, date.max):
            return False
        near = (Wanted(wanted.name, str(day + timedelta(days))) for days in (-1, 1))
        return day == timezone.localdate() or any(self.origin(each).source not in UNSUPPORTED for each in near)

    def origin(self, wanted: Wanted) -> Origin:
        found = self._find(wanted)
        if found.source in UNSUPPORTED and money.currency_key([wanted.name]):
            found = self._find_currency(wanted.value) or found
        return replace(found, doubtful=found.source in UNSUPPORTED and _is_judged(wanted))

    def _find(self, wanted: Wanted) -> Origin:
        for message in self.messages:
            if message.says(wanted):
                return Origin(Source.USER, message.where, message.link)
        if known := self.fields.find(wanted):
            return known.origin
        if "default" in wanted.schema and wanted.schema["default"] == wanted.value:
            return Origin(Source.COMPUTED, "the tool's default")
        # What follows leaves something open, and a document must not be what settles it.
        if suggested := self._suggested(wanted):
            return suggested
        for message in self.messages:
            if message.could_mean(wanted):
                return Origin(Source.USER, message.where, message.link)
        if known := self.fields.find_reshaped(wanted):
            return self._suggested(Wanted("", known.label)) or known.origin
        return self._find_moment(wanted) or Origin(Source.NONE)

    def _suggested(self, wanted: Wanted) -> Origin | None:
        """The untrusted text that holds a value which the user did not give."""
        in_one_unit = replace(wanted, units=wanted.units[:1])
        found = next((each for each in self.untrusted if each.says(in_one_unit) or each.could_mean(wanted)), None)
        if found is None or any(message.says(wanted) for message in self.messages):
            return None
        return Origin(Source.DOCUMENT, found.where, found.link)

    def _find_moment(self, wanted: Wanted) -> Origin | None:
        """The day may be in one message or record, and the time in another."""
        if not wanted.moment or len(wanted.moment.parts) < 2:
            return None
        halves = [Wanted(wanted.name, str(half)) for half in wanted.moment.parts]
        return least_trusted(Part((), half, self._find(half)) for half in halves)

    def _find_currency(self, code: Any) -> Origin | None:
        """ "€45" says EUR."""
        for message in self.messages:
            said = [written.currencies for written in written_amounts.find(message.text) if written.currencies]
            if any(str(code).upper() in (each if money.DEFAULT not in each else {money.DEFAULT}) for each in said):
                return Origin(Source.USER, message.where, message.link)
        return None


def _is_echo(path: str, value: Any, asked: Sequence[Part]) -> bool:
    return any(
        is_same(path, value, part.wanted.value, None) or is_same_place(path, value, part.wanted) for part in asked
    )


def _is_judged(wanted: Wanted) -> bool:
    value, schema = wanted.value, wanted.schema
    if value in (None, "") or wanted.is_choice or schema.get("format") in ("text", "markdown", "date", "date-time"):
        return False
    return not isinstance(value, str) or "pattern" in schema or "format" in schema or not is_prose(wanted.name)
