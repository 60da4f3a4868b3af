"""How the policy that governs a waiting action differs from what held when it was proposed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from approvals.gate.evidence import cases
from approvals.models import Action
from retrieval import revisions
from retrieval.citations import Standing, standing
from retrieval.closeness import closeness
from retrieval.revisions import Moment, Revision
from retrieval.search.memory import Memory
from retrieval.text.terms import terms

# Chosen on the tuning cases of tests/benchmarks/policy.
_REWORDED, _NEW, _NEW_AND_LIKELY, _ON_THE_CASE = 0.45, 0.38, 0.25, 0.55
_FORBIDS = re.compile(r"\b(no|not|never|nobody|only|frozen|freeze|suspend\w*|bann?(ed)?|forbid\w*|prohibit\w*)\b", re.I)

_revised: Memory[list[Revision]] = Memory(size=500)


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
    """Those that stop the action come first. It may call the embedder, so call it outside a transaction."""
    if not action.evidence:
        return []
    gone = [pk for pk, found in standing(action.passage_ids).items() if found == Standing.GONE]
    replaced = revisions.successors(gone) if gone else {}
    changes = [_change(old_id, new_id, stops=True) for old_id, new_id in replaced.items()]
    for each in _revisions(action):
        old_id, new_id = (hit.passage_id if hit else None for hit in (each.old, each.new))
        is_told = old_id in replaced or (new_id and new_id in [*replaced.values(), *action.passage_ids])
        if not is_told and _governs(action, each):
            changes.append(_change(old_id, new_id, stops=False))
    return changes


def _revisions(action: Action) -> Sequence[Revision]:
    found = action.evidence
    at = datetime.fromisoformat(found["as_of"]) if "as_of" in found else action.created_at
    moment = Moment(at, tuple(map(tuple, found.get("dormant", ()))))
    about, versions = found["query"], frozenset(found.get("version_ids", ()))
    return _revised.get(
        [found["collection"]],
        (moment, about, versions),
        lambda named: [each for one in named for each in revisions.since(moment, one, about=about, versions=versions)],
    )


def _governs(action: Action, revision: Revision) -> bool:
    """Only the sentences that differ are judged. A new rule needs less to go on than a reworded one,
    and less again if it forbids something or stands in a cited document.
    """
    hit = revision.old or revision.new
    assert hit is not None
    if hit.passage_id in action.passage_ids:
        return True
    query, language, texts = action.evidence["query"], hit.language, [*revision.came, *revision.went]
    purpose = (action.tool and action.tool.description) or query
    needed = _REWORDED
    if len(revision.came) > len(revision.went):
        subject = set(terms(query, language)).intersection(terms(purpose, language))
        if subject and any(subject.issubset(terms(text, language)) for text in revision.came):
            return True
        is_nearby = revision.earlier_version in action.evidence.get("version_ids", ())
        needed = _NEW_AND_LIKELY if is_nearby or any(map(_FORBIDS.search, revision.came)) else _NEW
    both = zip(closeness(query, texts, language), closeness(purpose, texts, language), strict=True)
    if any(max(to_query, (to_query + to_purpose) / 2) >= needed for to_query, to_purpose in both):
        return True
    case = cases.words_of(action, usual=set(terms(f"{query} {purpose}", language)), language=language)
    return bool(case) and max(closeness(case, texts, language)) >= _ON_THE_CASE


def _change(old_id: int | None, new_id: int | None, *, stops: bool) -> PolicyChange:
    kind = Kind.ADDED if old_id is None else Kind.REMOVED if new_id is None else Kind.CHANGED
    return PolicyChange(kind.value, old_id, new_id, stops)
