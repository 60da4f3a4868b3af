"""Requirements that too few people are able to meet, as rights and rules are now, and where an admin mends that."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib.auth.models import Group
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.text import get_text_list

from agentdesk.core import access
from approvals.display.outlook import Outlook
from approvals.models import Action
from approvals.models.actions import WAITING
from approvals.policy.reviewers import parties_to, people_in, requirements_of, ruled_out
from connectors.models import Tool

FOR_THE_REQUESTER = (
    "Too few people are able to approve it at the moment. The admins are told, and it goes on once they add a reviewer."
)


@dataclass(frozen=True)
class Shortage:
    groups: tuple[str, ...]
    """Empty for the tool's reviewers."""
    needed: int
    able: frozenset[int]
    """With those who have approved already, since a rejection would have ended it."""
    ruled_out: frozenset[int]
    """Those who have the right, but asked for this action, edited it or set it going, or are tied to one who did."""
    escalation_helps: bool

    @property
    def lacking(self) -> int:
        return self.needed - len(self.able)


def of(action: Action, people: Callable[[tuple[str, ...], int | None], frozenset[int]] = people_in) -> list[Shortage]:
    """A list passes `people_in` with a cache around it, so that its rows cost no query."""
    if action.status not in WAITING or (outlook := Outlook.of(action)).will_stop:
        return []
    parties = ruled_out(action)
    found = {}
    for each in sorted([*requirements_of(action), *outlook.requirements], key=lambda each: each.quorum):
        groups = tuple(each.groups)
        first = people(groups, action.tool_id)
        everyone = first | people(tuple(each.escalate_to), None) if each.escalate_to else first
        entitled = everyone if action.escalated else first
        if len(entitled - parties) < each.quorum:
            helps = len(everyone - parties) >= each.quorum
            found[groups] = Shortage(groups, each.quorum, entitled - parties, entitled & parties, helps)
    return list(found.values())


@dataclass
class ShortageView:
    """For reviewers and admins. It names colleagues, and holds nothing of the request."""

    shortage: Shortage
    action: Action

    @property
    def sentence(self) -> str:
        needed, able = self.shortage.needed, self.shortage.able
        source = " or ".join(self.shortage.groups or [group.name for group in self._groups]) or "its reviewers"
        who = f"only {names_of(able)}" if able else "nobody"
        return f"It needs {needed} approval{pluralize(needed)} from {source}, and {who} can give one."

    @property
    def why(self) -> str:
        requester, parties = {self.action.requester_id}, self.shortage.ruled_out & parties_to(self.action)
        editors = parties & ({self.action.editor_id} - requester)
        makers = (parties - editors) & access.could_pose_as(self.action.requester)
        parts = [
            (parties & requester, "asked for it"),
            (editors, "edited it"),
            (makers, "made the secret of this customer's embed"),
            (parties - requester - editors - makers, "had a hand in it"),
            (self.shortage.ruled_out - parties, "made or used a recent sign-in link that ties them to it"),
        ]
        said = [f"{names_of(people)} {did}" for people, did in parts if people]
        return f"{get_text_list([*said], 'and')}, and so cannot review it." if said else ""

    @property
    def remedy(self) -> str:
        count = self.shortage.lacking
        people = "a reviewer" if count == 1 else f"{count} reviewers"
        if self._groups:
            return f"Add {people} to {self._groups[0].name}"
        return "Check the rules" if self.shortage.groups else f"Give the tool {people}"

    @property
    def remedy_path(self) -> str:
        if self._groups:
            return reverse("admin:edit", args=["groups", self._groups[0].pk])
        return reverse("admin:list", args=["rules"]) if self.shortage.groups else reverse("admin:grants")

    @cached_property
    def _groups(self) -> list[Group]:
        if self.shortage.groups:
            return list(Group.objects.filter(name__in=self.shortage.groups).order_by("name"))
        return list(access.granted_groups("review_tool", Tool(pk=self.action.tool_id))) if self.action.tool_id else []


def names_of(people: frozenset[int]) -> str:
    return str(get_text_list([*sorted(each.display_name for each in map(access.person, people) if each)], "and"))
