"""Deciding what one utterance calls for: the documents, a live read, a form, or a question back."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from django.utils import timezone

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.guided import recall
from agentdesk.planning.guided.fields import fields
from agentdesk.planning.guided.filling import fill
from agentdesk.planning.guided.mentions import Kind, Mention, mentions
from agentdesk.planning.guided.moods import Mood, Utterance
from agentdesk.planning.plans import Situation
from agentdesk.planning.ranking import rank
from agentdesk.planning.words import respelled, spaced, stems, without_values, words
from approvals.contract.spec import contract_of

EXACT = 0.8
CLOSE = 0.66
LIKELY = 0.42
POSSIBLE = 0.3
_MARGIN = 0.03
_FILLED = 40
_BY_VALUE = 0.3
_BY_VERB = 0.2
_BY_RECALL = 0.15
_ELLIPSIS = re.compile(r"(?:(?:what|how) about|same for|for)?\W*")
_AMENDING = re.compile(r"(?:make (?:it|that)|change (?:it|that|the \w+) to|i meant?|it should be|only|sorry)\b")


class Way(Enum):
    USE = auto()
    """Call the read, or offer the write's form."""
    MIX = auto()
    """A live read and the documents."""
    SEARCH = auto()
    CHOOSE = auto()
    HAND_OVER = auto()
    CHAT = auto()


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


@dataclass(frozen=True)
class Route:
    utterance: Utterance
    way: Way
    matches: Sequence[Match]
    """Best first."""

    @property
    def best(self) -> Match:
        return self.matches[0]

    @property
    def confidence(self) -> float:
        """The best match's share, against its rivals and against "none of these"."""
        if not self.matches:
            return 0.0
        scores = [POSSIBLE, *(match.score for match in self.matches[:5])]
        return round(1 / sum(math.exp(20 * (score - self.best.score)) for score in scores), 3)


def route(utterance: Utterance, available: Sequence[Capability], situation: Situation) -> Route:
    matches = _matches(utterance, available, situation)
    if settled := _settled(utterance, matches, situation):
        rest = [match for match in matches if match.capability is not settled.capability]
        return Route(utterance, Way.USE, [settled, *rest])
    return Route(utterance, _way(utterance, matches), matches)


def _matches(utterance: Utterance, available: Sequence[Capability], situation: Situation) -> list[Match]:
    found = mentions(utterance.text, timezone.localdate())
    # "Don't cancel ORD-1, cancel ORD-2": what is forbidden lends its values only when the rest has none of the kind.
    wanted = {mention.kind for mention in found if mention.text in utterance.wanted}
    found = [mention for mention in found if mention.text in utterance.wanted or mention.kind not in wanted]
    has_code = any(mention.kind is Kind.CODE for mention in found)
    matches = []
    for place, ranked in enumerate(rank(utterance.wanted, available)):
        capability = ranked.capability
        if place >= _FILLED and not has_code:
            matches.append(Match(capability, ranked.score, {}))
            continue
        filled = fill(capability, utterance.text, found=found)
        the_same = any(f"the {word}" in utterance.core for word in spaced(capability.name).split()[1:])
        refers = utterance.points_back or (the_same and not utterance.is_about_rules)
        earlier = not has_code and (refers or (utterance.mood is Mood.REQUEST and not utterance.is_personal))
        known = recall.recalled(capability, situation, earlier=earlier)
        open_ids = {each.name for each in fields(capability) if each.required and each.identifies} - set(
            filled.arguments
        )
        recalls = utterance.points_back and bool(open_ids) and open_ids <= known.keys()
        score = ranked.score + _BY_VALUE * min(filled.evidence, 1.4) + _BY_RECALL * recalls
        if names_a_record := filled.evidence >= 0.6 or recalls:
            score += _BY_VERB * _has_verb(capability, utterance)
        matches.append(
            Match(capability, score, {**known, **filled.arguments}, names_a_record, filled.spare, ranked.score)
        )
    if any(match.names_a_record for match in matches):
        matches = _for_a_record(utterance, matches)
    elif utterance.is_about_state:
        matches = [replace(match, score=match.score - 0.4 * match.capability.writes) for match in matches]
    return sorted(matches, key=lambda match: -match.score)


def _has_verb(capability: Capability, utterance: Utterance) -> bool:
    verbs = {*spaced(capability.name).split()[:1], *words(capability.description)[:1]}
    verbs |= {word for example in capability.examples for word in words(example)[:1]}
    return bool(stems(respelled(utterance.verb, verbs)) & stems(" ".join(verbs)))


def _for_a_record(utterance: Utterance, matches: list[Match]) -> list[Match]:
    """A question about a record wants a read, even in a write's words: "has it been refunded?"."""
    only_names_it = not stems(without_values(utterance.core))
    if not (utterance.asks or only_names_it):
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


def _settled(utterance: Utterance, matches: list[Match], situation: Situation) -> Match | None:
    """The tool, where a click or the previous turn has already decided it."""
    by_name = {match.capability.name: match for match in matches}
    pending = situation.turns[-1].remembered.get("pending", {}) if situation.turns else {}
    if (match := by_name.get(pending.get("tool", ""))) and situation.chosen in ("", pending["tool"]):
        given = fill(match.capability, utterance.text, asked=pending["asked"])
        is_new_request = utterance.mood is not Mood.REQUEST or matches[0].score >= CLOSE > match.score
        if pending["asked"] in given.arguments and (situation.chosen or not is_new_request):
            return Match(match.capability, 1.0, {**pending["arguments"], **given.arguments})
    if match := by_name.get(situation.chosen):
        return replace(match, score=1.0)
    last = situation.turns[-1].references[-1] if situation.turns and situation.turns[-1].references else None
    if last is None or (match := by_name.get(last.tool)) is None:
        return None
    given = fill(match.capability, utterance.text)
    only_values = bool(_ELLIPSIS.fullmatch(without_values(utterance.core)))
    if only_values and given.evidence and not match.capability.writes:
        return Match(match.capability, 1.0, {**last.arguments, **given.arguments}, others=given.spare)
    amends = _AMENDING.match(utterance.core) or (only_values and given.arguments.keys() - last.arguments.keys())
    if last.outcome == "offered" and amends and given.arguments:
        return Match(match.capability, 1.0, {**last.arguments, **given.arguments})
    return None


def _way(utterance: Utterance, matches: list[Match]) -> Way:
    if utterance.mood in (Mood.GREETING, Mood.THANKS, Mood.FORBIDDING):
        return Way.CHAT
    score = matches[0].score if matches else 0.0
    if utterance.wants_a_person and score < CLOSE:
        return Way.HAND_OVER
    if score < POSSIBLE:
        return Way.SEARCH
    best = matches[0]
    if utterance.asks:
        return _way_to_answer(utterance, best)
    if not best.names_a_record and (score < LIKELY or not _is_order(utterance, best)):
        return Way.SEARCH
    # An id fits every tool of its kind, so alone it does not say which of them is wanted.
    is_loose = best.nearness < LIKELY and not _has_verb(best.capability, utterance)
    is_tied = len(matches) > 1 and score - matches[1].score < _MARGIN
    return Way.CHOOSE if is_tied or (is_loose and best.capability.writes) else Way.USE


def _way_to_answer(utterance: Utterance, best: Match) -> Way:
    if best.capability.writes:
        return Way.SEARCH
    is_ready = not best.capability.missing(best.arguments)
    if best.names_a_record:
        return Way.MIX if utterance.is_about_rules and is_ready else Way.USE
    if utterance.is_about_rules:
        return Way.SEARCH
    if utterance.is_about_state or (utterance.mood is Mood.LOOKUP and is_ready):
        return Way.USE if best.score >= LIKELY else Way.SEARCH
    return Way.USE if best.score >= (CLOSE if is_ready or utterance.mood is Mood.LOOKUP else EXACT) else Way.SEARCH


def _is_order(utterance: Utterance, best: Match) -> bool:
    """Whether it tells us to do something. A bare topic, such as "refund window", is for the documents."""
    said = words(utterance.text)
    is_topic = len(said) <= 3 and len(stems(utterance.text)) == len(said) and said == utterance.text.lower().split()
    if utterance.is_about_rules or (is_topic and best.score < EXACT):
        return False
    is_polite = utterance.core != utterance.text.lower()
    return best.score >= CLOSE or _has_verb(best.capability, utterance) or is_polite or utterance.is_personal
