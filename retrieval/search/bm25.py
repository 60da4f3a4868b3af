"""BM25, in SQL over the postings."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from agentdesk.core.rows import query
from retrieval.search.corpus import Corpus

K1 = 1.2
B = 0.75
_MOST_TERMS = 32
_POSTINGS_READ_WHOLE = 20_000
_FINALISTS = 5
_COMMON = 500

_FREQUENCIES = """
    SELECT word, (SELECT count(*) FROM retrieval_posting WHERE term = word COLLATE "C" AND {corpus})
    FROM unnest(%(terms)s::text[]) word
"""
_SCORES = """
    SELECT passage_id, sum(weight * count / (count + %(base)s::float8 + %(per_term)s::float8 * length)) AS score
    FROM unnest(%(terms)s::text[], %(weights)s::float8[]) AS query (word, weight),
    LATERAL (
        SELECT passage_id, count, length FROM retrieval_posting WHERE term = word COLLATE "C" AND {corpus} OFFSET 0
    ) posting
    GROUP BY passage_id HAVING count(*) >= %(needed)s
    ORDER BY score DESC, passage_id LIMIT %(limit)s
"""


def frequencies(corpus: Corpus, terms: Collection[str]) -> dict[str, int]:
    """In how many passages each term is."""
    counts = {term: corpus.common_terms.get(term, 0) for term in sorted(terms)}
    if unknown := [term for term, count in counts.items() if not count]:
        counts.update(query(_FREQUENCIES.format(corpus=corpus.where), {**corpus.parameters, "terms": unknown}))
        corpus.common_terms.update({term: counts[term] for term in unknown if counts[term] >= _COMMON})
    return counts


def best(corpus: Corpus, counts: Mapping[str, int], *, limit: int) -> dict[int, float]:
    """The best passages and their scores, given each term's frequency.

    Common terms have most of the postings and little of the weight. So the rarer ones choose the finalists, and the
    rest are looked up for those alone.
    """
    ordered = sorted(filter(counts.get, counts), key=counts.__getitem__)[:_MOST_TERMS]
    weights = {
        term: math.log(1 + (max(corpus.passages - counts[term], 0) + 0.5) / (counts[term] + 0.5)) for term in ordered
    }
    rare, postings = {}, 0
    for term in ordered:
        if postings >= limit and postings + counts[term] > _POSTINGS_READ_WHOLE:
            break
        rare[term], postings = weights.pop(term), postings + counts[term]
    scores = _scores(corpus, rare, limit=limit * _FINALISTS if weights else limit)
    for passage_id, score in _scores(corpus, weights, limit=len(scores), among=sorted(scores)).items():
        scores[passage_id] += score
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:limit])


def having_all(corpus: Corpus, terms: Collection[str], *, limit: int) -> list[int]:
    return list(_scores(corpus, dict.fromkeys(terms, 1.0), limit=limit, needed=len(terms)))


def _scores(
    corpus: Corpus, weights: Mapping[str, float], *, limit: int, needed: int = 1, among: list[int] | None = None
) -> dict[int, float]:
    if not weights or not corpus.terms:
        return {}
    parameters: dict[str, Any] = {
        "terms": list(weights),
        "weights": list(weights.values()),
        "base": K1 * (1 - B),
        "per_term": K1 * B * corpus.passages / corpus.terms,
        "needed": needed,
        "limit": limit,
        "among": among,
    }
    where = corpus.where if among is None else f"{corpus.where} AND passage_id = ANY(%(among)s::bigint[])"
    return dict(query(_SCORES.format(corpus=where), corpus.parameters | parameters))
