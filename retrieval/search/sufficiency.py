"""How well the best passages support a question."""

import math
from collections.abc import Mapping, Sequence

from retrieval.search.results import Hit
from retrieval.text.identifiers import identifiers
from retrieval.text.terms import terms

JUDGED = 3


def weights(passages: int, frequencies: Mapping[str, int]) -> dict[str, float]:
    """Rare terms matter more. A handful of passages says little about what is rare, so there they count alike."""
    return {term: math.log((passages + 200) / (frequency + 1)) for term, frequency in frequencies.items()}


def coverage(query: str, hit: Hit, weights: Mapping[str, float]) -> float:
    """The share of the question's terms, by weight, that the passage has. Its place counts: "policies/refunds.md"."""
    asked = {term: weights.get(term, 1.0) for term in terms(query, hit.language) if not term.startswith("#")}
    present = set(terms(f"{hit.collection} {hit.document} {hit.text_with_context}", hit.language))
    return sum(weight for term, weight in asked.items() if term in present) / (sum(asked.values()) or 1)


def strength(query: str, hits: Sequence[Hit], weights: Mapping[str, float], similarity: Mapping[int, float]) -> float:
    best = 0.0
    named = [each for each in identifiers(query) if each.is_distinctive]
    for hit in hits[:JUDGED]:
        covered = coverage(query, hit, weights)
        near = similarity.get(hit.passage_id, min(similarity.values(), default=0.4))
        if named and all(each.is_in(hit.text_with_context) for each in named):
            covered, near = (1 + covered) / 2, max(near, 0.4)
        best = max(best, 1 / (1 + math.exp(-(5 * covered + 8 * near - 6))))
    return best
