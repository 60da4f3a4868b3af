"""The few sentences that answer a question, and the words in a text that match it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from rapidfuzz.fuzz import partial_ratio

from retrieval import embedding
from retrieval.embedding.likeness import likeness
from retrieval.search import Hit
from retrieval.search.results import Statement, statements
from retrieval.text.identifiers import identifiers
from retrieval.text.terms import terms

_PASSAGES = 5
_EMBEDDED = 16
_MOST_QUOTES = 2
_ROOM = 420
_LIST_ROOM = 700
_RUNNER_UP = 0.94
_REPEATS = 85
_ITEM = re.compile(r"(?:-|\d+\.) ")
_LIST = re.compile(rf"^(?:.*:\n)?(?P<items>(?:{_ITEM.pattern}.*\n?)+)", re.MULTILINE)
_ASKS_FOR_A_FIGURE = re.compile(
    r"\bhow (many|much|long|often|soon|far|fast|quickly)\b|\b(limit|deadline|window)\b", re.I
)
_FIGURE = re.compile(r"\d|\b(one|two|three|four|five|six|seven|eight|nine|ten|twelve|thirty)\b", re.I)
_POINTS_ELSEWHERE = re.compile(r"\b(refer to|see the|for example|for (more|further) (information|details?))\b", re.I)
_SIGNPOST = re.compile(
    r"(this|the following) (page|guide|section|document|article) (\w+ )?"
    r"(outlines?|describes?|explains?|covers?|lists?|provides?|contains?|details?|has|is about)\b[^:\d]*$"
    r"|(follow|see|read|use) [\w ]{0,30} below\b[^:\d]*$",
    re.I,
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_WORD = re.compile(r"(\w+(?:[.,]\d+)*)")


@dataclass(frozen=True)
class Quote:
    hit: Hit
    text: str
    """Always an unbroken stretch of the passage."""


def quote(*, query: str, hits: Sequence[Hit]) -> tuple[Quote, ...]:
    """The best sentence with what completes it, and one from another passage if that is nearly as good."""
    split = {hit: statements(hit) for hit in _about_what_is_named(query, hits[:_PASSAGES])}
    sentences = [sentence for found in split.values() for sentence in found]
    # A sentence that only announces its page repeats the question's words better than the answer does.
    scores = _scores(query, [each for each in sentences if not _SIGNPOST.match(each.text)] or sentences)
    quotes: list[Quote] = []
    for sentence in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(quotes) == _MOST_QUOTES or (quotes and scores[sentence] < max(scores.values()) * _RUNNER_UP):
            break
        if not any(
            earlier.hit == sentence.hit or partial_ratio(sentence.text, earlier.text) > _REPEATS for earlier in quotes
        ):
            quotes.append(Quote(sentence.hit, _whole_list(sentence) or _completed(sentence, split[sentence.hit])))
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


def _scores(query: str, candidates: Sequence[Statement]) -> dict[Statement, float]:
    named = identifiers(query)
    exact = [each for each in candidates if any(name.is_in(f"{each.hit.heading} {each.text}") for name in named)]
    scores = _by_words(query, exact or candidates)
    likeliest = sorted(scores, key=scores.__getitem__, reverse=True)[:_EMBEDDED]
    if len(likeliest) < 2:
        return scores
    try:
        nearness = likeness(embedding.configured(), query, [each.with_heading for each in likeliest])
    except embedding.EmbedderUnavailable:
        return scores
    return {each: scores[each] + near for each, near in zip(likeliest, nearness, strict=True)}


def _by_words(query: str, candidates: Sequence[Statement]) -> dict[Statement, float]:
    words = {each: set(terms(each.text, each.hit.language)) for each in candidates}
    frequencies = Counter(term for found in words.values() for term in found)
    best_hit = max((each.hit.score for each in candidates), default=0) or 1
    wants_a_figure = bool(_ASKS_FOR_A_FIGURE.search(query))
    scores = {}
    for each in candidates:
        language = each.hit.language
        asked = {term: math.log(1 + len(words) / (1 + frequencies[term])) for term in terms(query, language)}
        above = set(terms(f"{each.hit.title} {each.hit.heading}", language))
        matched = sum(weight * (1 if term in words[each] else 0.8 * (term in above)) for term, weight in asked.items())
        scores[each] = (
            0.4 * matched / (sum(asked.values()) or 1)
            + 0.3 * each.hit.score / best_hit
            + 0.15 * (wants_a_figure and bool(_FIGURE.search(each.text, 3)))
            + 0.04 * (each.start == 0)  # Writers put the rule first, and its exceptions after.
            - 0.2 * (len(words[each]) < 3 or each.text.endswith("?"))
            - 0.08 * bool(_POINTS_ELSEWHERE.search(each.text))
        )
    return scores


def _about_what_is_named(query: str, hits: Sequence[Hit]) -> list[Hit]:
    """Pages about offices or products read alike. Where a title has a name in the question, others need it too."""

    def has(name: str, text: str) -> bool:
        return name.casefold() in re.findall(r"\w+", text.replace(".", "").casefold())

    if identifiers(query):  # These are matched exactly, which says more.
        return list(hits)
    names = [name for name in _NAME.findall(query.replace(".", "")) if any(has(name, hit.title) for hit in hits)]
    return [hit for hit in hits if not names or any(has(name, hit.text_with_context) for name in names)]


def _whole_list(best: Statement) -> str:
    """An item's short list, with its opening line. The items of a list are often cases, and one alone can mislead."""
    for found in _LIST.finditer(best.hit.text):
        if found.start("items") <= best.start < found.end() and len(found[0]) <= _ROOM:
            return found[0].strip()
    return ""


def _completed(best: Statement, around: Sequence[Statement]) -> str:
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
        in_list = ":\n" in text[best.start : around[last + 1].start] and bool(_ITEM.match(line_of(last + 1)))
        fits = size <= (_LIST_ROOM if opens or in_list else _ROOM)
        if not fits or (breaks_before(last + 1) and not (opens or in_list)):
            break
        last += 1
    while first and not breaks_before(first) and around[last].end - around[first - 1].start <= _ROOM:
        first -= 1
    return text[around[first].start : around[last].end]
