"""Which passages an action cites, and which sentence of each matters.

The weights were chosen on the tuning cases of tests/benchmarks/policy.
"""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile

from retrieval.closeness import closeness
from retrieval.search import Hit
from retrieval.search.results import Statement, statements
from retrieval.text.sentences import EXCEPTION
from retrieval.text.terms import terms

PASSAGES = 3
_FOR_THE_CASE = 2
_NEARLY_AS_GOOD = 0.7
_FITS, _FITS_NEARBY, _FITS_BETTER, _NEARBY = 0.42, 0.15, 0.05, 0.1
# Embedding is most of the work, so only so many passages, and so many sentences of each, are weighed.
_WEIGHED, _TO_FIT, _TO_MARK = 4, 2, 6
_RUNNER_UP = 0.9
_USUAL_SHARE, _USUAL_AT_LEAST = 0.35, 5
_THRESHOLD = re.compile(r"\b(?:more than|above|over|exceed\w*) (?:[A-Z]{3} |\w{0,2}[$€£¥])(\d[\d,]*(?:\.\d+)?)")


def general(hits: Sequence[Hit]) -> list[Hit]:
    """The best hit for the contract's query, and those that come near it. No request has a say in these."""
    return [
        hit
        for hit in hits[:PASSAGES]
        if hit.score >= _NEARLY_AS_GOOD * hits[0].score or (hit.nearness or 0) > (hits[0].nearness or 0)
    ]


def usual_terms(hits: Sequence[Hit]) -> set[str]:
    """Those that so many passages on a topic have, as "customer" in a shop's, that they point to none of them."""
    counts = Counter(term for hit in hits for term in set(terms(f"{hit.heading} {hit.text}", hit.language)))
    return {term for term, count in counts.items() if count >= max(_USUAL_SHARE * len(hits), _USUAL_AT_LEAST)}


def for_the_case(hits: Sequence[Hit], *, query: str, case: str, governing: Hit) -> list[Hit]:
    """Those on the tool's topic that fit the case better than its general policy does.

    A section of the same document as that policy needs less to go on than one from elsewhere.
    """
    topic = set(terms(query, governing.language))
    others = [hit for hit in hits if hit.passage_id != governing.passage_id]
    topical = [hit for hit in others if topic.intersection(terms(hit.text_with_context, hit.language))][:_WEIGHED]
    to_beat = _fit(case, governing) + _FITS_BETTER
    scores = {}
    for hit in topical:
        is_nearby = hit.document_id == governing.document_id
        if (fit := _fit(case, hit)) >= max(_FITS_NEARBY if is_nearby else _FITS, to_beat):
            scores[hit] = fit + _NEARBY * is_nearby
    best = sorted(scores, key=lambda hit: -scores[hit])[:_FOR_THE_CASE]
    return best[:1] + [hit for hit in best[1:] if scores[hit] >= max(_FITS + _NEARBY, _RUNNER_UP * scores[best[0]])]


def sentence(hit: Hit, *, question: str, amount: Decimal | None) -> tuple[int, int]:
    """Where the sentence that matters begins and ends, with the exceptions that follow it."""
    found = statements(hit)
    likeliest = {*_likeliest(question, hit, _TO_MARK), *(each for each in found if _by_amount(each.text, amount) > 0)}
    if not (weighed := [each for each in found if each in likeliest]):
        return 0, 0
    # Without the heading, which they all share, and which would drown what sets them apart.
    nearness = closeness(question, [f"{each.conditions} {each.text}".strip() for each in weighed], hit.language)
    scores = {
        each: near
        + _by_amount(each.text, amount)
        + 0.05 * (each.start == 0)  # Writers put the rule first.
        - 0.2 * each.text.endswith((":", "?"))
        for each, near in zip(weighed, nearness, strict=True)
    }
    best = max(scores, key=scores.__getitem__)
    exceptions = takewhile(lambda each: EXCEPTION.match(each.text), found[found.index(best) + 1 :])
    return best.start, [best, *exceptions][-1].end


def _fit(case: str, hit: Hit) -> float:
    texts = [each.with_heading for each in _likeliest(case, hit, _TO_FIT)]
    heading, *sentences = closeness(case, [hit.heading.rpartition(" › ")[2] or hit.title, *texts], hit.language)
    return (heading + 2 * max(sentences, default=0)) / 3


def _likeliest(question: str, hit: Hit, most: int) -> list[Statement]:
    asked = set(terms(question, hit.language))
    return sorted(statements(hit), key=lambda each: -len(asked.intersection(terms(each.text, hit.language))))[:most]


def _by_amount(text: str, amount: Decimal | None) -> float:
    """A rule on amounts above $500 is the one that matters for $640, and not for $20. The highest that applies wins."""
    if amount is None or not (found := _THRESHOLD.search(text)):
        return 0
    threshold = Decimal(found[1].replace(",", ""))
    return 0.3 + 0.3 * float(threshold / amount) if amount > threshold else -0.1
