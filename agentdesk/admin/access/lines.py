"""The lines of a review: one person and one ability each, with why they have it or what keeps them from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.utils.text import get_text_list

from agentdesk.admin.access.abilities import EVERYONE, Ability, Clause, Holder, Right
from agentdesk.admin.access.holdings import Holdings, Person
from connectors.models import Tool

_MOST_NAMED = 5


class Line(NamedTuple):
    person: Person
    ability: Ability
    can: bool

    @property
    def why(self) -> list[str]:
        own = _holders(self.person)
        return [f"Has {need.words} {_through(held)}." for need in self.ability.needs if (held := need.holders & own)]

    @property
    def why_not(self) -> list[str]:
        own = _holders(self.person)
        inactive = "The embed is turned off." if self.person.audience else "Their account is deactivated."
        return [
            *([] if self.person.is_active else [inactive]),
            *(_lacks(need) for need in self.ability.needs if need.holders.isdisjoint(own)),
            *(bar.words for bar in self.ability.bars if bar.holders & own),
        ]


def any_member(group: str) -> Person:
    """Someone who is in this group and has nothing else."""
    return Person(0, "", "", "", "", {}, is_active=True, groups={group})


def of_person(person: Person, abilities: Iterable[Ability]) -> list[Line]:
    """Where one way is open to them, the closed ways to the same thing are left out."""
    own, lines = _holders(person), []
    for ability in abilities:
        if any(held := [not need.holders.isdisjoint(own) for need in ability.needs]):
            is_barred = any(bar.holders & own for bar in ability.bars)
            lines.append(Line(person, ability, person.is_active and all(held) and not is_barred))
    reached = {(line.ability.right, line.ability.thing.name) for line in lines if line.can}
    return [line for line in lines if line.can or (line.ability.right, line.ability.thing.name) not in reached]


def of_tool(holdings: Holdings, tool: Tool) -> list[Line]:
    abilities = [ability for ability in holdings.abilities if ability.thing == tool]
    holders = (holder for ability in abilities for need in ability.needs for holder in need.holders)
    people = holdings.in_order(holdings.among(holdings.people.keys(), holders))
    return [line for person in people for line in of_person(person, abilities)]


def of_everyone(holdings: Holdings) -> Iterator[Line]:
    """Without the many lines in which someone has an agent, and no grant on the thing that it offers."""
    granted: dict[Holder, set[int]] = defaultdict(set)
    for place, ability in enumerate(holdings.abilities):
        for holder in ability.needs[0].holders:
            granted[holder].add(place)
    for person in holdings.in_order(holdings.people):
        places = set[int]().union(*(granted[holder] for holder in _holders(person)))
        yield from of_person(person, (holdings.abilities[place] for place in sorted(places)))


def by_tab(lines: Iterable[Line]) -> dict[Right | None, list[Line]]:
    """None stands for what they cannot do."""
    found: dict[Right | None, list[Line]] = {right: [] for right in (*Right, None)}
    for line in lines:
        found[line.ability.right if line.can else None].append(line)
    return {right: listed for right, listed in found.items() if listed}


def _holders(person: Person) -> set[Holder]:
    return {EVERYONE, person.id, *person.groups}


def _through(holders: frozenset[Holder]) -> str:
    groups = sorted(holder for holder in holders if isinstance(holder, str))
    ways = [f"through the group{'s' * (len(groups) > 1)} {get_text_list([*groups], 'and')}"] if groups else []
    return " and ".join([*ways, *(["directly"] if len(groups) < len(holders) else [])])


def _lacks(need: Clause) -> str:
    groups = sorted(holder for holder in need.holders if isinstance(holder, str))
    named = [*groups[:_MOST_NAMED], *(["others"] if groups[_MOST_NAMED:] else [])]
    where = f"comes with {get_text_list([*named], 'or')}" if groups else "no group has"
    return f"Lacks {need.words}, which {where}."
