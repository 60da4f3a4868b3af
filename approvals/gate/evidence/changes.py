"""How the policy that governs a waiting action differs from what held when it was proposed."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from approvals.gate.evidence.topics import candidates
from approvals.models import Action
from retrieval import revisions
from retrieval.citations import Standing, standing
from retrieval.text.terms import terms


class Kind(StrEnum):
    CHANGED = "changed"
    REMOVED = "removed"
    ADDED = "added"


@dataclass(frozen=True)
class PolicyChange:
    kind: str
    old_id: int | None
    """The passage as it was. None if it was added."""
    new_id: int | None
    """The passage as it is. None if it was removed."""
    stops: bool
    """The action cites the old passage, so the re-check stops it as stale."""


def drift(action: Action) -> list[PolicyChange]:
    """It may call the embedder, so call it outside a transaction. Those that stop the action come first."""
    if not action.evidence:
        return []
    gone = [pk for pk, found in standing(action.passage_ids).items() if found == Standing.GONE]
    today = candidates(action.evidence["collection"], action.evidence["query"]).hits
    arrived = revisions.arrived(today, since=action.created_at, known=action.passage_ids)
    stopping = [_change(old, new, stops=True) for old, new in revisions.successors(gone).items()]
    told = {each.new_id for each in stopping}
    return stopping + [
        _change(each.old_id, each.hit.passage_id, stops=False)
        for each in arrived
        if each.hit.passage_id not in told and _governs(action, each.differing, each.hit.language)
    ]


def _governs(action: Action, texts: Sequence[str], language: str) -> bool:
    return bool(set(terms(action.evidence["query"], language)) & set(terms(" ".join(texts), language)))


def _change(old_id: int | None, new_id: int | None, *, stops: bool) -> PolicyChange:
    kind = Kind.ADDED if old_id is None else Kind.REMOVED if new_id is None else Kind.CHANGED
    return PolicyChange(kind.value, old_id, new_id, stops)
