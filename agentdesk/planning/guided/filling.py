"""Arguments from a message, by their schema. What the message does not say is left empty, never guessed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from babel.numbers import get_currency_precision
from django.utils import timezone

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.guided import dates, phrases
from agentdesk.planning.guided.fields import Field, Wants, fields
from agentdesk.planning.guided.mentions import Kind, Mention, mentions
from agentdesk.planning.words import spaced, stems

_LONG_NUMBER = re.compile(r"(?!(?:19|20)\d\d$)\d{4,}")
_PREFIX = re.compile(r"\^?((?:[A-Za-z#_-]|\\[#-])+)(?![?*{])")


@dataclass(frozen=True)
class Filled:
    arguments: dict[str, Any]
    evidence: float
    """How surely the message's values belong to this tool: 1 for an id of the very pattern that it wants."""
    spare: tuple[Mention, ...]


def fill(capability: Capability, text: str, *, found: list[Mention] | None = None, asked: str = "") -> Filled:
    """`asked` names the argument that the text is the answer to."""
    filler = _Filler(capability, text, mentions(text, timezone.localdate()) if found is None else found, asked)
    for field in filler.fields:
        if values := filler.values(field):
            filler.arguments[field.name] = values if field.many else values[0]
    ordered = {name: filler.arguments[name] for name in capability.properties if name in filler.arguments}
    return Filled(ordered, filler.evidence, tuple(filler.spare))


class _Filler:
    def __init__(self, capability: Capability, text: str, found: list[Mention], asked: str) -> None:
        self.text, self.spare, self.asked = text, list(found), asked
        self.fields = fields(capability)
        self.topic = stems(spaced(capability.name))
        self.arguments: dict[str, Any] = {}
        self.evidence = 0.0

    def values(self, field: Field) -> list[Any]:
        readers: dict[Wants, Callable[[Field, Mention], Any]] = {
            Wants.EMAIL: lambda _, mention: mention.value if mention.kind is Kind.EMAIL else None,
            Wants.LINK: lambda _, mention: mention.value if mention.kind is Kind.LINK else None,
            Wants.DAY: self._day,
            Wants.PATTERN: self._patterned,
            Wants.ID: self._id,
            Wants.MONEY: self._money,
            Wants.NUMBER: self._number,
        }
        if field.wants in readers and (taken := self._take(field, readers[field.wants])):
            return taken
        if field.wants is Wants.OTHER and (taken := self._take(field, self._labelled_code)):
            return taken
        return phrases.values(field, self.text, topic=self.topic, asked=field.name == self.asked)

    def _take(self, field: Field, read: Callable[[Field, Mention], Any]) -> list[Any]:
        rivals = [other for other in self.fields if other != field and other.wants is field.wants]
        usable = [
            (mention, value)
            for mention in self.spare
            if mention.before.lower().rpartition(" ")[2] != "not"
            if (value := read(field, mention)) is not None and field.fits(value)
            if self._is_labelled(field, mention)
            or not any(self._is_labelled(other, mention) and read(other, mention) is not None for other in rivals)
        ]
        usable.sort(key=lambda pair: (not self._is_labelled(field, pair[0]), pair[0].kind is Kind.NUMBER))
        usable = usable if field.many else usable[:1]
        for mention, _ in usable:
            self.spare.remove(mention)
            sure = field.wants is Wants.PATTERN or (field.identifies and self._is_labelled(field, mention))
            self.evidence += 1 if sure else 0.6 if field.identifies else 0.4 * (mention.kind is not Kind.NUMBER)
        return [value for _, value in usable]

    def _is_labelled(self, field: Field, mention: Mention) -> bool:
        if field.name == self.asked or mention.before.lower().rpartition(" ")[2] == spaced(field.name).split(" ")[0]:
            return True
        near = mention.before if field.identifies else f"{mention.before} {mention.after}"
        return bool((field.stems or self.topic) & stems(near))

    def _day(self, field: Field, mention: Mention) -> str | None:
        if mention.kind is not Kind.DAY:
            return None
        if field.schema.get("format") != "date-time":
            return str(mention.value.isoformat())
        at = dates.clock(self.text.partition(mention.text)[2]) or dates.clock(self.text) or time()
        return datetime.combine(mention.value, at, timezone.get_current_timezone()).isoformat()

    def _patterned(self, field: Field, mention: Mention) -> str | None:
        if mention.kind not in (Kind.CODE, Kind.NUMBER, Kind.EMAIL):
            return None
        bare = mention.text.removeprefix("#")
        forms = [mention.text, bare, f"#{bare}"]
        if start := _PREFIX.match(field.schema["pattern"]):
            prefix = start[1].replace("\\", "")
            letters = prefix.strip("#_-")
            forms.append(prefix + re.sub(f"(?i)^{re.escape(letters)}[_-]?", "", bare))
            # A bare number is this kind of id only where the message says so: "order 1042", "ORD 1042", "#1042".
            named = self._is_labelled(field, mention) or mention.before.lower().endswith(letters.lower())
            if bare.isdigit() and not (named or mention.text.startswith("#")):
                forms.pop()
        spellings = (spelling for form in forms for spelling in (form, form.upper(), form.lower()))
        return next(filter(field.fits, spellings), None)

    def _id(self, field: Field, mention: Mention) -> str | int | None:
        bare = mention.text.removeprefix("#")
        labelled = self._is_labelled(field, mention)
        if mention.kind is Kind.NUMBER:
            if not bare.isdecimal() or not (labelled or (field.required and _LONG_NUMBER.fullmatch(bare))):
                return None
        elif mention.kind is not Kind.CODE or not (labelled or field.required or self._is_of_series(field, bare)):
            return None
        if field.schema.get("type") in ("integer", "number"):
            return int(bare) if bare.isdecimal() and len(bare) < 19 else None
        examples = [str(example) for example in field.schema.get("examples", [])]
        if examples and examples[0].startswith("#"):
            return f"#{bare}"
        return bare if bare.isdecimal() or examples else mention.text

    def _is_of_series(self, field: Field, code: str) -> bool:
        start = re.match(r"[A-Za-z]{2,}", code)
        return start is not None and field.name.lower().startswith(start[0].lower())

    def _labelled_code(self, field: Field, mention: Mention) -> str | None:
        is_text = field.schema.get("type", "string") == "string"
        return mention.text if is_text and mention.kind is Kind.CODE and self._is_labelled(field, mention) else None

    def _money(self, field: Field, mention: Mention) -> float | int | None:
        currency = str(field.schema.get("currency", mention.currency or "USD")).upper()
        if mention.kind is Kind.NUMBER:
            counts_things = mention.after.isalpha() and stems(mention.after) and not self._is_labelled(field, mention)
            if (
                (counts_things and mention.text.isdecimal())
                or not mention.text[0].isdigit()
                or mention.after.startswith(("%", "percent"))
            ):
                return None
        elif mention.kind is not Kind.AMOUNT or mention.currency not in ("", currency):
            return None
        return _as_type(field, mention.value.scaleb(get_currency_precision(currency) if field.in_cents else 0))

    def _number(self, field: Field, mention: Mention) -> float | int | None:
        is_paging = bool(re.fullmatch("limit|page|per page|offset|size", spaced(field.name)))
        if mention.kind is Kind.AMOUNT and self._is_labelled(field, mention):
            return _as_type(field, mention.value)
        if mention.kind is not Kind.NUMBER or (is_paging and not self._is_labelled(field, mention)):
            return None
        return _as_type(field, mention.value)


def _as_type(field: Field, number: Decimal) -> float | int | None:
    if number.adjusted() > 17:
        return None
    if number == number.to_integral_value():
        return int(number)
    return None if field.schema.get("type") == "integer" else float(number)
