"""Passages of texts that are in no collection, such as files attached to a chat, as hits to rank beside a search's."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from django.utils import timezone

from retrieval.embedding.base import estimate_tokens
from retrieval.index.splitting import Draft, split
from retrieval.parsing import plain
from retrieval.parsing.blocks import Parsed
from retrieval.search.results import Hit
from retrieval.text.terms import terms

_TOKENS = 200
_HITS = 12
_LANGUAGE = "english"


def likeliest(query: str, texts: Mapping[str, str]) -> list[Hit]:
    """From texts by their names, the passages with most of the question's rare words. A short text gives all it has.

    Such a hit has no collection and no ids, so it cannot be cited.
    """
    asked = set(terms(query, _LANGUAGE))
    found = [(name, draft, words & asked) for name, text in texts.items() for draft, words in _passages(text)]
    counts = Counter(term for _, _, shared in found for term in shared)
    weights = [sum(math.log(1 + len(found) / counts[term]) for term in shared) for _, _, shared in found]
    best = sorted(zip(weights, found, strict=True), key=lambda each: -each[0])[:_HITS]
    now, most = timezone.now(), max(weights, default=0) or 1
    return [
        Hit(0, 0, 0, "", name, name, draft.heading, None, draft.text, weight / most, now)
        for weight, (name, draft, _) in best
    ]


@lru_cache(maxsize=10)
def _passages(text: str) -> list[tuple[Draft, frozenset[str]]]:
    parsed = Parsed()
    plain.read_text(parsed, text)
    drafts = split(parsed, title="", limit=_TOKENS, count=estimate_tokens)
    return [(draft, frozenset(terms(f"{draft.heading} {draft.text}", _LANGUAGE))) for draft in drafts]
