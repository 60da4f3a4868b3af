"""Preselecting the option that a message names: "return my keyboard" needs no ids."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.plans import Situation
from agentdesk.planning.words import respelled, spaced, stems, without_values, words
from approvals.forms.pickers import Option, Picker, pickers_for
from approvals.gate.proposals import Proposal
from approvals.models import Channel
from connectors.models import Tool

_T = TypeVar("_T")
_REPLACEMENT = re.compile(r"(?:new|replacement|target)\b")
# The "to" of "want to" or "like to" divides nothing.
_INSTEAD = [
    re.compile(rf"(?<!want|like|need|have|wish)\s{word}\s", re.IGNORECASE) for word in ("for", "(?:in)?to", "with")
]


def picked(
    capability: Capability, arguments: Mapping[str, Any], text: str, situation: Situation
) -> tuple[dict[str, Any], dict[str, Picker]]:
    """The arguments with the named options added, and the pickers as they then stand."""
    filled, offered = dict(arguments), dict[str, Picker]()
    topic = capability.topic
    has_a_name = bool(stems(without_values(text)) - stems(capability.description) - topic)
    may_narrow = has_a_name and capability.pickers.keys() - filled.keys()
    if not (capability.writes or capability.missing(filled) or may_narrow):
        return filled, offered
    # What has filled one argument names no option of another.
    for value in arguments.values():
        text = text.replace(value, " ") if isinstance(value, str) and " " not in value else text
    # One choice can fill the next picker: first the order, then its items.
    for _ in capability.properties:
        offered, before = pickers_for(capability.pickers, filled, lambda tool: draft_of(tool, situation)), dict(filled)
        for name, picker in offered.items():
            if name in filled and picker.options:
                filled[name] = _as_listed(filled[name], picker.options)
                is_prose = isinstance(filled[name], str) and " " in filled[name]
                if not is_prose or any(option.value == filled[name] for option in picker.options):
                    continue
                del filled[name]
            chosen = named(picker.options, _part_for(name, text, list(offered)), ignoring=topic)
            if chosen and (picker.multiple or len(chosen) == 1):
                filled[name] = chosen if picker.multiple else chosen[0]
        if filled == before or all(name in filled for name in offered):
            break
    return filled, offered


def draft_of(tool: Tool, situation: Situation) -> Proposal:
    return Proposal(
        requester=situation.user,
        agent=situation.agent,
        tool=tool,
        arguments={},
        channel=Channel.CHAT,
        run_id=situation.run_id,
        conversation_id=situation.conversation_id,
        subject=situation.subject,
    )


def best_named(things: Sequence[_T], text: str, label: Callable[[_T], str]) -> list[_T]:
    """Those that have the most of the text's words, if any has one."""
    counts = [len(stems(label(each)) & stems(text)) for each in things]
    return [each for each, count in zip(things, counts, strict=True) if count == max(counts) > 0]


def named(options: Sequence[Option], text: str, *, ignoring: set[str]) -> list[Any]:
    """The options that the text names better than any other. Two that it names alike cancel out."""
    text, options = _whole_addresses(text), [replace(each, label=_whole_addresses(each.label)) for each in options]
    said = stems(respelled(text, {word for option in options for word in words(option.label)})) - ignoring
    matches = [stems(f"{option.label} {option.value}") & said for option in options]
    # "The blue keyboard" does not also name "Headphones (blue)": what is in brackets only tells like things apart.
    heads = [stems(f"{option.label.partition('(')[0]} {option.value}") & said for option in options]
    if any(heads):
        matches = [match if head else set() for match, head in zip(matches, heads, strict=True)]
    if len(options) > 1 and (shared := set.intersection(*matches)):
        matches = [match - shared for match in matches]
    # "Acme" is the whole name of one, and only the start of "Acme North".
    whole = [stems(option.label.partition("(")[0]) <= said for option in options]
    ranks = list(zip(matches, whole, strict=True))
    return [
        option.value
        for option, (match, is_whole) in zip(options, ranks, strict=True)
        if any(not stem.isdigit() or len(stem) > 3 for stem in match)
        if sum(match < other or (match == other and is_whole <= too) for other, too in ranks) == 1
    ]


def _whole_addresses(text: str) -> str:
    """Two email addresses that share a domain have nothing in common."""
    return " ".join("".join(filter(str.isalpha, word)) if "@" in word else word for word in text.split())


def _part_for(name: str, text: str, names: list[str]) -> str:
    """In "swap the blue one for the black one", each half belongs to its own picker."""
    halves = next((word.split(text, maxsplit=1) for word in _INSTEAD if word.search(text)), [text])
    for other in names:
        if _REPLACEMENT.match(spaced(other)):
            if other == name:
                return "".join(halves[1:])
            if spaced(other).endswith(spaced(name)) or spaced(name).startswith("old"):
                return halves[0]
    return text


def _as_listed(value: Any, options: Sequence[Option]) -> Any:
    """An id typed without its `#`, or in another case, as the live system writes it."""
    if isinstance(value, list):
        return [_as_listed(item, options) for item in value]
    listed = {str(option.value).removeprefix("#").casefold(): option.value for option in options}
    return listed.get(str(value).removeprefix("#").casefold(), value)
