"""BM25, over the postings that SQL finds within a corpus."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from retrieval.search.corpus import Corpus, array_of, unprepared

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
# Packed, to be summed here: grouping them by passage in SQL costs twice what reading them does.
_POSTINGS = """
    SELECT word, ids, sizes FROM unnest(%(terms)s::text[]) word, LATERAL (
        SELECT string_agg(int8send(passage_id), '') AS ids, string_agg(int4send(count::int << 16 | length), '') AS sizes
        FROM retrieval_posting WHERE term = word COLLATE "C" AND {corpus}
    ) postings
    WHERE ids IS NOT NULL
"""
# Inside a subquery, so that the planner does not weigh each id.
_AMONG = "passage_id = ANY((SELECT %(among)s::bigint[])::bigint[])"


def frequencies(corpus: Corpus, terms: Collection[str]) -> dict[str, int]:
    """In how many passages each term is."""
    counts = {term: corpus.common_terms.get(term, 0) for term in sorted(terms)}
    if unknown := [term for term, count in counts.items() if not count]:
        counts.update(unprepared(_FREQUENCIES.format(corpus=corpus.where), {**corpus.parameters, "terms": unknown}))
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
    where = corpus.where if among is None else f"{corpus.where} AND {_AMONG}"
    parameters = {**corpus.parameters, "terms": list(weights), "among": array_of(among or ())}
    if not (rows := unprepared(_POSTINGS.format(corpus=where), parameters)):
        return {}
    words, packed_ids, packed_sizes = zip(*rows, strict=True)
    weight = np.repeat([weights[word] for word in words], [len(each) // 8 for each in packed_ids])
    count, length = np.frombuffer(b"".join(packed_sizes), ">i2").reshape(-1, 2).T
    ids, places = np.unique(np.frombuffer(b"".join(packed_ids), ">i8").astype(np.int64), return_inverse=True)
    per_term = K1 * B * corpus.passages / corpus.terms
    scores = np.bincount(places, weight * count / (count + K1 * (1 - B) + per_term * length))
    kept = np.flatnonzero(np.bincount(places) >= needed)
    ranked = kept[np.argsort(-scores[kept], kind="stable")[:limit]]
    return dict(zip(ids[ranked].tolist(), scores[ranked].tolist(), strict=True))
