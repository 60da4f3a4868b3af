"""What is most useful to show for a question. Whether it is enough to act on is `Results.sufficient`.

Nearness alone says little, since a large collection has something near to any question. So a passage is given as the
answer only when it also stands out from the others. The weights were chosen on tests/benchmarks/questions/*_tuning.csv.
"""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise

from agentdesk.core.errors import Unavailable
from agentdesk.core.sentences import fixed
from retrieval import embedding, reranking
from retrieval.embedding.likeness import likeness
from retrieval.quoting import Quote, by_words, quoted
from retrieval.search.results import Hit, Statement, statements
from retrieval.search.sufficiency import FRAMING
from retrieval.text.identifiers import identifiers
from retrieval.text.terms import terms
from retrieval.text.tokens import tokens

HITS = 20
"""How many to ask a search for."""
NOT_RERANKED = fixed("note.not_reranked")

_PASSAGES, _RERANKED, _EMBEDDED = 8, 12, 16
_BY_SENTENCE, _BY_PASSAGE, _BY_WORDS, _BY_RERANKER = 0.56, 0.28, 0.33, 0.025
_BY_SEARCH = 0.1
# A lead of `_SPREAD` makes a passage e times as likely to be the one. That none is competes as a score of `_NO_ANSWER`.
_SPREAD, _NO_ANSWER = 0.07, 0.3
_STRETCH = 1.6  # A reranker widens the gaps between scores.
_FAR_BEHIND, _UNRELATED = 0.2, 0.15
_SAME_THING, _COMPOUND = 0.55, 2
_MOST_CLOSEST, _NEIGHBOURS, _ROOM = 3, 8, 600

logger = logging.getLogger(__name__)

Scores = dict[Statement, float]


class Grounding(StrEnum):
    ANSWERED = "answered"
    CLOSEST = "closest"
    """Passages are offered, with no claim that they answer."""
    NONE = "none"


@dataclass(frozen=True)
class Shown:
    grounding: Grounding
    quotes: Sequence[Quote] = ()
    notes: Sequence[str] = ()


def answer(query: str, hits: Sequence[Hit], *, searched: int) -> Shown:
    """The hits must be ones that the reader may see: a reranker is sent their text."""
    hits = _likeliest(query, hits)
    scores, notes, stretch = scored(query, hits), [], 1.0
    if max(scores.values(), default=0) < by_chance(searched):
        return Shown(Grounding.NONE)
    if reranking.is_configured():
        try:
            scores, stretch = _reranked(query, hits[:_RERANKED]), _STRETCH
        except Unavailable as error:
            logger.warning("%s", error)
            notes.append(NOT_RERANKED)
    passages: dict[str, Scores] = {}  # By text, since a copy in another document is no rival.
    for each in sorted(scores, key=scores.__getitem__, reverse=True):
        passages.setdefault(each.hit.text, {})[each] = scores[each]
    best, *rivals = passages.values()
    leads = [(_top(best) - score) / stretch for score in [_NO_ANSWER, *map(_top, rivals)]]
    stands_out = min(leads) >= _SPREAD and sum(math.exp(-lead / _SPREAD) for lead in leads) < 1
    text = next(iter(best)).hit.text_with_context
    if stands_out and all(each.is_in(text) for each in identifiers(query) if each.is_distinctive):
        return Shown(Grounding.ANSWERED, [_answer(query, best)], notes)
    near = [each for each in rivals if _top(each) >= max(_top(best) - _FAR_BEHIND * stretch, _UNRELATED)]
    return Shown(Grounding.CLOSEST, [_excerpt(query, each) for each in [best, *near][:_MOST_CLOSEST]], notes)


def scored(query: str, hits: Sequence[Hit]) -> Scores:
    """The likeliest statements of these hits, each with a score from about 0 to 1."""
    return _scored(query, _likeliest(query, hits)[:_PASSAGES], {})


def by_chance(searched: int) -> float:
    """The score that the best of this many passages reaches for a question about something else."""
    return min(max(0.11 * math.sqrt(math.log1p(searched)), 0.2), 0.3)


def subject_of(query: str, language: str = "english") -> set[str]:
    """The terms that say what a question is about."""
    return set(terms(query, language)) - FRAMING


def _likeliest(query: str, hits: Sequence[Hit]) -> list[Hit]:
    """Everyday questions seldom use a document's own words, so meaning counts for more here than it does in search."""
    unknown = [hit for hit in hits if hit.nearness is None]
    found = dict(zip(unknown, _nearness(query, [hit.text_with_context for hit in unknown]), strict=True))
    hits = [replace(hit, nearness=found[hit]) if hit in found else hit for hit in hits]
    named = [each for each in identifiers(query) if each.is_distinctive]

    def promise(hit: Hit) -> float:
        return sum(each.is_in(hit.text_with_context) for each in named) + (hit.nearness or 0) + _BY_SEARCH * hit.score

    return sorted(hits, key=promise, reverse=True)


def _scored(query: str, hits: Sequence[Hit], handicaps: Mapping[Hit, float]) -> Scores:
    rough = {
        each: _BY_WORDS * score + _BY_PASSAGE * (each.hit.nearness or 0) - handicaps.get(each.hit, 0)
        for each, score in by_words(query, hits).items()
    }
    ranked = sorted(rough, key=rough.__getitem__, reverse=True)
    likeliest = ranked[:_EMBEDDED]  # Embedding them is the largest part of a reply's work.
    nearness = dict(zip(likeliest, _nearness(query, [each.with_heading for each in likeliest]), strict=True))
    # The other passages remain rivals, each with its own nearness for that of its best statement.
    left_out = set(hits) - {each.hit for each in likeliest}
    for each in ranked:
        if each.hit in left_out:
            left_out.remove(each.hit)
            nearness[each] = each.hit.nearness or 0
    scores = {each: rough[each] + _BY_SENTENCE * near for each, near in nearness.items()}
    # The fewer other words a question has, the more it matters.
    kept = 1 - _COMPOUND / max(len(subject_of(query)), _COMPOUND)
    return {each: score * (kept if _names_another_kind(query, each) else 1) for each, score in scores.items()}


def _reranked(query: str, hits: Sequence[Hit]) -> Scores:
    odds = reranking.log_odds(query, [hit.text_with_context for hit in hits])
    return _scored(query, hits, {hit: _BY_RERANKER * (max(odds) - own) for hit, own in zip(hits, odds, strict=True)})


def _nearness(query: str, texts: Sequence[str]) -> list[float]:
    try:
        return likeness(embedding.configured(), query, texts) if texts else []
    except embedding.EmbedderUnavailable:  # Shared words stand in, and half of them count for little.
        asked = subject_of(query)
        return [(len(asked & subject_of(text)) / (len(asked) or 1)) ** 2 for text in texts]


def _names_another_kind(query: str, statement: Statement) -> bool:
    """A serial number is the nearest thing to a phone number, and no answer to a question about one."""
    hit = statement.hit
    own = set(terms(f"{hit.title} {hit.heading} {statement.conditions} {statement.text}", hit.language))
    for (kind, thing), phrase in _compounds(query, hit.language).items():
        if kind not in own and thing in own:
            others = [words for (_, other), words in _compounds(statement.text, hit.language).items() if other == thing]
            if others and max(_nearness(phrase, others)) < _SAME_THING:
                return True
    return False


@lru_cache(maxsize=64)
def _compounds(text: str, language: str) -> dict[tuple[str, ...], str]:
    """Each two neighbouring words that both have a subject, by their terms."""
    pairs = (" ".join(pair) for pair in pairwise(tokens(text)) if all(word.isalpha() for word in pair))
    return {found: pair for pair in pairs if len(found := tuple(terms(pair, language))) == 2 and not FRAMING & {*found}}


def _top(scores: Scores) -> float:
    return max(scores.values())


def _answer(query: str, scores: Scores) -> Quote:
    """A passage's best statement, with those that are nearly as good."""
    return _quote(query, [each for each in scores if scores[each] > _top(scores) - _FAR_BEHIND / 2])


def _excerpt(query: str, scores: Scores) -> Quote:
    """Where the passage is in doubt, so is the sentence: spare room goes to the next best, and then to the nearest."""
    best, *others = scores
    around = sorted(statements(best.hit), key=lambda each: abs(each.start - best.start))
    spare = (each for each in [*others, *around[:_NEIGHBOURS]] if not _names_another_kind(query, each))
    return _quote(query, [best, *spare])


def _quote(query: str, candidates: Sequence[Statement]) -> Quote:
    """The first statement, and the others as far as there is room."""
    best, *others = candidates
    wanted, text = [best], quoted([best], query)
    for each in others:
        fits = each.text not in text and len(text) + len(each.text) <= _ROOM
        if fits and len(longer := quoted([*wanted, each], query)) <= _ROOM:
            wanted, text = [*wanted, each], longer
    return Quote(best.hit, text)
