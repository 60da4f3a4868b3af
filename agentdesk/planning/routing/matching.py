"""How well each tool fits an utterance: by its wording, its verb, and the values that it has a place for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.filling.fields import Field, Wants
from agentdesk.planning.filling.mentions import Kind, Mention, mentions
from agentdesk.planning.plans import Reference, Situation
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.ranking import nearness
from agentdesk.planning.routing.shortlist import shortlist
from agentdesk.planning.routing.utterances import Utterance
from agentdesk.planning.words import respelled, spaced, stems
from approvals.contract.spec import contract_of

_BY_VALUE = 0.3
_BY_VERB = 0.2
_BY_BARE_VERB = 0.3
_BY_CHOICE = 0.3
_BY_RECALL = 0.15


@dataclass(frozen=True)
class Match:
    capability: Capability
    score: float
    arguments: dict[str, Any]
    names_a_record: bool = False
    others: tuple[Mention, ...] = ()
    """Values in the message that it has no place for."""
    nearness: float = 1.0
    """The score by wording alone."""


def matches_for(utterance: Utterance, available: Catalogue, situation: Situation) -> list[Match]:
    """Best first. Of a large catalogue, only its shortlist."""
    found = mentions(utterance.text, timezone.localdate())
    if not any(mention.kind is Kind.CODE for mention in found):  # "Look up ORD-1 and put it on hold".
        found += [each for each in mentions(utterance.before, timezone.localdate()) if each.kind is Kind.CODE][-1:]
    scores, matches = nearness(utterance.text, available), []
    for place, is_filled in shortlist(utterance, found, scores, available, _in_play(situation)):
        capability, score = available.all[place], float(scores[place])
        matches.append(
            _match(capability, score, utterance, found, situation) if is_filled else Match(capability, score, {})
        )
    if any(match.names_a_record for match in matches):
        matches = _for_a_record(utterance, matches)
    elif utterance.task is Intent.LOOKUP:
        matches = [replace(match, score=match.score - 0.4 * match.capability.writes) for match in matches]
    return sorted(matches, key=lambda match: -match.score)


def _in_play(situation: Situation) -> set[str]:
    """The tools that a click or the previous turn may decide for, however the message is worded."""
    names = {situation.chosen}
    for turn in situation.turns[-1:]:
        names |= {turn.remembered.get("pending", {}).get("tool", ""), *(each.tool for each in turn.references[-1:])}
    return names


def _match(
    capability: Capability, by_wording: float, utterance: Utterance, found: list[Mention], situation: Situation
) -> Match:
    wanted = capability.fields
    filled = fill(capability, utterance.text, found=found)
    verb, *nouns = spaced(capability.name).split() or [""]
    # "Cancel their newsletter" points at something, but not at the order that came up before.
    points_back = utterance.points_back and (not capability.writes or utterance.thing <= capability.vocabulary)
    refers = points_back or (
        any(f"the {noun}" in utterance.core for noun in nouns) and utterance.task is not Intent.QUESTION
    )
    is_terse = utterance.task is Intent.REQUEST and not utterance.is_personal and bool(found)
    has_code = any(mention.kind is Kind.CODE for mention in found)
    known = _recalled(capability, situation, earlier=not has_code and (refers or is_terse))
    open_ids = {each.name for each in wanted if each.required and each.identifies} - set(filled.arguments)
    # Only the record that came up last counts for a tool. It also narrows a list: "their orders".
    latest = _of_latest(capability, situation) if points_back and not has_code else {}
    at_hand = latest.keys() | _recalled(capability, situation, earlier=False).keys()
    recalls = points_back and bool(open_ids) and open_ids <= at_hand
    if not (open_ids or capability.writes or filled.evidence):
        known, recalls = known | latest, bool(latest) and bool(capability.topic & stems(utterance.text))
    names_a_record = filled.evidence >= 0.6 or recalls
    if names_a_record and any(
        each.required and each.wants is Wants.CHOICE and each.name in filled.arguments for each in wanted
    ):
        by_wording += _BY_CHOICE
    score = by_wording + _BY_VALUE * min(filled.evidence, 1.4) + _BY_RECALL * recalls
    if names_a_record:
        score += _BY_VERB * has_verb(capability, utterance)
    elif capability.writes and capability.pickers and not (utterance.asks or has_code):
        # In "return my blue keyboard" only the verb is about the tool. The rest names an option.
        score += _BY_BARE_VERB * (respelled(utterance.verb, {verb}) == verb)
    return Match(capability, score, {**known, **filled.arguments}, names_a_record, filled.spare, by_wording)


def has_verb(capability: Capability, utterance: Utterance) -> bool:
    verbs = capability.verbs
    return bool(stems(respelled(utterance.verb, verbs)) & stems(" ".join(verbs)))


def _for_a_record(utterance: Utterance, matches: list[Match]) -> list[Match]:
    """A question about a record wants a read, even in a write's words: "has it been refunded?"."""
    if not (utterance.asks or utterance.only_values):
        return matches
    lent: dict[str, float] = {}
    for match in matches:
        if match.capability.writes and match.capability.tool and match.names_a_record:
            for read in list(contract_of(match.capability.tool).state.values())[:1]:
                lent[read.tool] = max(lent.get(read.tool, 0), match.score)

    def weighed(match: Match) -> float:
        if match.capability.writes:
            return match.score - 0.6
        if not match.names_a_record:
            return match.score - 0.1
        score = max(match.score, (match.score + lent.get(match.capability.name, 0)) / 2)
        # The read that needs this id and nothing else is the one that is about the record itself.
        is_whole = bool(match.capability.missing({})) and not match.capability.missing(match.arguments)
        return score + 0.15 * is_whole + 0.05 * (match.capability.name in lent)

    return [replace(match, score=weighed(match)) for match in matches]


def _newest_references(situation: Situation) -> list[Reference]:
    return [reference for turn in reversed(situation.turns) for reference in reversed(turn.references)]


def _recalled(capability: Capability, situation: Situation, *, earlier: bool) -> dict[str, Any]:
    """What "it" means: required identifiers from the subject, and with `earlier` from past turns."""
    found = {}
    for field in capability.fields:
        if field.required and field.identifies and not field.many:
            places = [(situation.subject or {}, situation.agent.options.get("subject", {}).get("tool", ""))]
            for reference in _newest_references(situation) if earlier else ():
                places += [(reference.arguments, reference.tool), (_record(reference.result), reference.tool)]
            values = (value for record, tool in places for value in _candidates(field, record, tool))
            if (value := next(values, None)) is not None:
                found[field.name] = value
    return found


def _of_latest(capability: Capability, situation: Situation) -> dict[str, Any]:
    return {
        field.name: value
        for last in _newest_references(situation)[:1]
        for field in capability.fields
        if field.identifies and not field.many
        for record in (_record(last.result), last.arguments)
        for value in _candidates(field, record, last.tool)
    }


def _record(result: Any) -> Mapping[str, Any]:
    """A reply that is one record, however it is wrapped. A list of several does not say which is meant."""
    if isinstance(result, Mapping) and len(result) == 1 and isinstance(inner := next(iter(result.values())), list):
        result = inner
    if isinstance(result, list) and len(result) == 1:
        result = result[0]
    return result if isinstance(result, Mapping) else {}


def _candidates(field: Field, record: Mapping[str, Any], tool: str) -> Iterator[Any]:
    for name, value in record.items():
        if type(value) is not (int if field.schema.get("type") == "integer" else str) or not field.fits(value):
            continue
        same_kind = name == "id" and field.wants is not Wants.EMAIL and field.stems & stems(tool)
        by_form = field.wants is Wants.EMAIL and name.endswith("email")
        by_pattern = name.endswith("id") and field.wants is Wants.PATTERN and not str(value).isdigit()
        if name == field.name or same_kind or by_form or by_pattern:
            yield value
