"""What a collection says on a tool's topic. It is the same for every request, so it is searched for once."""

from django.conf import settings

from retrieval import embedding
from retrieval.search import Results, search
from retrieval.search.memory import Memory

DEPTH = 40

_found: Memory[Results] = Memory(size=500, is_lasting=lambda results: not results.embedder_failed)


def candidates(collection: str, query: str) -> Results:
    return _found.get(
        [collection],
        (query, embedding.configured(), settings.SUFFICIENT_STRENGTH),
        lambda collections: search(query=query, collections=collections, reader=None, limit=DEPTH),
    )
