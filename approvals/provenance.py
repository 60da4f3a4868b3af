"""Where each argument came from. The server works this out from what the run saw; a model is never asked."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import Any

from agentdesk.core import expressions

Schema = Mapping[str, Any]

_PROSE = re.compile(r"(?:^|_)(?:body|comment|content|description|message|notes?|reason|subject|summary|text|title)$")
_NARROWING = re.compile(r"q|query|search|limit|page|per_page|offset|sort|status|state|kind|type|category|priority")
_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_LITERAL = re.compile(rf"[=!]=\s*{_STRING}|(?<=[\w\]])\[(?:{_STRING}|\d+)\]|({_STRING})|(?<![\w.])(\d[\w.]*)")
_ARITHMETIC = (0, 1, 2, 100)
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PRONOUN = re.compile(r"\b(?:this|that|which|no|any|each|(?:the|my|an?)(?: \w+)?) one\b")
# A number of its own: not the tail of ORD-2210, a piece of 4.2.1 or the start of 45abc.
_NUMBER = re.compile(
    r"(?<![\w.,/#@])(?<!\w-)(\d{1,3}(?:,\d{3})+|\d+)([.,]\d{1,2}|\.\d+)?(?![\w@]|[.,/-]\d)( ?(?:cents?|¢))?"
)
_FREE_TEXT_WORDS = 6


class Source(StrEnum):
    """From most to least trusted."""

    USER = "user"
    CALLER = "caller"
    RECORD = "record"
    COMPUTED = "computed"
    DOCUMENT = "document"
    NONE = "none"


@dataclass(frozen=True)
class Origin:
    source: Source | str
    where: str = ""
    """In words: "the message", "get_order: customer.email"."""
    link: str = ""
    doubtful: bool = False
    """An identifier, recipient or amount that only a document suggested, or that came from nowhere."""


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
    if any(_is_prose(name) for source in sources for name in re.findall(r"""(?:\.\s*|\[\s*['"])(\w+)""", source)):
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
    items = (f"{item}\n{item} cents" if type(item) is int else str(item) for _, item in _walk(value))
    return Text("\n".join(items), where, link)


@dataclass(frozen=True)
class Material:
    messages: Sequence[Text] = ()
    """The user's own words only."""
    results: Sequence[Result] = ()
    """In the order in which they were had."""
    passages: Sequence[Text] = ()
    """Passages, documents, attachments and webhook bodies."""


def trace(
    arguments: Mapping[str, Any], *, schema: Schema, material: Material, exempt: Collection[str] = ()
) -> dict[str, Origin]:
    """Each argument's origin. A list or an object takes that of its least trusted element."""
    tracer = _Tracer(material)
    properties = schema.get("properties", {})
    origins = {name: tracer.origin(name, value, properties.get(name, {})) for name, value in arguments.items()}
    return {name: replace(origin, doubtful=False) if name in exempt else origin for name, origin in origins.items()}


class _Tracer:
    def __init__(self, material: Material) -> None:
        self.messages = material.messages
        self.fields: list[tuple[Any, Origin]] = []
        self.untrusted = list(material.passages)
        self.is_tainted = False
        for result in material.results:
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
                result.derived and isinstance(value, str) and self._find(value, {}, True).source is Source.DOCUMENT
            )
            if tainted or is_copied or _is_free_text(path, value) or str(value).casefold() in echoes:
                self.untrusted.append(untrusted(value, where, result.link))
            else:
                self.fields.append((value, Origin(source, where, result.link)))

    def origin(self, name: str, value: Any, schema: Any, *, any_unit: bool = False) -> Origin:
        schema = schema if isinstance(schema, Mapping) else {}
        if isinstance(value, Mapping):
            inner = schema.get("properties", {})
            parts = [self.origin(key, item, inner.get(key), any_unit=any_unit) for key, item in value.items()]
        elif isinstance(value, list):
            parts = [self.origin(name, item, schema.get("items"), any_unit=any_unit) for item in value]
        else:
            if name.endswith("_cents") and "format" not in schema:
                schema = {**schema, **_CENTS}
            found = self._find(value, schema, any_unit)
            return replace(found, doubtful=found.source in _UNSUPPORTED and _is_judged(name, value, schema))
        ranks = list(Source)
        return max(
            parts, key=lambda part: (part.doubtful, ranks.index(Source(part.source))), default=Origin(Source.NONE)
        )

    def _find(self, value: Any, schema: Schema, any_unit: bool) -> Origin:
        for message in self.messages:
            if _mentions(message.text, value, schema) or (any_unit and _mentions(message.text, value, _CENTS)):
                return Origin(Source.USER, message.where, message.link)
        for field, origin in self.fields:
            if _is_same(field, value, schema):
                return origin
        if "default" in schema and schema["default"] == value:
            return Origin(Source.COMPUTED, "the tool's default")
        for passage in self.untrusted:
            if _mentions(passage.text, value, schema):
                return Origin(Source.DOCUMENT, passage.where, passage.link)
        return Origin(Source.NONE)


_CENTS = {"format": "cents"}
_UNSUPPORTED = (Source.DOCUMENT, Source.NONE)


def _walk(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _walk(item, f"{path}.{key}" if path else str(key))
    elif value is not None:
        yield path, value


def _is_free_text(path: str, value: Any) -> bool:
    field = re.sub(r"(\.\d+)+$", "", path).rpartition(".")[2]
    if not isinstance(value, str):
        return False
    return _is_prose(field) or (len(value.split()) > _FREE_TEXT_WORDS and not field.lower().endswith("address"))


def _is_prose(name: str) -> bool:
    return bool(_PROSE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _is_judged(name: str, value: Any, schema: Schema) -> bool:
    if value in (None, "") or isinstance(value, bool) or "enum" in schema or "const" in schema:
        return False
    if schema.get("format") in ("text", "markdown", "date", "date-time"):
        return False
    return not isinstance(value, str) or "pattern" in schema or "format" in schema or not _is_prose(name)


def _is_same(field: Any, value: Any, schema: Schema) -> bool:
    if isinstance(field, bool) or isinstance(value, bool):
        return field is value
    if schema.get("format") == "cents" and isinstance(field, float) and round(field * 100) == value:
        return True
    return bool(field == value) or str(field).casefold() == str(value).casefold()


def _mentions(text: str, value: Any, schema: Schema) -> bool:
    if isinstance(value, bool) or value in (None, ""):
        return False
    if isinstance(value, int | float):
        if schema.get("format") not in ("cents", "money") and f"#{value}" in re.findall(r"#\d+\b", text):
            return True
        return Decimal(str(value)) in _numbers(text, in_cents=schema.get("format") == "cents")
    # "order 1042" and "ord 1042" say ORD-1042. A bare 1042 could be an amount.
    code = re.fullmatch(r"#?([A-Za-z]+)[-_]?(\d+)", str(value))
    if code and re.search(
        rf"(?:\b{code[1]}[a-z]* ?(?:number |no\.? )?|#){code[2]}(?![\w@]|[.,/-]\w)", text, re.IGNORECASE
    ):
        return True
    words = r"\s+".join(map(re.escape, str(value).removeprefix("#").split()))
    # The edges keep ann@x.co from matching inside jo.ann@x.com, and ORD-10 inside ORD-1042.
    return bool(words and re.search(rf"(?<![\w@])(?<!\w[.+/-]){words}(?![\w@]|[.+/-]\w)", text, re.IGNORECASE))


def _numbers(text: str, *, in_cents: bool) -> Iterator[Decimal]:
    for whole, fraction, cents_word in _NUMBER.findall(text):
        number = Decimal(whole.replace(",", "") + fraction.replace(",", "."))
        yield number * 100 if in_cents and not cents_word else number
    for word in re.findall(rf"\b(?:{'|'.join(_COUNTS)})\b", _PRONOUN.sub("", text.lower())):
        yield Decimal(_COUNTS.index(word) + 1) * (100 if in_cents else 1)
