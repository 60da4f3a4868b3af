"""How well the best passages support a question.

A passage on the right topic is easy to find, so the judge looks for more: the question's rare words, and one sentence
that says nearly what was asked. The weights are a logistic fit to tests/benchmarks/retrieval/handbook_tuning.csv.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retrieval.embedding import EmbedderConfig
from retrieval.embedding.likeness import likeness, rescaled
from retrieval.search.results import Hit, statements
from retrieval.text.identifiers import Identifier
from retrieval.text.terms import WHOLE_CODE, terms

_PASSAGES = 3
_SENTENCES = 2
_BY_WORDS, _BY_PASSAGE, _BY_SENTENCE, _NEEDED = 4.5, 6.0, 10.0, 10.7
_BY_WORDS_ALONE, _NEEDED_ALONE = 8.0, 4.8
_EXACT_MATCH, _CONVINCING, _HOPELESS = 0.75, 0.75, 0.3
_SENTENCE_GAIN = 0.2
# "Within 30 days" states a window, without the word.
_TIME_LIMIT = re.compile(r"\b(within|up to|for) \d+ (\w+ )?(hour|day|week|month|year)s?\b", re.IGNORECASE)
_NAMES_OF_A_TIME_LIMIT = frozenset(terms("window deadline period timeframe", "english"))
# These shape a question without naming its subject, so an answer need not repeat them.
FRAMING = frozenset(
    terms(
        "able allowed ask expected far fast find get give go happen kind know like long make mean need often ok okay "
        "possible quickly say soon stand take thing use want way work",
        "english",
    )
)


@dataclass(frozen=True)
class Question:
    text: str
    frequencies: Mapping[str, int]
    passages: int
    named: Sequence[Identifier] = ()

    def share_in(self, text: str, language: str) -> float:
        """The share of the question's terms, by weight, that a text has."""
        asked = {term: self._weight(term) for term in terms(self.text, language) if not term.startswith(WHOLE_CODE)}
        present = set(terms(text, language)) | (_NAMES_OF_A_TIME_LIMIT if _TIME_LIMIT.search(text) else set())
        return sum(weight for term, weight in asked.items() if term in present) / (sum(asked.values()) or 1)

    def _weight(self, term: str) -> float:
        # Rare terms matter more. A handful of passages says little about what is rare, so there they count alike.
        return math.log((self.passages + 200) / (self.frequencies.get(term, 0) + 1)) * (0.3 if term in FRAMING else 1)


@dataclass(frozen=True)
class Meaning:
    config: EmbedderConfig
    cosines: Mapping[int, float]

    def nearness(self, hit: Hit) -> float:
        return rescaled(self.config, self.cosines.get(hit.passage_id, min(self.cosines.values())))


def strength(question: Question, hits: Sequence[Hit], meaning: Meaning | None) -> float:
    best = 0.0
    for hit in hits[:_PASSAGES]:
        if best < _CONVINCING:
            best = max(best, _support(question, hit, meaning, to_beat=best))
    return best


def _support(question: Question, hit: Hit, meaning: Meaning | None, *, to_beat: float) -> float:
    # A passage's place counts among its words: policies/refunds.md is about the refund policy.
    place = f"{hit.collection} {hit.document} {hit.title} {hit.heading}"
    covered = question.share_in(f"{place} {hit.text}", hit.language)
    shares = {each: question.share_in(f"{place} {each.text}", hit.language) for each in statements(hit)}
    if meaning is None or not shares:
        odds = _BY_WORDS_ALONE * covered - _NEEDED_ALONE
    else:
        passage = meaning.nearness(hit)
        odds = _BY_WORDS * covered + _BY_PASSAGE * passage - _NEEDED
        # Embedding sentences is most of a search's work, so it is skipped where it could hardly change the verdict.
        hoped_for = _chance(odds + _BY_SENTENCE * (passage + _SENTENCE_GAIN)) > max(to_beat, _HOPELESS)
        likeliest = sorted(shares, key=shares.__getitem__, reverse=True)[:_SENTENCES] if hoped_for else []
        nearness = likeness(meaning.config, question.text, [each.with_heading for each in likeliest])
        odds += _BY_SENTENCE * max(nearness, default=passage)
    # Names and codes mean little to an embedder, so an exact match stands by itself.
    named = [each for each in question.named if each.is_distinctive]
    is_named = bool(named) and covered >= 1 / 3 and all(each.is_in(hit.text_with_context) for each in named)
    is_exact = is_named or max(shares.values(), default=0) > 0.999
    return max(_chance(odds), _EXACT_MATCH * is_exact)


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-max(odds, -50)))
