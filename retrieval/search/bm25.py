"""BM25, in SQL over the postings."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from django.db import connection

from retrieval.search.scope import Scope

K1 = 1.2
B = 0.75
_MOST_TERMS = 32

_FREQUENCIES = """
    SELECT word, (SELECT count(*) FROM retrieval_posting WHERE term = word COLLATE "C" AND {scope})
    FROM unnest(%(terms)s::text[]) word
"""
_SCORES = """
    SELECT passage_id, sum(weight * count / (count + %(base)s::float8 + %(per_term)s::float8 * length)) AS score
    FROM unnest(%(terms)s::text[], %(weights)s::float8[]) AS query (word, weight),
    LATERAL (
        SELECT passage_id, count, length FROM retrieval_posting WHERE term = word COLLATE "C" AND {scope} OFFSET 0
    ) posting
    GROUP BY passage_id HAVING count(*) >= %(needed)s
    ORDER BY score DESC, passage_id LIMIT %(limit)s
"""


def frequencies(scope: Scope, terms: Collection[str]) -> dict[str, int]:
    """In how many passages each term is."""
    with connection.cursor() as cursor:
        cursor.execute(_FREQUENCIES.format(scope=scope.where), {**scope.parameters, "terms": sorted(terms)})
        return dict(cursor.fetchall())


def weights(scope: Scope, counts: Mapping[str, int]) -> dict[str, float]:
    """The inverse document frequency of each term that occurs. Of a very long question, the rarest terms do."""
    rarest = sorted(filter(counts.get, counts), key=counts.__getitem__)[:_MOST_TERMS]
    return {term: math.log(1 + (max(scope.passages - counts[term], 0) + 0.5) / (counts[term] + 0.5)) for term in rarest}


def best(scope: Scope, weights: Mapping[str, float], *, limit: int, all_terms: bool = False) -> dict[int, float]:
    """The best passages and their scores."""
    if not weights or not scope.terms:
        return {}
    parameters: dict[str, Any] = {
        "terms": list(weights),
        "weights": list(weights.values()),
        "base": K1 * (1 - B),
        "per_term": K1 * B * scope.passages / scope.terms,
        "needed": len(weights) if all_terms else 1,
        "limit": limit,
    }
    with connection.cursor() as cursor:
        cursor.execute(_SCORES.format(scope=scope.where), scope.parameters | parameters)
        return dict(cursor.fetchall())
