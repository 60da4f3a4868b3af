"""The policy text that governs an action. The gate searches for it itself, whatever a planner found."""

from approvals.contract.spec import Evidence
from approvals.models import Action
from retrieval.models import Collection
from retrieval.search import search

PASSAGES = 3


def attach(action: Action, wanted: Evidence) -> None:
    collections = list(Collection.objects.filter(name=wanted.collection))
    found = search(query=wanted.query, collections=collections, reader=None, limit=PASSAGES)
    action.passage_ids = [hit.passage_id for hit in found.hits]
    action.evidence = {
        "collection": wanted.collection,
        "query": wanted.query,
        "sufficient": found.sufficient,
        "strength": found.strength,
        "version_ids": sorted({hit.version_id for hit in found.hits}),
    }
