"""The few sentences that answer a question, and the words in a text that match it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from retrieval import embedding
from retrieval.search import Hit
from retrieval.text.identifiers import identifiers
from retrieval.text.sentences import sentences
from retrieval.text.terms import terms

_PASSAGES = 4
_EMBEDDED = 16
_MOST_QUOTES = 2
_ROOM = 420
_LIST_ROOM = 700
_RUNNER_UP = 0.92
_ITEM = re.compile(r"(?:-|\d+\.) ")
_WORD = re.compile(r"(\w+(?:[.,]\d+)*)")


@dataclass(frozen=True)
class Quote:
    hit: Hit
    text: str
    """Always an unbroken stretch of the passage."""


@dataclass(frozen=True)
class _Sentence:
    hit: Hit
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.hit.text[self.start : self.end]


def quote(*, query: str, hits: Sequence[Hit]) -> tuple[Quote, ...]:
    """The best sentence with what completes it, and one from another passage if that is nearly as good."""
    split = {hit: _sentences(hit) for hit in hits[:_PASSAGES]}
    scores = _scores(query, [sentence for found in split.values() for sentence in found])
    quotes: list[Quote] = []
    for sentence in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(quotes) == _MOST_QUOTES or (quotes and scores[sentence] < max(scores.values()) * _RUNNER_UP):
            break
        if not any(earlier.hit == sentence.hit or sentence.text in earlier.text for earlier in quotes):
            quotes.append(Quote(sentence.hit, _completed(sentence, split[sentence.hit])))
    return tuple(quotes)


def highlight(text: str, query: str, language: str = "english") -> SafeString:
    """The text, escaped, with the question's words in <mark>."""
    wanted = set(terms(query, language))
    return SafeString(
        "".join(
            format_html("<mark>{}</mark>", piece)
            if place % 2 and wanted & set(terms(piece, language))
            else escape(piece)
            for place, piece in enumerate(_WORD.split(text))
        )
    )


def _sentences(hit: Hit) -> list[_Sentence]:
    found, end = [], 0
    for line in hit.text.split("\n"):
        for text in [line] if " | " in line else sentences(line):  # A table's row is one statement.
            if (start := hit.text.find(text, end)) >= 0:
                end = start + len(text)
                found.append(_Sentence(hit, start, end))
    return found


def _scores(query: str, candidates: Sequence[_Sentence]) -> dict[_Sentence, float]:
    named = identifiers(query)
    exact = [each for each in candidates if any(name.is_in(f"{each.hit.heading} {each.text}") for name in named)]
    candidates = exact or candidates
    words = {each: set(terms(each.text, each.hit.language)) for each in candidates}
    frequencies = Counter(term for found in words.values() for term in found)
    best_hit = max((each.hit.score for each in candidates), default=0) or 1
    scores = {}
    for each in candidates:
        language = each.hit.language
        asked = {term: math.log(1 + len(words) / (1 + frequencies[term])) for term in terms(query, language)}
        above = set(terms(f"{each.hit.title} {each.hit.heading}", language))
        matched = sum(weight * (1 if term in words[each] else 0.6 * (term in above)) for term, weight in asked.items())
        says_little = len(words[each]) < 3 or each.text.endswith("?")
        scores[each] = 0.5 * matched / (sum(asked.values()) or 1) + 0.4 * each.hit.score / best_hit - 0.2 * says_little
    likeliest = sorted(scores, key=scores.__getitem__, reverse=True)[:_EMBEDDED]
    if len(likeliest) < 2:
        return scores
    try:
        vectors = embedding.embed([query, *(f"{each.hit.heading[-80:]} {each.text}" for each in likeliest)])
    except embedding.EmbedderUnavailable:
        return scores
    return {each: scores[each] + float(near) for each, near in zip(likeliest, vectors[1:] @ vectors[0], strict=True)}


def _completed(best: _Sentence, around: Sequence[_Sentence]) -> str:
    """Grow a sentence by the rest of its paragraph, or by the list that it opens, as far as there is room."""
    text = best.hit.text
    first = last = around.index(best)

    def breaks_before(place: int) -> bool:
        return "\n" in text[around[place - 1].end : around[place].start]

    def line_of(place: int) -> str:
        return text[text.rfind("\n", 0, around[place].start) + 1 :]

    while last + 1 < len(around):
        size = around[last + 1].end - best.start
        opens = around[last].text.endswith((":", "?"))
        in_list = bool(_ITEM.match(line_of(last + 1))) and not _ITEM.match(line_of(first))
        fits = size <= (_LIST_ROOM if opens or in_list else _ROOM)
        if not fits or (breaks_before(last + 1) and not (opens or in_list)):
            break
        last += 1
    while first and not breaks_before(first) and around[last].end - around[first - 1].start <= _ROOM:
        first -= 1
    return text[around[first].start : around[last].end]
