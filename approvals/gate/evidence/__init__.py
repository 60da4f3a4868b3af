"""The policy text that governs an action. The gate searches for it itself, whatever a planner found."""

from agentdesk.core.rows import query
from approvals.contract.spec import Evidence
from approvals.gate.evidence.changes import PolicyChange, drift
from approvals.gate.evidence.topics import candidates
from approvals.models import Action
from approvals.models.actions import OPEN

__all__ = ["PolicyChange", "add_open_citations", "attach", "drift"]

PASSAGES = 3
_OPEN_CITATIONS = "SELECT DISTINCT unnest(passage_ids) FROM approvals_action WHERE status = ANY(%s::text[])"


def attach(action: Action, wanted: Evidence) -> None:
    found = candidates(wanted.collection, wanted.query)
    action.passage_ids = [hit.passage_id for hit in found.hits[:PASSAGES]]
    action.evidence = {
        "collection": wanted.collection,
        "query": wanted.query,
        "sufficient": found.sufficient,
        "strength": found.strength,
        "version_ids": sorted({hit.version_id for hit in found.hits[:PASSAGES]}),
    }


def add_open_citations(passage_ids: set[int]) -> None:
    passage_ids.update(pk for (pk,) in query(_OPEN_CITATIONS, [list(OPEN)]))
