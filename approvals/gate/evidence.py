"""The policy text that governs an action. The gate searches for it itself, whatever a planner found."""

from django.db.models import QuerySet

from agentdesk.core.prepared import prepared
from approvals.contract.spec import Evidence
from approvals.models import Action
from retrieval.models import Collection
from retrieval.search import search

PASSAGES = 3


def attach(action: Action, wanted: Evidence) -> None:
    collections = _collections(wanted.collection).all()
    found = search(query=wanted.query, collections=collections, reader=None, limit=PASSAGES)
    action.passage_ids = [hit.passage_id for hit in found.hits]
    action.evidence = {
        "collection": wanted.collection,
        "query": wanted.query,
        "sufficient": found.sufficient,
        "strength": found.strength,
        "version_ids": sorted({hit.version_id for hit in found.hits}),
    }


@prepared
def _collections(name: str) -> QuerySet[Collection]:
    return Collection.objects.filter(name=name)
