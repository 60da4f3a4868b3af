"""Deciding what one utterance calls for: the documents, a live read, a form, or a question back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from uuid import UUID

from agentdesk.planning.capabilities import Catalogue
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.plans import Situation
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.matching import Match, has_verb, matches_for
from agentdesk.planning.routing.utterances import Utterance
from agentdesk.planning.words import words

EXACT = 0.8
CLOSE = 0.66
LIKELY = 0.42
POSSIBLE = 0.3
LEAST_CONFIDENCE = 0.001
_MARGIN = 0.03
_TO_HAND_OVER = 0.6
_FEW_WORDS = 4
_SMALL_TALK = (Intent.GREET, Intent.THANK, Intent.AGREE, Intent.DECLINE)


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
    way = _way(utterance, matches)
    if way is Way.SEARCH and matches and words(utterance.text) in map(words, matches[0].capability.examples):
        way = Way.USE  # The admin gave these very words for it, and the chat offers them as a thing to try.
    return Route(utterance, way, matches)


_recent = lru_cache(maxsize=64)(_route)


def _settled(utterance: Utterance, matches: list[Match], situation: Situation) -> Match | None:
    """The tool, where a click or the previous turn has already decided it."""
    by_name = {match.capability.name: match for match in matches}
    pending = situation.turns[-1].remembered.get("pending", {}) if situation.turns else {}
    if (match := by_name.get(pending.get("tool", ""))) and situation.chosen in ("", pending["tool"]):
        given = fill(match.capability, utterance.text, asked=pending["asked"]).arguments
        is_reply = utterance.only_values or utterance.intent in (Intent.REMARK, Intent.CORRECT) or not utterance.is_sure
        is_new = matches[0].score >= CLOSE > match.score or not is_reply
        is_new |= matches[0].names_a_record and pending["asked"] not in given
        if situation.chosen or (not is_new and (pending["asked"] in given or match.capability.pickers)):
            return Match(match.capability, 1.0, {**pending["arguments"], **given})
    if match := by_name.get(situation.chosen):
        return replace(match, score=1.0)
    last = situation.turns[-1].references[-1] if situation.turns and situation.turns[-1].references else None
    if last is None or (match := by_name.get(last.tool)) is None or match.capability.writes:
        return None
    filled = fill(match.capability, utterance.text)
    if (utterance.only_values or utterance.intent is Intent.CORRECT) and filled.evidence:
        return Match(match.capability, 1.0, {**last.arguments, **filled.arguments}, others=filled.spare)
    return None


def _way(utterance: Utterance, matches: list[Match]) -> Way:
    is_short = len(words(utterance.text)) <= _FEW_WORDS
    if utterance.intent in _SMALL_TALK and (utterance.is_sure or (is_short and utterance.is_about_the_conversation)):
        return Way.CHAT
    if utterance.intent in (Intent.FORBID, Intent.KEEP) and (utterance.is_sure or not utterance.asks):
        return Way.CHAT
    score = matches[0].score if matches else 0.0
    if utterance.intent is Intent.PERSON and utterance.certainty >= _TO_HAND_OVER and score < EXACT:
        return Way.HAND_OVER
    if score < POSSIBLE:
        return Way.SEARCH
    best = matches[0]
    if utterance.asks or utterance.only_values:
        return _way_to_answer(utterance, best)
    is_order = utterance.task is Intent.REQUEST and has_verb(best.capability, utterance)
    needed = (LIKELY if is_order else CLOSE) if utterance.task is Intent.REQUEST else EXACT
    is_doubtful = not utterance.is_sure if "?" in utterance.text else utterance.certainty < POSSIBLE and score < EXACT
    if not best.names_a_record and (score < needed or is_doubtful):
        return Way.SEARCH
    # An id fits every tool of its kind, so alone it does not say which of them is wanted.
    is_loose = best.nearness < (LIKELY if utterance.task is Intent.REQUEST else CLOSE) and not is_order
    is_tied = len(matches) > 1 and score - matches[1].score < _MARGIN
    return Way.CHOOSE if is_tied or (is_loose and best.capability.writes) else Way.USE


def _way_to_answer(utterance: Utterance, best: Match) -> Way:
    if best.capability.writes:
        return Way.SEARCH
    is_ready, is_general = not best.capability.missing(best.arguments), utterance.task is Intent.QUESTION
    if best.names_a_record:
        return Way.MIX if is_general and is_ready and not utterance.only_values else Way.USE
    needed = EXACT if is_general else LIKELY if utterance.is_sure else CLOSE
    return Way.USE if best.score >= needed else Way.SEARCH
