"""What a message such as "wrong order, I meant 3008" changes in a request."""

from collections.abc import Mapping
from itertools import dropwhile
from typing import Any

from django.utils import timezone
from rapidfuzz.fuzz import ratio

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling import phrases
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.filling.fields import Field, Wants
from agentdesk.planning.filling.mentions import Kind, Mention, mentions
from agentdesk.planning.guided.picking import picked
from agentdesk.planning.plans import OwnRequest, Situation
from agentdesk.planning.words import stems, words

_FREE_TEXT = (Wants.NAME, Wants.QUERY, Wants.HEADING, Wants.PROSE, Wants.OTHER)
_RELATIVE = frozenset(words("more less extra another add plus minus off by higher cheaper under over above below than"))
_ALIKE = 70
_PREAMBLE = stems("sorry oops hmm typo wait actually got wrong mean meant make change use put instead ok s t")

Changes = dict[str, Any]


def readings(capability: Capability, request: OwnRequest, text: str, situation: Situation) -> list[Changes]:
    """The ways to understand it. There are several if a bare number fits several arguments."""
    found = situation.currencies(capability.tool or capability.name, request.arguments) or {""}
    currency = min(found) if len(found) == 1 else ""

    def read(values: list[Mention], asked: str = "") -> Changes:
        filled = fill(capability, "", found=values, asked=asked, currency=currency).arguments
        return {name: value for name, value in filled.items() if not asked or name == asked}

    # In "from $30 to $20", one of them is what the request says already.
    values = [each for each in mentions(text, timezone.localdate()) if not _has(request, read([each]))]
    values = [each for each in values if each.kind is Kind.CODE or _is_absolute(each)]
    named = [each for each in capability.fields if each.stems & stems(text)]
    listed = {each.name for each in capability.fields if each.wants in (Wants.CHOICE, Wants.FLAG)}
    chosen = {name: value for name, value in fill(capability, text).arguments.items() if name in listed}
    texts = {} if chosen else _swapped(request, text) or _in_words(capability, request, text, named)
    if texts and not any(each.kind is Kind.AMOUNT for each in values):
        return _new(request, texts)
    changes = chosen | texts | read([each for each in values if each.kind is not Kind.NUMBER])
    changes |= _new_options(capability, request, text, situation, set(changes))
    bare = [each for each in values if each.kind is Kind.NUMBER]
    ways = [
        reading
        for each in capability.fields
        if each.name not in changes and (reading := read(bare, each.name)) and _suits(each, reading, request, named)
    ]
    said = [way for way in ways if any(each.name in way for each in named)]
    return [new for way in said or ways or [{}] for new in _new(request, changes | way)]


def _is_absolute(value: Mention) -> bool:
    """ "$5 more" and "not be $20" give no new value."""
    return _RELATIVE.isdisjoint(words(f"{value.before} {value.after}")) and not {"not", "t"} & set(words(value.before))


def _has(request: OwnRequest, changes: Changes) -> bool:
    return bool(changes) and not _new(request, changes)


def _new(request: OwnRequest, changes: Changes) -> list[Changes]:
    new = {name: value for name, value in changes.items() if request.arguments.get(name) != value}
    return [new] if new else []


def _suits(field: Field, reading: Changes, request: OwnRequest, named: list[Field]) -> bool:
    """Unless it is called so, a number is an id only if it is as long as the one that it would replace."""
    if field.identifies:
        return field in named or len(str(reading[field.name])) == len(str(request.arguments.get(field.name)))
    return field.wants in (Wants.MONEY, Wants.NUMBER)


def _swapped(request: OwnRequest, text: str) -> Changes:
    """Of the two numbers in "41, not 14", the one that a text has gives way to the other."""
    numbers = {each.text for each in mentions(text, timezone.localdate()) if each.kind is Kind.NUMBER}
    for name, value in request.arguments.items():
        said = value.split() if isinstance(value, str) else []
        if len(numbers) == 2 and len(said) > 1 and len(new := numbers.difference(said)) == 1:
            return {name: " ".join(min(new) if word in numbers else word for word in said)}
    return {}


def _in_words(capability: Capability, request: OwnRequest, text: str, named: list[Field]) -> Changes:
    """A free text is replaced only if the message names it, or if it is all that the request has besides its record."""
    free = [each for each in capability.fields if each.wants in _FREE_TEXT and each.schema.get("type") == "string"]
    others = [each for each in capability.fields if each.required and not each.identifies]
    meant = [each for each in free if each in named] or [each for each in free if others == [each]]
    if len(meant) != 1 or (meant[0] not in named and fill(capability, text).evidence):
        return {}
    [field] = meant
    rest = _new_words(text.split(), str(request.arguments.get(field.name, "")), field)
    is_value = len(rest) > (field not in named) and {"be", "is", "not"}.isdisjoint(
        rest[: 3 if field in named else None]
    )
    values = phrases.values(field, " ".join(rest), topic=set(), asked=True)
    return {field.name: values[0]} if is_value and values else {}


def _new_words(said: list[str], old: str, field: Field) -> list[str]:
    """The end of the message that is most like the old text, if one is. Otherwise all that follows its preamble."""
    ends = [said[start:] for start in range(len(said))]
    likest = max(ends, key=lambda end: ratio(" ".join(end).casefold(), old.casefold()), default=[])
    if ratio(" ".join(likest).casefold(), old.casefold()) >= _ALIKE:
        return likest
    return list(dropwhile(lambda word: not stems(word) - _PREAMBLE - field.stems, said))


def _new_options(
    capability: Capability, request: OwnRequest, text: str, situation: Situation, settled: set[str]
) -> Changes:
    changes = {}
    names = " ".join(word for word in text.split() if word.strip(",.").isalpha() and stems(word) - _PREAMBLE)
    for name in capability.pickers.keys() - settled if stems(names) - capability.topic else ():
        others: Mapping[str, Any] = {key: value for key, value in request.arguments.items() if key != name}
        if name in (found := picked(capability, others, names, situation)[0]):
            changes[name] = found[name]
    return changes
