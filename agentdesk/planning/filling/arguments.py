"""Arguments from a message, by their schema. What the message does not say is left empty, never guessed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from django.utils import timezone

from agentdesk.core import dates, money
from agentdesk.core.money import currency_words
from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling import phrases
from agentdesk.planning.filling.fields import Field, Wants
from agentdesk.planning.filling.mentions import Kind, Mention, mentions
from agentdesk.planning.words import spaced, stems
from connectors import amounts

_LONG_NUMBER = re.compile(r"(?!(?:19|20)\d\d$)\d{4,}")
_SHARE_OF = re.compile(r"(?:%|/\d|percent|half|third|quarter)s? of(?: the)?$|\bhalf(?: the)?$", re.IGNORECASE)
_PREFIX = re.compile(r"\^?((?:[A-Za-z#_-]|\\[#-])+)(?![?*{])")


@dataclass(frozen=True)
class Filled:
    arguments: dict[str, Any]
    evidence: float
    """How surely the message's values belong to this tool: 1 for an id of the very pattern that it wants."""
    spare: tuple[Mention, ...]


def fill(
    capability: Capability, text: str, *, found: list[Mention] | None = None, asked: str = "", currency: str = ""
) -> Filled:
    """`asked` names the argument that the text is the answer to. `currency` is that of the call's records."""
    found = mentions(text, timezone.localdate()) if found is None else found
    filler = _Filler(capability, text, found, asked, currency)
    for field in filler.fields:
        if field.name not in filler.arguments and (values := filler.values(field)):
            filler.arguments[field.name] = values if field.many else values[0]
    ordered = {name: filler.arguments[name] for name in capability.properties if name in filler.arguments}
    return Filled(ordered, filler.evidence, tuple(filler.spare))


def prefix_of(pattern: str) -> str:
    """What every id of this pattern starts with, such as "ORD-"."""
    start = _PREFIX.match(pattern)
    return start[1].replace("\\", "") if start else ""


class _Filler:
    def __init__(self, capability: Capability, text: str, found: list[Mention], asked: str, currency: str) -> None:
        self.text, self.spare, self.asked, self.currency = text, list(found), asked, currency
        self.capability, self.fields = capability, capability.fields
        self.has_amounts = any(mention.kind is Kind.AMOUNT for mention in found)
        self.topic = capability.topic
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
        if field.wants is Wants.MONEY:
            return []
        if field.wants is Wants.OTHER and (taken := self._take(field, self._labelled_code)):
            return taken
        return phrases.values(field, self.text, topic=self.topic, asked=field.name == self.asked)

    def _take(self, field: Field, read: Callable[[Field, Mention], Any]) -> list[Any]:
        rivals = [other for other in self.fields if other != field and other.wants is field.wants]
        usable = [
            (mention, value)
            for mention in self.spare
            if not _is_denied(mention)
            if (value := read(field, mention)) is not None and field.fits(value)
            if self._is_labelled(field, mention)
            or not any(self._is_labelled(other, mention) and read(other, mention) is not None for other in rivals)
        ]
        usable.sort(key=lambda pair: (not self._is_labelled(field, pair[0]), pair[0].kind is Kind.NUMBER))
        if field.wants is Wants.MONEY:
            usable = self._one_amount(field, usable)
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
        if mention.kind is Kind.AMOUNT:  # SAR1042 can be an id as well as an amount.
            return mention.text if mention.text.isalnum() and self._is_labelled(field, mention) else None
        if mention.kind not in (Kind.CODE, Kind.NUMBER, Kind.EMAIL):
            return None
        bare = mention.text.removeprefix("#")
        forms = [mention.text, bare, f"#{bare}"]
        if prefix := prefix_of(field.schema["pattern"]):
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

    def _money(self, field: Field, mention: Mention) -> float | int | str | None:
        written = mention.written
        if written is None or mention.kind not in (Kind.AMOUNT, Kind.NUMBER) or _SHARE_OF.search(mention.before):
            return None
        if mention.kind is Kind.NUMBER and not self._is_bare_amount(field, mention):
            return None
        # "500, in yen" names its currency as surely as "500 yen" does.
        allowed = [written.allowed] if written.allowed is not None else currency_words.named_in(self.text)
        currency = self._currency(field, allowed)
        if not currency or (allowed and not any(currency in each for each in allowed)):
            return None
        unit = money.unit_of(field.name, field.schema, currency) or money.Unit(currency)
        try:
            amount = written.amount(currency)
            return unit.value(amount, field.schema.get("type")) if amount >= 0 else None
        except ValueError:
            return None

    def _is_bare_amount(self, field: Field, mention: Mention) -> bool:
        allowed = mention.written and mention.written.allowed
        if allowed and not self.has_amounts and self._currency(field, []) in allowed:
            return True
        # A code or a foreign word beside it may be a currency that is not known here.
        is_foreign = mention.after.isalpha() and not mention.after.isascii()
        is_code = (
            re.fullmatch("[A-Z]{3}", mention.after) and stems(mention.after) and not self._is_labelled(field, mention)
        )
        if is_foreign or is_code or re.search(r"\b[B-HJ-Z]$", mention.before):
            return False
        if self._is_labelled(field, mention):
            return True
        counts_things = mention.after.isalpha() and stems(mention.after) and mention.text.isdecimal()
        # Beside an amount that cannot be used, some other number is no stand-in for it.
        return mention.text[0].isdigit() and not counts_things and not self.has_amounts

    def _currency(self, field: Field, allowed: list[frozenset[str]]) -> str:
        """The field's own, else that of the argument for it, else the message's if the tool leaves that open."""
        key = money.currency_key(self.capability.properties, field.name)
        if found := money.declared(field.name, field.schema) or money.stated(self.arguments, field.name):
            return found
        usual = money.stated({key: self.capability.properties.get(key, {}).get("default")}, field.name)
        usual = usual or self.currency or amounts.currency_of(self.capability.parameters) or money.DEFAULT
        if (
            not allowed
            or usual in allowed[0]
            or (not key and (self.currency or money.unit_of(field.name, field.schema)))
        ):
            return usual
        return min(allowed[0]) if len(allowed[0]) == 1 else "JPY" if "JPY" in allowed[0] else ""

    def _note_currency(self, field: Field, mention: Mention) -> bool:
        """Fill the argument that says what currency an amount is in. False if it cannot say this one."""
        key = money.currency_key(self.capability.properties, field.name)
        currencies = mention.written and mention.written.allowed
        allowed = [currencies] if currencies else currency_words.named_in(self.text)
        if not key or key in self.arguments or not allowed:
            return True
        code, chooser = self._currency(field, allowed), Field(key, self.capability.properties[key], False, False)
        for spelling in (code, code.lower()):
            if spelling in chooser.schema.get("enum", [spelling]) and chooser.fits(spelling):
                self.arguments[key] = spelling
        return key in self.arguments

    def _one_amount(self, field: Field, usable: list[tuple[Mention, Any]]) -> list[tuple[Mention, Any]]:
        """Of several amounts, only one that the message singles out: "It cost $90, so refund $20"."""
        others = [other for other in self.fields if other != field and other.wants is Wants.MONEY]
        rivals = [
            each
            for each in self.spare
            if each.kind is Kind.AMOUNT and not _is_denied(each)
            if self._is_labelled(field, each) or not any(self._is_labelled(other, each) for other in others)
        ]
        rivals = [
            each for each in rivals if not re.search(r"(?i)\b(?:of (?:the|my|\w+'s)|out of|instead of)$", each.before)
        ]
        if len({each.text for each in rivals}) > 1 and not field.many:
            named = [each for each in rivals if self._is_labelled(field, each)]
            named = named or [each for each in rivals if self.topic & stems(each.before.rpartition(" ")[2])]
            named = named or [each for each in rivals if self.topic & stems(each.before)]
            rivals = named if len(named) == 1 else []
            usable = [pair for pair in usable if pair[0] in rivals]
        elif rivals and not field.many:
            usable = [pair for pair in usable if pair[0] in rivals or pair[0].kind is Kind.NUMBER]
        return [pair for pair in (usable if field.many else usable[:1]) if self._note_currency(field, pair[0])]

    def _number(self, field: Field, mention: Mention) -> float | int | None:
        is_paging = bool(re.fullmatch("limit|page|per page|offset|size", spaced(field.name)))
        written, is_labelled = mention.written, self._is_labelled(field, mention)
        if not (is_labelled if mention.kind is Kind.AMOUNT or is_paging else mention.kind is Kind.NUMBER):
            return None
        if mention.kind not in (Kind.AMOUNT, Kind.NUMBER) or (written and (written.is_minor or not written.is_certain)):
            return None
        number = mention.value if mention.kind is Kind.NUMBER else None
        if written and written.number is not None:
            number = written.number
        elif written and written.end - written.start > len(mention.text):
            return None
        return None if number is None else _as_type(field, number)


def _is_denied(mention: Mention) -> bool:
    return mention.before.lower().rpartition(" ")[2] == "not"


def _as_type(field: Field, number: Decimal) -> float | int | None:
    if not money.decimals(number):
        return int(number) if number.adjusted() < 18 else None
    is_exact = Decimal(repr(float(number))) == number
    return float(number) if is_exact and field.schema.get("type") != "integer" else None
