"""Requirements that too few people are able to meet. They are worked out from the workspace as it is now."""

from collections.abc import Callable
from dataclasses import dataclass

from agentdesk.core import access, snapshot
from approvals.models import Action, Status
from approvals.policy import reviewers
from connectors.models import Tool


@dataclass(frozen=True)
class Shortage:
    groups: tuple[str, ...]
    """Empty for the tool's reviewers."""
    needed: int
    able: frozenset[int]
    """With those who have approved already, since a rejection would have ended it."""
    ruled_out: frozenset[int]
    """Those who have the right, but asked for this action, edited it or set it going."""
    escalation_helps: bool

    @property
    def lacking(self) -> int:
        return self.needed - len(self.able)


@snapshot.pinned()
def people_in(groups: tuple[str, ...], tool_id: int | None) -> frozenset[int]:
    """The members of these groups, or else the tool's reviewers."""
    if groups:
        return frozenset[int]().union(*map(access.member_ids, groups))
    return access.holder_ids("review_tool", Tool, tool_id)


def of(action: Action, people: Callable[[tuple[str, ...], int | None], frozenset[int]] = people_in) -> list[Shortage]:
    """A list passes `people_in` with a cache around it, so that its rows cost no query."""
    if action.status not in (Status.AWAITING_CONFIRMATION, Status.AWAITING_REVIEW):
        return []
    parties = {action.requester_id, *action.barred}
    found = {}
    for each in sorted(reviewers.requirements_of(action), key=lambda each: each.quorum):
        groups = tuple(each.groups)
        first = people(groups, action.tool_id)
        everyone = first | people(tuple(each.escalate_to), None) if each.escalate_to else first
        entitled = everyone if action.escalated else first
        if len(entitled - parties) < each.quorum:
            helps = len(everyone - parties) >= each.quorum
            found[groups] = Shortage(groups, each.quorum, entitled - parties, entitled & parties, helps)
    return list(found.values())
