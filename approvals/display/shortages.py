"""A shortage of reviewers in words, and where an admin mends it."""

from dataclasses import dataclass

from django.contrib.auth.models import Group
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.text import get_text_list

from agentdesk.core import access
from approvals.models import Action
from approvals.policy.shortages import Shortage
from connectors.models import Tool

FOR_THE_REQUESTER = (
    "Too few people are able to approve it at the moment. The admins are told, and it goes on once they add a reviewer."
)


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
        requester, ruled_out = {self.action.requester_id}, self.shortage.ruled_out
        editors = ruled_out & ({self.action.editor_id} - requester)
        parts = [
            (ruled_out & requester, "asked for it"),
            (editors, "edited it"),
            (ruled_out - requester - editors, "had a hand in it"),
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
