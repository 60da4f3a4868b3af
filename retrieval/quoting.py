"""The few sentences that answer a question, and the words in a text that match it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby, pairwise, takewhile

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from rapidfuzz.fuzz import partial_ratio

from retrieval import embedding
from retrieval.embedding.likeness import likeness
from retrieval.models import Passage
from retrieval.search import Hit
from retrieval.search.results import Statement, statements
from retrieval.text.identifiers import identifiers
from retrieval.text.outline import GAP, Line, read
from retrieval.text.sentences import EXCEPTION, NOTE
from retrieval.text.terms import terms

_PASSAGES = 5
_EMBEDDED = 16
_MOST_QUOTES = 2
_ROOM = 420
_LIST_ROOM = 700
_RUNNER_UP = 0.94
_REPEATS = 85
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

_Words = dict[Statement, set[str]]
"""The candidates for a quote, each with its terms."""


@dataclass(frozen=True)
class Quote:
    hit: Hit
    text: str
    """A stretch of the passage, below the lines that introduce it."""


def quote(*, query: str, hits: Sequence[Hit]) -> tuple[Quote, ...]:
    """The best sentence with what completes it, and one from another passage if that is nearly as good."""
    scores = _with_meaning(query, by_words(query, hits[:_PASSAGES]))
    quotes: list[Quote] = []
    for sentence in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(quotes) == _MOST_QUOTES or (quotes and scores[sentence] < max(scores.values()) * _RUNNER_UP):
            break
        if not any(
            earlier.hit == sentence.hit or partial_ratio(sentence.text, earlier.text) > _REPEATS for earlier in quotes
        ):
            quotes.append(Quote(sentence.hit, quoted([sentence], query)))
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


def _is_title(each: Statement) -> bool:
    return each.text.removeprefix("Subject: ") in (each.hit.title, each.hit.heading.rpartition(" › ")[2])


def by_words(query: str, hits: Sequence[Hit]) -> dict[Statement, float]:
    """The statements that could be quoted, each scored by its words alone."""
    split = [statements(hit) for hit in _about_what_is_named(query, hits)]
    # A line that ends its passage with a colon says nothing by itself.
    sentences = [
        each for found in split for each in found if each != found[-1] or not each.text.endswith(":") or len(found) == 1
    ]
    # A title, or a sentence that only announces its page, repeats the question's words better than the answer does.
    telling = [each for each in sentences if not (_SIGNPOST.match(each.text) or _is_title(each))]
    candidates, named = telling or sentences, identifiers(query)
    exact = [
        each
        for each in candidates
        if any(name.is_in(f"{each.hit.heading} {each.conditions} {each.text}") for name in named)
    ]
    words = {each: set(terms(each.text, each.hit.language)) for each in exact or candidates}
    return _scores(query, _without_other_cases(query, words))


def _with_meaning(query: str, words: dict[Statement, float]) -> dict[Statement, float]:
    best_hit = max((each.hit.score for each in words), default=0) or 1
    scores = {each: score + 0.3 * each.hit.score / best_hit for each, score in words.items()}
    likeliest = sorted(scores, key=scores.__getitem__, reverse=True)[:_EMBEDDED]
    if len(likeliest) < 2:
        return scores
    try:
        nearness = likeness(embedding.configured(), query, [each.with_heading for each in likeliest])
    except embedding.EmbedderUnavailable:
        return scores
    return {each: scores[each] + near for each, near in zip(likeliest, nearness, strict=True)}


def _scores(query: str, words: _Words) -> dict[Statement, float]:
    frequencies = Counter(term for found in words.values() for term in found)
    wants_a_figure = bool(_ASKS_FOR_A_FIGURE.search(query))
    weights = {
        language: {term: math.log(1 + len(words) / (1 + frequencies[term])) for term in terms(query, language)}
        for language in {each.hit.language for each in words}
    }
    scores = {}
    for each in words:
        language, asked = each.hit.language, weights[each.hit.language]
        # Where only its introduction matches, that is the better quote, since it brings the list from the top.
        conditions = each.conditions if words[each] & asked.keys() else ""
        above = set(terms(f"{each.hit.title} {each.hit.heading} {conditions}", language))
        matched = sum(weight * (1 if term in words[each] else 0.8 * (term in above)) for term, weight in asked.items())
        scores[each] = (
            0.4 * matched / (sum(asked.values()) or 1)
            + 0.15 * (wants_a_figure and bool(_FIGURE.search(each.text, 3)))
            + 0.04 * (each.start == 0)  # Writers put the rule first, and its exceptions after.
            - 0.2 * (len(words[each]) < 3 or each.text.endswith("?"))
            - 0.2 * each.text.startswith(">")  # An earlier mail, which the reply may correct.
            - 0.08 * bool(_POINTS_ELSEWHERE.search(each.text))
        )
    return scores


def _without_other_cases(query: str, words: _Words) -> _Words:
    """Drop what is said of contractors, where the question names nurses and the document says the like of them."""
    cases = {each: set(terms(f"{each.hit.heading} {each.conditions}", each.hit.language)) for each in words}
    asked = {language: set(terms(query, language)) for language in {each.hit.language for each in words}}
    rivals = [each for each in words if any(cases[each] & named for named in asked.values())]

    def is_outdone(each: Statement) -> bool:
        missing = asked[each.hit.language] - words[each]
        return any(
            each.hit.version_id == rival.hit.version_id
            and each.hit.heading.rpartition(" › ")[0] == rival.hit.heading.rpartition(" › ")[0]
            and cases[each] - cases[rival]
            and missing & cases[rival] > missing & cases[each]
            and 2 * len(words[each] & words[rival]) >= min(len(words[each]), len(words[rival])) > 0
            for rival in rivals
        )

    return {each: own for each, own in words.items() if not is_outdone(each)} or words


def _about_what_is_named(query: str, hits: Sequence[Hit]) -> list[Hit]:
    """Pages about offices or products read alike. Where a title has a name in the question, others need it too."""

    def has(name: str, text: str) -> bool:
        return name.casefold() in re.findall(r"\w+", text.replace(".", "").casefold())

    if identifiers(query):  # These are matched exactly, which says more.
        return list(hits)
    names = [name for name in _NAME.findall(query.replace(".", "")) if any(has(name, hit.title) for hit in hits)]
    return [hit for hit in hits if not names or any(has(name, hit.text_with_context) for name in names)]


def quoted(wanted: Sequence[Statement], query: str) -> str:
    """Sentences of one passage, each with what completes it, below the lines that introduce it."""
    best = wanted[0]
    around = statements(best.hit)
    kept: set[Statement] = set()
    for sentence in (each for each in around if each.start in {one.start for one in wanted}):
        whole = _rows(sentence, around, query) or _cases(sentence.line, around) or _completed(sentence, around)
        kept.update(_with_exceptions(whole, around))
    shown = [each for each in around if each in kept]
    lines, written = _lost_opening(best.hit, shown[0].line.chain[0]), set()
    for line, run in groupby(shown, lambda each: each.line):
        lines += [each.written(each.brief) for each in line.above if each not in written]
        written |= set(line.chain)
        own = list(run)
        text = best.hit.text[own[0].start : own[-1].end]
        first = next(each for each in around if each.line is line)
        lines.append(line.written(f"{first.text}{GAP}{text}" if line.style and first != own[0] else text))
    headings = [each for each in best.hit.heading.split(" › ") if each.endswith(":") or NOTE.search(each)]
    return "\n".join([*(each for each in headings if each not in lines), *lines])


def _under(tops: Sequence[Line], around: Sequence[Statement]) -> list[Statement]:
    return [each for each in around if any(line in tops for line in each.line.chain)]


def _with_exceptions(shown: list[Statement], around: Sequence[Statement]) -> list[Statement]:
    """An exception is shown with its rule, and a rule with the exceptions that follow it, or its list or table."""
    while (first := around.index(shown[0])) and EXCEPTION.match(shown[0].text):
        shown = [around[first - 1], *shown]
    rest, last = around[around.index(shown[-1]) + 1 :], shown[-1].line
    if (last.style or last.is_row) and not (rest and EXCEPTION.match(rest[0].text)):
        rest = list(dropwhile(lambda each: each.line.style or each.line.is_row, rest))
    return [*shown, *takewhile(lambda each: EXCEPTION.match(each.text), rest)]


def _rows(best: Statement, around: Sequence[Statement], query: str) -> list[Statement]:
    """The rows that match as well as this one. A number may lie in another row's range, so numbers do not count."""
    asked = {term for term in terms(query, best.hit.language) if not term.isdigit()}
    matched = asked.intersection(terms(best.text, best.hit.language))
    table = [each for each in around if each.line.is_row and each.line.parent is best.line.parent]
    rows = [each for each in table if matched.issubset(terms(each.text, best.hit.language))]
    return rows if best in rows and len(rows) > 1 and sum(len(each.text) for each in rows) <= _LIST_ROOM else []


def _cases(line: Line, around: Sequence[Statement]) -> list[Statement]:
    """The cases beside a line, if they are short: an "Otherwise" with its "If", or the other items of a list."""
    lines = list(dict.fromkeys(each.line for each in around))
    groups: list[tuple[Sequence[Line], int]] = []
    for case in line.chain:
        level = [each for each in lines if each.parent is case.parent]
        groups += [(pair, _LIST_ROOM) for pair in pairwise(level) if case in pair and pair[1].is_otherwise]
    is_numbered = len(line.style) > 1
    if is_numbered or (line.style and not any(each.parent is line for each in lines)):
        runs = groupby((each for each in lines if each.parent is line.parent), lambda each: bool(each.style))
        groups += [(items, _LIST_ROOM if is_numbered else _ROOM) for _, run in runs if line in (items := tuple(run))]
    for tops, room in groups:
        if (shown := _under(tops, around))[-1].end - shown[0].start <= room:
            return shown
    return []


def _completed(best: Statement, around: Sequence[Statement]) -> list[Statement]:
    """Grow a sentence by the rest of its paragraph, or by what it introduces, as far as there is room."""
    first = last = around.index(best)
    introduces = best.line.opens or bool(best.line.style) or best.text == best.line.text
    while last + 1 < len(around):
        this, following = around[last], around[last + 1]
        is_below = introduces and best.line in following.line.above
        is_answer = this.text.endswith("?") and following.line.parent is best.line.parent
        fits = following.end - best.start <= (_LIST_ROOM if is_below or is_answer else _ROOM)
        is_bare = this.line.is_label and not this.line.parent and this is best
        is_promised = is_bare or (following.line.parent is this.line and (this.line.opens or this.line.is_label))
        if not (is_promised or (fits and (is_below or is_answer or following.line is this.line))):
            break
        last += 1
    end = max(each.end for each in around[first : last + 1] if each.line is best.line)
    while first and around[first - 1].line is best.line and end - around[first - 1].start <= _ROOM:
        first -= 1
    return list(around[first : last + 1])


def _lost_opening(hit: Hit, root: Line) -> list[str]:
    """A stored passage may begin in the middle of a list, with the line that opens it left in an earlier one."""
    if not (hit.position and root.style and all(line.style for line in read(hit.text) if line.source < root.source)):
        return []
    earlier = Passage.objects.filter(version=hit.version_id, heading=hit.heading, position__lt=hit.position)
    texts = list(earlier.order_by("-position").values_list("text", flat=True)[:_PASSAGES])
    lines = read("\n".join([*reversed(texts), *hit.text.split("\n")[: root.source + 1]]))
    return [line.brief for line in lines[-1].above if line.opens]
