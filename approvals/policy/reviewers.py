"""Who may review an action, and whether enough of them have."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import access, admin_links, snapshot
from agentdesk.core.models import User
from agentdesk.core.rows import select
from agentdesk.core.specs import duration
from approvals.contract.spec import Contract
from approvals.models import Action, Decision, Status
from approvals.models.actions import NEEDS_A_PERSON
from approvals.policy.rules import Requirement, Ruling, load_rules
from connectors.models import Tool


@dataclass(frozen=True)
class Standing:
    """A person's review rights, as they are now."""

    user_id: int
    groups: frozenset[str]
    tool_ids: frozenset[int]
    tied: frozenset[int] = frozenset()
    """Accounts that may be in the same hands, whose requests are therefore as their own."""

    @classmethod
    @snapshot.pinned()
    def of(cls, user_id: int) -> "Standing":
        groups = frozenset(access.staff_group_names(user_id))
        return cls(user_id, groups, access.held_ids(user_id, "review_tool", Tool), admin_links.tied_to(user_id))

    @property
    def is_reviewer(self) -> bool:
        """Of some tool, or by some rule."""
        named = {group for rule in load_rules() for group in (*rule.spec.reviewed_by, *rule.spec.escalate_to)}
        return bool(self.tool_ids or self.groups & named)

    def oversees(self, action: Action) -> bool:
        """One of the people whose job this action is. They see its state, even where they may not vote on it."""
        if self.user_id == action.requester_id:
            return False
        by_tool = action.needs_tool_reviewer or (action.writes and not action.requirements)
        return not self.groups.isdisjoint(action.reviewer_groups) or (by_tool and action.tool_id in self.tool_ids)

    def may_review(self, action: Action) -> bool:
        return self.oversees(action) and not self._is_party(action)

    def is_tied_to(self, action: Action) -> bool:
        return not self.tied.isdisjoint(parties_to(action))

    def _is_party(self, action: Action) -> bool:
        return self.user_id in parties_to(action) or self.is_tied_to(action)

    def meets(self, action: Action, requirement: Requirement) -> bool:
        if self._is_party(action):
            return False
        if action.escalated and not self.groups.isdisjoint(requirement.escalate_to):
            return True
        return not self.groups.isdisjoint(requirement.groups) if requirement.groups else action.tool_id in self.tool_ids

    def overseen(self) -> Q:
        """`oversees`, as a filter on actions."""
        by_tool = Q(needs_tool_reviewer=True) | (Q(requirements=[]) & ~Q(risk="read"))
        mine = Q(reviewer_groups__overlap=sorted(self.groups)) | (by_tool & Q(tool_id__in=self.tool_ids))
        return mine & ~Q(requester_id=self.user_id)

    def reviewable(self) -> Q:
        """`may_review`, as a filter on actions."""
        return self.overseen() & ~Q(barred__overlap=[self.user_id, *self.tied]) & ~Q(requester_id__in=self.tied)


def parties_to(action: Action) -> set[int]:
    """Those who asked for it, edited it or set it going."""
    return {action.requester_id, *action.barred}


def ruled_out(action: Action) -> set[int]:
    return parties_to(action) | admin_links.tied_to(*parties_to(action))


def requirements_of(action: Action) -> list[Requirement]:
    return [Requirement(**requirement) for requirement in action.requirements]


def fields_for(requirements: Iterable[Requirement], contract: Contract, *, escalated: bool) -> dict[str, Any]:
    """An action's fields for these requirements. The groups are copied out so that an inbox is one query."""
    whole = [replace(each, escalate_to=each.escalate_to or contract.escalate_to) for each in requirements]
    groups = {group for each in whole for group in (*each.groups, *(each.escalate_to if escalated else ()))}
    return {
        "requirements": [asdict(each) for each in whole],
        "reviewer_groups": sorted(groups),
        "needs_tool_reviewer": any(not each.groups for each in whole),
    }


def votes_on(action: Action) -> list[Decision]:
    return select(Decision, "action_id = %s", [action.pk])


def approvers(action: Action, votes: Iterable[Decision] | None = None) -> list[Standing]:
    """Those who approved this very digest, with their rights of today: a vote counts only while the right lasts."""
    reviews = [vote for vote in (votes_on(action) if votes is None else votes) if not vote.is_confirmation]
    return [Standing.of(vote.user_id) for vote in reviews if (vote.digest, vote.verdict) == (action.digest, "approve")]


def shortfall(
    action: Action, requirements: Iterable[Requirement], votes: Iterable[Decision] | None = None
) -> list[tuple[Requirement, int]]:
    """Each requirement that is not met, with the number of approvals that it lacks."""
    voters = approvers(action, votes)
    lacking = [(each, each.quorum - sum(voter.meets(action, each) for voter in voters)) for each in requirements]
    return [(each, missing) for each, missing in lacking if missing > 0]


@snapshot.pinned()
def reviewer_ids(action: Action) -> set[int]:
    """Those who may vote on it."""
    people = set[int]().union(*map(access.member_ids, action.reviewer_groups))
    if action.needs_tool_reviewer or not action.requirements:
        people |= access.holder_ids("review_tool", Tool, action.tool_id)
    return people - ruled_out(action)


@snapshot.pinned()
def people_in(groups: tuple[str, ...], tool_id: int | None) -> frozenset[int]:
    """The members of these groups, or else the tool's reviewers."""
    if groups:
        return frozenset[int]().union(*map(access.member_ids, groups))
    return access.holder_ids("review_tool", Tool, tool_id)


def roster(action: Action) -> dict[str, Any]:
    """An action's field for who may decide it now. Set it whenever they are all told of the action."""
    return {"known_reviewers": sorted(reviewer_ids(action)) if action.status in NEEDS_A_PERSON else None}


@snapshot.pinned()
def watcher_ids(action: Action) -> set[int]:
    """Everyone in whose lists it can appear."""
    people = {action.requester_id, *access.holder_ids("review_tool", Tool, action.tool_id)}
    people |= access.holder_ids("audit_tool", Tool, action.tool_id)
    return people.union(access.overseer_ids(auditors=True), *map(access.member_ids, action.reviewer_groups))


@snapshot.kept
def usual_groups(tool_id: int | None) -> tuple[str, ...]:
    """The groups that review the tool."""
    return tuple(group.name for group in access.granted_groups("review_tool", Tool(pk=tool_id))) if tool_id else ()


def possible_reviewers(action: Action) -> QuerySet[User]:
    return User.objects.filter(pk__in=reviewer_ids(action))


def deadlines_for(action: Action, ruling: Ruling, contract: Contract) -> dict[str, Any]:
    """A reminder comes halfway to expiry. Escalation comes when asked for, or else three quarters of the way."""
    now = timezone.now()
    lengths = [ruling.expires_after, duration(contract.expires_after) if contract.expires_after else None]
    life = min(filter(None, lengths), default=timedelta(seconds=settings.ACTION_EXPIRY_SECONDS))
    escalates = bool(ruling.requirements) and bool(
        contract.escalate_to or any(r.escalate_to for r in ruling.requirements)
    )
    wait = ruling.escalate_after or (duration(contract.escalate_after) if contract.escalate_after else life)
    return {
        "expires_at": now + life,
        "remind_at": now + life / 2 if action.status != Status.APPROVED or ruling.requirements else None,
        "escalate_at": now + (wait if wait < life else life * 0.75) if escalates and not action.escalated else None,
    }
