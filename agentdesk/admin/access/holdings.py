"""The people of the workspace and its abilities, read in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import Any, NamedTuple

from agentdesk.admin.access.abilities import EVERYONE, Ability, Clause, Holder, all_abilities
from agentdesk.core.models import User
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

    @property
    def display_name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip() or self.username


class Holdings:
    def __init__(self, **which_people: Any) -> None:
        """`which_people` is a filter on users. Without one, it holds everyone."""
        users = User.objects.filter(**which_people)
        self.people = {row[0]: Person._make((*row, set())) for row in users.values_list(*Person._fields[:-1])}
        self.active = {person.id for person in self.people.values() if person.is_active}
        self._members: dict[Holder, set[int]] = defaultdict(set, {EVERYONE: set(self.people)})
        for user_id, group in User.groups.through.objects.filter(user__in=users).values_list("user", "group__name"):
            if user_id in self.people:
                self.people[user_id].groups.add(group)
                self._members[group].add(user_id)
        self.tools = list(Tool.objects.select_related("connector"))
        self.rules = [rule.spec for rule in load_rules()]
        self.limits = [LimitSpec.model_validate(limit.definition) for limit in Limit.objects.all()]
        self.abilities = list(all_abilities(self.tools, self.rules))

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
        return sorted((self.people[pk] for pk in people), key=lambda each: (each.display_name.casefold(), each.id))
