"""Identifiers in a question: passages that hold them come first, and passages about their lookalikes not at all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from retrieval.search import bm25
from retrieval.search.corpus import Corpus
from retrieval.search.results import Hit
from retrieval.text.identifiers import Identifier, identifiers, of_a_series
from retrieval.text.stopwords import STOP_WORDS

_CONSIDERED = 200


def likely_holders(
    corpus: Corpus, named: Sequence[Identifier], scores: Mapping[int, float], *, limit: int
) -> list[int]:
    """Passages that have an identifier's numbers. Only their text can tell whether they have the identifier."""
    found: list[int] = []
    for identifier in (each for each in named if each.is_distinctive):
        holders = bm25.having_all(corpus, identifier.anchors, limit=_CONSIDERED)
        found += sorted(holders, key=lambda passage_id: -scores.get(passage_id, 0))[:limit]
    return found


def in_context(query: str, named: Sequence[Identifier], hits: Sequence[Hit]) -> list[Identifier]:
    """The documents tell what a bare number is. If they number invoices, room 6120 is not "invoice 6120"."""
    stop_words = {word for language in {hit.language for hit in hits} for word in STOP_WORDS.get(language, ())}
    coded = {each.body for each in named if each.prefix}
    found = of_a_series(query, [hit.text_with_context for hit in hits], stop_words)
    return list(({each.pieces: each for each in [*named, *found] if not (each.kind and each.body in coded)}).values())


def rerank(hits: list[Hit], named: Sequence[Identifier]) -> tuple[list[Hit], list[Identifier]]:
    """The hits in their new order, and the identifiers that none of them holds."""
    if not named:
        return hits, []
    held = {hit: [each for each in named if each.is_in(hit.text_with_context)] for hit in hits}
    absent = [each for each in named if not any(each in some for some in held.values())]
    if not (distinctive := [each for each in named if each.is_distinctive]):
        return hits, absent
    written = {hit: identifiers(hit.text_with_context) for hit in hits}
    # Someone who asks for "#8472" learns from the documents that it belongs to the series INV.
    bodies = {each.body for each in distinctive}
    wanted = {*distinctive, *(each for hit in hits if held[hit] for each in written[hit] if each.body in bodies)}
    ranked = []
    for hit in hits:
        lift = sum(each.is_distinctive for each in held[hit])
        # Invoice 8473 is the nearest thing to invoice 8472, and the worst passage to offer for it.
        if held[hit] or not any(one.is_like(other) for one in wanted for other in written[hit]):
            ranked.append(replace(hit, score=round((hit.score + lift) / (1 + len(distinctive)), 4)))
    return sorted(ranked, key=lambda hit: -hit.score), absent
