"""The policy text that governs an action. The gate searches for it itself, whatever a planner found."""

from django.conf import settings

from agentdesk.core.rows import query
from approvals.contract.spec import Evidence
from approvals.models import Action
from approvals.models.actions import OPEN
from retrieval import embedding
from retrieval.search import Results, search
from retrieval.search.memory import Memory

PASSAGES = 3
_OPEN_CITATIONS = "SELECT DISTINCT unnest(passage_ids) FROM approvals_action WHERE status = ANY(%s::text[])"

_found: Memory[Results] = Memory(size=2000, is_lasting=lambda results: not results.embedder_failed)


def attach(action: Action, wanted: Evidence) -> None:
    found = _found.get(
        [wanted.collection],
        (wanted.query, embedding.configured(), settings.SUFFICIENT_STRENGTH),
        lambda collections: search(query=wanted.query, collections=collections, reader=None, limit=PASSAGES),
    )
    action.passage_ids = [hit.passage_id for hit in found.hits]
    action.evidence = {
        "collection": wanted.collection,
        "query": wanted.query,
        "sufficient": found.sufficient,
        "strength": found.strength,
        "version_ids": sorted({hit.version_id for hit in found.hits}),
    }


def add_open_citations(passage_ids: set[int]) -> None:
    passage_ids.update(pk for (pk,) in query(_OPEN_CITATIONS, [list(OPEN)]))
