"""Deciding what one utterance calls for: the documents, a live read, a form, or a question back."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from uuid import UUID

from agentdesk.planning.capabilities import Catalogue
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.plans import Situation
from agentdesk.planning.routing.matching import Match, has_verb, matches_for
from agentdesk.planning.routing.moods import Mood, Utterance
from agentdesk.planning.words import stems, without_values, words

EXACT = 0.8
CLOSE = 0.66
LIKELY = 0.42
POSSIBLE = 0.3
LEAST_CONFIDENCE = 0.001
_MARGIN = 0.03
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
            return 1.0
        scores = [POSSIBLE, *(match.score for match in self.matches[:5])]
        return max(LEAST_CONFIDENCE, round(1 / sum(math.exp(20 * (score - self.best.score)) for score in scores), 3))


@dataclass(frozen=True)
class _Asked:
    run_id: UUID | None
    utterance: Utterance
    available: Catalogue
    situation: Situation = field(hash=False)


def route(utterance: Utterance, available: Catalogue, situation: Situation) -> Route:
    """A run is planned again after each round of steps. Its route stands while all that it rests on is the same."""
    relevant = Situation(
        user=situation.user,
        agent=situation.agent,
        message="",
        subject=situation.subject,
        chosen=situation.chosen,
        turns=situation.turns,
    )
    return (_recent if situation.run_id else _route)(_Asked(situation.run_id, utterance, available, relevant))


def _route(asked: _Asked) -> Route:
    utterance, available, situation = asked.utterance, asked.available, asked.situation
    matches = matches_for(utterance, available, situation)
    if settled := _settled(utterance, matches, situation):
        rest = [match for match in matches if match.capability is not settled.capability]
        return Route(utterance, Way.USE, [settled, *rest])
    return Route(utterance, _way(utterance, matches), matches)


_recent = lru_cache(maxsize=64)(_route)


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
    is_loose = best.nearness < LIKELY and not has_verb(best.capability, utterance)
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
    return best.score >= CLOSE or has_verb(best.capability, utterance) or is_polite or utterance.is_personal
