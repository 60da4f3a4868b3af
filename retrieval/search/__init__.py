"""Search: BM25, vectors and exact identifiers, fused, over the passages that the reader may see."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.conf import settings
from django.db.models import Q

from agentdesk.core.models import User
from agentdesk.core.values import clean_text
from retrieval.embedding import EmbedderConfig, EmbedderUnavailable, configured, embed_query, load
from retrieval.index.spaces import active_space
from retrieval.models import Collection
from retrieval.search import bm25, sufficiency
from retrieval.search.fusion import fuse
from retrieval.search.hits import hits_of, widened
from retrieval.search.nearest import nearest
from retrieval.search.results import Hit, Results
from retrieval.search.scope import Scope, scope_for
from retrieval.text.identifiers import Identifier, identifiers
from retrieval.text.terms import terms

__all__ = ["Hit", "Results", "search"]

CANDIDATES = 100
LONGEST_QUERY = 2000
_MOST_TERMS = 32
_MOST_IDENTIFIERS = 8
# Passages are read beyond the limit, since their text can still rule some out.
_SPARE = 12


def search(
    *, query: str, collections: Sequence[Collection], reader: User | None, limit: int = 8, neighbours: int = 0
) -> Results:
    """With no reader, whole collections are searched: that is for the gate, whose passages are filtered when shown."""
    query = clean_text(query).strip()[:LONGEST_QUERY]
    scope = scope_for(collections, reader)
    notes = [_age_note(scope)] if scope.too_old else []
    if not query or not scope.passages:
        return Results(
            notes=tuple(notes or ["There are no documents to search." if query else "The question is empty."])
        )

    asked = {term for language in {each.language for each in scope.collections} for term in terms(query, language)}
    frequencies = bm25.frequencies(scope, asked)
    weights = {term: bm25.rarity(scope, frequency) for term, frequency in frequencies.items()}
    rarest = sorted(filter(frequencies.get, frequencies), key=frequencies.__getitem__)[:_MOST_TERMS]
    keywords = bm25.best(scope, {term: weights[term] for term in rarest}, limit=max(CANDIDATES, limit))
    similarity = _by_meaning(scope, query, max(CANDIDATES, limit), notes)
    named = identifiers(query)[:_MOST_IDENTIFIERS]
    scores = _named_first(scope, named, fuse([(1, keywords), (1, similarity)]))

    hits = _hits(scope, dict(list(scores.items())[: limit + _SPARE]))
    absent = [each for each in named if not any(each.is_in(hit.text_with_context) for hit in hits)]
    hits = _without_lookalikes(hits, named)
    notes += [f"No document mentions {each.written}." for each in absent]
    strength = (
        0.0
        if absent
        else sufficiency.strength(query, hits, sufficiency.weights(scope.passages, frequencies), similarity)
    )
    shown = widened(hits[:limit], neighbours) if neighbours else hits[:limit]
    return Results(tuple(shown), strength >= settings.SUFFICIENT_STRENGTH, round(strength, 3), tuple(notes))


def _age_note(scope: Scope) -> str:
    subject = "1 document was" if scope.too_old == 1 else f"{scope.too_old} documents were"
    return f"{subject} left out: last checked longer ago than the collection's greatest age."


def _by_meaning(scope: Scope, query: str, limit: int, notes: list[str]) -> dict[int, float]:
    try:
        if (space := active_space()) is None:
            load(configured())
            found = {}
        else:
            found = nearest(scope, space, embed_query(EmbedderConfig(**space.embedder), query), limit=limit)
    except EmbedderUnavailable as error:
        notes.append(f"Only keywords were searched. {error}")
        return {}
    if not found:
        notes.append("Only keywords were searched. These documents have not been embedded yet.")
    return found


def _named_first(scope: Scope, named: Sequence[Identifier], scores: dict[int, float]) -> dict[int, float]:
    """Lift the passages that hold an identifier from the question above those that are merely like it."""
    exact: dict[int, float] = {}
    for identifier in (each for each in named if each.is_distinctive):
        holders = bm25.best(scope, dict.fromkeys(identifier.anchors, 1.0), limit=CANDIDATES, all_terms=True)
        exact |= {passage_id: exact.get(passage_id, 0) + 1 for passage_id in holders}
    if not exact:
        return scores
    most = max(exact.values())
    lifted = {pk: (scores.get(pk, 0) + exact.get(pk, 0)) / (1 + most) for pk in {*scores, *exact}}
    return dict(sorted(lifted.items(), key=lambda item: (-item[1], item[0])))


def _without_lookalikes(hits: list[Hit], named: Sequence[Identifier]) -> list[Hit]:
    """Invoice 8473 is the nearest thing to invoice 8472, and the worst passage to offer for it."""
    if not named:
        return hits
    found = {hit: identifiers(hit.text_with_context) for hit in hits}
    holders = [hit for hit in hits if any(each.is_in(hit.text_with_context) for each in named)]
    # Someone who asks for "#8472" learns from the documents that it belongs to the series INV.
    bodies = {each.body for each in named}
    wanted = {*named, *(each for hit in holders for each in found[hit] if each.body in bodies)}
    return [
        hit for hit in hits if hit in holders or not any(one.is_like(other) for one in wanted for other in found[hit])
    ]


def _hits(scope: Scope, scores: Mapping[int, float]) -> list[Hit]:
    # The scope's own filter again, as of now: a document may have been restricted or replaced since it was drawn up.
    found = {hit.passage_id: hit for hit in hits_of(Q(pk__in=scores, version__in=scope.documents.values("current")))}
    return [replace(found[pk], score=round(score, 4)) for pk, score in scores.items() if pk in found]
