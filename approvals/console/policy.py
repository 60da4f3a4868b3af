"""The policy on a review, as one viewer may read it: the cited passages, and how the policy has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass

from approvals.display.presentation import ActionView
from approvals.gate.evidence import PolicyChange
from approvals.models import Verdict
from retrieval import citations, markup, revisions

_AGED = {
    citations.Standing.REREAD: "The file has not changed, but was read again since. This is the earlier reading.",
    citations.Standing.DOCUMENT_CHANGED: "The document has changed elsewhere since. This passage has not.",
    citations.Standing.GONE: "This passage has since been changed or removed.",
}


@dataclass(frozen=True)
class Cited:
    shown: citations.Shown
    text: markup.Marked
    note: str
    is_gone: bool


@dataclass(frozen=True)
class Difference:
    kind: str
    shown: citations.Shown
    """The passage of today, or else the one that was removed."""
    heading: str
    text: str
    is_moved: bool
    """Only its file has another name."""


@dataclass(frozen=True)
class PolicyDrift:
    differences: list[Difference]
    withheld: int
    approved_earlier: list[str]
    """The reviewers whose approvals are older than the change."""


def cited(view: ActionView) -> list[Cited]:
    readable = [shown for shown in view.evidence if not shown.withheld]
    ages, marks = citations.standing(shown.passage_id for shown in readable), view.action.evidence.get("marks", {})
    return [
        Cited(
            each,
            markup.marked(each.text, *marks.get(str(each.passage_id), (0, 0))),
            _AGED.get(ages[each.passage_id], ""),
            ages[each.passage_id] == citations.Standing.GONE,
        )
        for each in readable
    ]


def drift_for(view: ActionView, changes: Sequence[PolicyChange]) -> PolicyDrift | None:
    if not changes:
        return None
    ids = [pk for each in changes for pk in (each.old_id, each.new_id) if pk]
    shown = {each.passage_id: each for each in citations.show(viewer=view.viewer.user, passage_ids=ids)}
    differences = []
    for change in changes:
        sides = [shown[pk] for pk in (change.old_id, change.new_id) if pk]
        if not any(each.withheld for each in sides):
            old, new = sides[0], sides[-1]
            text = markup.difference(old.text if change.old_id else "", new.text if change.new_id else "")
            is_moved = old.document != new.document and old.text == new.text
            differences.append(
                Difference(change.kind, new, markup.difference(old.section, new.section), text, is_moved)
            )
    return PolicyDrift(differences, len(changes) - len(differences), _approved_earlier(view, ids))


def _approved_earlier(view: ActionView, passage_ids: Sequence[int]) -> list[str]:
    votes = list(view.action.decisions.filter(verdict=Verdict.APPROVE, is_confirmation=False).select_related("user"))
    changed_at = revisions.last_change(passage_ids) if votes else None
    return [vote.user.display_name for vote in votes if changed_at and vote.created_at < changed_at]
