"""The people of the workspace and its abilities, read in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import Any, NamedTuple

from agentdesk.admin.access.abilities import EVERYONE, Ability, Clause, Holder, all_abilities
from agentdesk.admin.access.outsiders import barring
from agentdesk.core.models import Audience, User
from approvals.models import Limit
from approvals.policy.rules import load_rules
from approvals.policy.specs import LimitSpec
from connectors.models import Tool


class Person(NamedTuple):
    id: int
    username: str
    first_name: str
    last_name: str
    email: str
    attributes: dict[str, Any]
    is_active: bool
    groups: set[str]
    audience: Audience | None = None
    """For all the customers of an embed, or all its visitors. Its `id` is that of the audience, negated."""

    @property
    def is_customer(self) -> bool:
        return self.audience is not None

    @property
    def display_name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip() or self.username


class Holdings:
    def __init__(self, **which_people: Any) -> None:
        """`which_people` is a filter on staff. Without one, it holds them all. It always holds each audience."""
        users = User.objects.filter(**which_people)
        self.people = {row[0]: Person._make((*row, set(), None)) for row in users.values_list(*Person._fields[:-2])}
        audiences = list(Audience.with_embeds().prefetch_related("groups"))
        self.outsiders = {-audience.pk for audience in audiences}
        self.people |= {-audience.pk: _as_one(audience) for audience in audiences}
        self.active = {person.id for person in self.people.values() if person.is_active}
        for user_id, group in User.groups.through.objects.filter(user__in=users).values_list("user", "group__name"):
            if user_id in self.people:
                self.people[user_id].groups.add(group)
        self._members: dict[Holder, set[int]] = defaultdict(set)
        for person in self.people.values():
            for holder in (EVERYONE, *person.groups):
                self._members[holder].add(person.id)
        self.tools = list(Tool.objects.select_related("connector"))
        self.rules = [rule.spec for rule in load_rules()]
        self.limits = [LimitSpec.model_validate(limit.definition) for limit in Limit.objects.all()]
        self.abilities = [barring(each, audiences) for each in all_abilities(self.tools, self.rules)]

    def among(self, people: Set[int], holders: Iterable[Holder]) -> set[int]:
        """Those of the people who are one of the holders, or are in one."""
        return set[int]().union(*(people & self._members.get(holder, {holder}) for holder in holders))

    def holding(self, people: Set[int], needs: Iterable[Clause]) -> Set[int]:
        for need in needs:
            people = self.among(people, need.holders)
        return people

    def able(self, people: Set[int], ability: Ability) -> Set[int]:
        holding = self.holding(people, ability.needs) & self.active
        return holding - self.among(holding, (holder for bar in ability.bars for holder in bar.holders))

    def in_order(self, people: Iterable[int]) -> list[Person]:
        """People outside the company come first."""
        found = (self.people[pk] for pk in people)
        return sorted(found, key=lambda each: (not each.audience, each.display_name.casefold(), each.id))


def _as_one(audience: Audience) -> Person:
    groups = {group.name for group in audience.groups.all()}
    return Person(-audience.pk, "", str(audience), "", "", {}, audience.agent_id is not None, groups, audience)
