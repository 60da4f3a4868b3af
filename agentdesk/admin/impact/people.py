"""Who gains and who loses what, between the holdings before a change and those after it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass

from agentdesk.admin.access.abilities import EVERYONE, Ability, Right, covers
from agentdesk.admin.access.holdings import Holdings, Person
from approvals.policy.specs import RuleSpec, Selector
from connectors.models import Tool

_Key = tuple[Right, object, object]


@dataclass(frozen=True)
class Shift:
    """What the same people gain, or lose."""

    people: list[Person]
    rights: list[tuple[str, list[str], str]]
    """Each is a verb, what it is about, and the agent that it goes through or ""."""

    @property
    def is_outside(self) -> bool:
        """Staff and people outside the company never share one."""
        return self.people[0].audience is not None


@dataclass(frozen=True)
class Reach:
    """Whom a changed rule or limit bears on."""

    words: str
    people: list[Person]

    @property
    def staff(self) -> int:
        return sum(person.audience is None for person in self.people)


def altered(before: Holdings, after: Holdings) -> set[int]:
    """The people who are not as they were."""
    return {pk for pk, person in after.people.items() if person != before.people.get(pk)}


def shifts(before: Holdings, after: Holdings) -> tuple[list[Shift], list[Shift]]:
    """The gains, and the losses."""
    old, new, moved = _by_key(before), _by_key(after), altered(before, after)
    gains: dict[frozenset[int], list[Ability]] = defaultdict(list)
    losses: dict[frozenset[int], list[Ability]] = defaultdict(list)
    for key in {**old, **new}:
        people = moved if old[key] == new[key] else before.active | after.active
        had, has = _able(before, people, old[key]), _able(after, people, new[key])
        for shifted, found, abilities in ((has - had, gains, new[key]), (had - has, losses, old[key])):
            for part in filter(None, (shifted - after.outsiders, shifted & after.outsiders)):
                found[part].append(abilities[0])
    return _grouped(after, gains), _grouped(before, losses)


def reaches(before: Holdings, after: Holdings) -> Iterator[Reach]:
    old, new = ({_named(spec): spec for spec in (*each.rules, *each.limits)} for each in (before, after))
    for name in (name for name in {**old, **new} if old.get(name) != new.get(name)):
        was_under, is_under = _under(before, old.get(name)), _under(after, new.get(name))
        if is_under:
            yield Reach(f"{name} applies to", after.in_order(is_under))
        if was_under - is_under:
            yield Reach(f"{name} stops applying to", before.in_order(was_under - is_under))


def _by_key(holdings: Holdings) -> dict[_Key, list[Ability]]:
    """Rows are equal by their ids, so a rename takes nothing from anyone."""
    found: dict[_Key, list[Ability]] = defaultdict(list)
    for ability in holdings.abilities:
        found[ability.right, ability.thing, ability.agent].append(ability)
    return found


def _able(holdings: Holdings, people: Set[int], abilities: Iterable[Ability]) -> frozenset[int]:
    return frozenset[int]().union(*(holdings.able(people, ability) for ability in abilities))


def _grouped(holdings: Holdings, found: dict[frozenset[int], list[Ability]]) -> list[Shift]:
    grouped = []
    for people, abilities in sorted(found.items(), key=lambda item: -len(item[0])):
        things = defaultdict(list)
        for each in sorted(abilities, key=lambda each: Right.values.index(each.right)):
            things[str(each.right.label), each.agent.shown_name if each.agent else ""].append(each.thing.shown_name)
        rights = [(verb, names, agent) for (verb, agent), names in things.items()]
        grouped.append(Shift(holdings.in_order(people), rights))
    return grouped


def _named(spec: Selector) -> str:
    return f"The {'rule' if isinstance(spec, RuleSpec) else 'limit'} “{spec.name}”"


def _under(holdings: Holdings, spec: Selector | None) -> set[int]:
    if spec is None:
        return set()
    uses = (each for each in holdings.abilities if each.right == Right.USE and each.agent)
    ways = {tuple(use.needs) for use in uses if isinstance(use.thing, Tool) and covers(spec, use.thing, use.agent)}
    rest = everyone = holdings.among(holdings.active, spec.groups or [EVERYONE])
    for needs in ways:
        rest = rest - found if (found := holdings.holding(rest, needs)) else rest
    return everyone - rest
