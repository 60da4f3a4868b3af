"""What a change does to the actions that wait. The re-check's own dry run is asked before it and after it."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib.auth.models import Group
from django.db.models import BigIntegerField, F, TextChoices
from django.db.models.functions import Coalesce

from agentdesk.admin.access.abilities import Right, covers
from agentdesk.admin.access.holdings import Holdings, Person
from agentdesk.admin.impact import discretion, people
from agentdesk.core import snapshot
from agentdesk.core.errors import Refusal
from agentdesk.core.expressions import ExpressionError
from approvals.contract.facts import facts_of, setting_of
from approvals.display import shortages
from approvals.display.outlook import Code, Outlook
from approvals.display.presentation import ActionView, Viewer
from approvals.execution import dry_run
from approvals.gate import digests
from approvals.models import Action, Status
from approvals.models.actions import UNSENT
from approvals.policy import reviewers, rights
from approvals.text.sentences import Denial
from connectors.models import Tool
from retrieval.models import Collection

logger = logging.getLogger(__name__)

_NEEDS_NO_STATE = (Code.RIGHTS, Code.SETUP)
# A rule's own message can quote the arguments, so it is never shown here.
_CAUSES: dict[str, str] = {
    Code.RIGHTS: "The requester loses the right to it.",
    Code.SETUP: "How it is carried out or checked is part of what is approved.",
    Code.PASSAGE: "A passage that it cites is withdrawn.",
    Code.CHECKS: "It fails one of the tool’s checks.",
    Code.RULES: "A rule or a limit rules it out.",
}


class Fate(TextChoices):
    """Each follows "2 waiting actions"."""

    CANCELLED = "cancelled", "would be cancelled"
    DENIED = "denied", "would be denied"
    STALE = "stale", "would go stale"
    STRANDED = "stranded", "would be left without enough possible reviewers"
    LOSES_VOTE = "loses_vote", "would lose an approval"
    NEEDS_MORE = "needs_more", "would need more or other reviewers"
    NEEDS_REQUESTER = "needs_requester", "would need the requester’s confirmation"
    PAUSED = "paused", "would be paused"
    FEWER_REVIEWERS = "fewer_reviewers", "would lose a possible reviewer"
    FREED = "freed", "would no longer be stopped"
    NEEDS_LESS = "needs_less", "would need fewer approvals"
    UNSURE = "unsure", "may be affected"


@dataclass(frozen=True)
class Prospect:
    """Where an action stands under one outlook."""

    outlook: Outlook
    lacking: Sequence[tuple[frozenset[int | None], int]]
    """From which groups, by their ids, it needs how many more approvals."""
    needs: str
    voters: frozenset[int]
    reviewers: frozenset[int]
    short_by: int
    shortage: str


@dataclass(frozen=True)
class Forecast:
    action: Action
    whole: Prospect | None
    """None if it could not be worked out."""
    public: Prospect
    """As far as it depends on no condition."""
    conditions: frozenset[discretion.Condition] = frozenset()
    request: Any = None


def unsent() -> list[Any]:
    """Each has a `person_id`, by which the holdings know its requester."""
    slim = Action.objects.only("tool_name", "origins", "reviewer_groups", "lookups", "passage_ids")
    slim = slim.annotate(person_id=Coalesce(-F("requester__audience"), "requester", output_field=BigIntegerField()))
    return list(slim.filter(status__in=UNSENT).order_by("created_at"))


def concerned(actions: Sequence[Any], before: Holdings, after: Holdings, shifted: Set[int]) -> list[UUID]:
    """Those whose dry run reads something that has changed.

    `shifted` are the people who gain or lose any right. That matters where an argument repeats what they have read.
    """
    moved = people.altered(before, after)
    regrouped: set[str | int] = {*moved}
    for was, now in ((before.people.get(pk), after.people[pk]) for pk in moved):
        regrouped |= _counting_groups(was) ^ _counting_groups(now)
    names = {name for each in actions for name in _tools_of(each)}
    old, new = _footings(before, names), _footings(after, names)
    tools = {name for name in names if old[name] != new[name]} | {
        each.thing.name
        for each in after.abilities
        if each.right in (Right.REVIEW, Right.ESCALATION) and each.needs[0].holders & regrouped
    }
    has_new_policy = _editions(before) != _editions(after)
    return [
        action.pk
        for action in actions
        if action.person_id in moved
        or (action.person_id in shifted and any(origin.get("carries") for origin in action.origins.values()))
        or not tools.isdisjoint(_tools_of(action))
        or not regrouped.isdisjoint(action.reviewer_groups)
        or (has_new_policy and action.passage_ids)
    ]


def _counting_groups(person: Person | None) -> set[str]:
    return person.groups if person and person.is_active and not person.audience else set()


def _tools_of(action: Action) -> list[str]:
    return [action.tool_name, *(lookup["tool"] for lookup in action.lookups)]


def _footings(holdings: Holdings, names: Set[str]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = defaultdict(list)
    for tool in (tool for tool in holdings.tools if tool.name in names):
        specs = [spec for spec in (*holdings.rules, *holdings.limits) if covers(spec, tool)]
        own = [tool.call, tool.parameters, tool.contract, tool.risk, tool.enabled, tool.stage, tool.record_type]
        found[tool.name] += [own, tool.connector.name, tool.connector.settings, tool.connector.secrets, specs]
    for each in holdings.abilities:
        if isinstance(each.thing, Tool) and each.thing.name in names and each.right != Right.AUDIT:
            found[each.thing.name] += [each, each.agent and each.agent.stage]
    return found


def _editions(holdings: Holdings) -> set[Any]:
    return {each.thing.changed_at for each in holdings.abilities if isinstance(each.thing, Collection)}


def forecasts(ids: Sequence[UUID]) -> dict[UUID, Forecast]:
    with snapshot.pinned(apart=True):
        rows = Action.objects.filter(pk__in=ids).order_by("created_at").prefetch_related("decisions")
        group_ids = dict(Group.objects.values_list("name", "pk"))
        return {action.pk: _forecast(rights.with_parties(action), group_ids) for action in rows}


def _forecast(action: Action, group_ids: Mapping[str, int]) -> Forecast:
    under = partial(_prospect, action, group_ids=group_ids)
    if action.status == Status.DRAFTED:  # A person carries it out, so it has no re-check.
        return Forecast(action, under(Outlook()), under(Outlook()))
    try:
        outlook, request = dry_run.outlook(action, ()), _request(action)
    except Exception:  # One action that cannot be judged must not keep an admin from taking a right away.
        logger.exception("Could not work out the outlook of %s.", action)
        return Forecast(action, None, under(Outlook()))
    public = Outlook({code: note for code, note in outlook.notes.items() if code in _NEEDS_NO_STATE})
    conditions = frozenset(discretion.conditions_on(action))
    return Forecast(action, under(outlook), under(public), conditions, request)


def _request(action: Action) -> Any:
    """The digest covers the request, which may be built from the requester's attributes."""
    if action.tool:
        with suppress(Denial, ExpressionError, Refusal):
            facts = facts_of(action, action.tool, setting_of(action, action.created_at)).learn(action.state)
            return digests.prepare(action, facts, {lookup["name"]: '"pinned"' for lookup in action.lookups})
    return None


def _prospect(action: Action, outlook: Outlook, group_ids: Mapping[str, int]) -> Prospect:
    action = copy(action)
    action.outlook, action.status = outlook.stored(), Status.AWAITING_REVIEW
    wanted, votes = [*reviewers.requirements_of(action), *outlook.requirements], action.decisions.all()
    voters = [each for each in reviewers.approvers(action, votes) if any(each.meets(action, need) for need in wanted)]
    lacking, short = reviewers.shortfall(action, wanted, votes), shortages.of(action)
    return Prospect(
        outlook=Outlook.of(action),
        lacking=[(frozenset(map(group_ids.get, each.groups)), count) for each, count in lacking],
        needs=Viewer(action.requester).view(action).approvals_needed if outlook.requirements else "",
        voters=frozenset(voter.user_id for voter in voters),
        reviewers=frozenset(reviewers.reviewer_ids(action) if wanted else ()),
        short_by=sum(each.lacking for each in short),
        shortage=" ".join(shortages.ShortageView(each, action).sentence for each in short),
    )


def fates(view: ActionView, before: Forecast, after: Forecast) -> Iterator[tuple[Fate, str]]:
    """What becomes of one action, each with a sentence, as far as the viewer may know."""
    if after.action.status == Status.CANCELLED:
        yield Fate.CANCELLED, "The requester is deactivated."
    elif not (before.whole and after.whole) or discretion.would_tell(view, before.conditions ^ after.conditions):
        yield from _between(before.public, after.public)
        if not after.public.outlook.will_stop:
            yield Fate.UNSURE, "That depends on something that you may not read." if after.whole else ""
    elif before.whole.outlook.will_stop or after.public.outlook.will_stop or after.request in (None, before.request):
        yield from _between(before.whole, after.whole)
    else:
        yield Fate.STALE, digests.CHANGED["request"]


def _between(before: Prospect, after: Prospect) -> Iterator[tuple[Fate, str]]:
    if after.outlook.will_stop:
        if not before.outlook.will_stop:
            yield Fate(after.outlook.if_approved), _CAUSES.get(next(iter(after.outlook.obstacles)), "")
        return
    if before.outlook.will_stop:
        yield Fate.FREED, ""
    if after.short_by > before.short_by:
        yield Fate.STRANDED, after.shortage
    elif gone := before.reviewers - after.reviewers - before.voters:
        who = shortages.names_of(gone) if len(gone) < 4 else f"{len(gone)} people"
        yield Fate.FEWER_REVIEWERS, f"It is no longer open to {who}."
    if _asks_more(after.lacking, before.lacking):
        if lost := before.voters - after.voters:
            yield Fate.LOSES_VOTE, f"That of {shortages.names_of(lost)} stops counting."
        if not lost or after.outlook.requirements != before.outlook.requirements:
            yield Fate.NEEDS_MORE, after.needs
    elif _asks_more(before.lacking, after.lacking):
        yield Fate.NEEDS_LESS, "" if after.lacking else "It has all that it would need."
    for code, fate in ((Code.CONFIRMATION, Fate.NEEDS_REQUESTER), (Code.PAUSED, Fate.PAUSED)):
        if code in after.outlook.notes.keys() - before.outlook.notes.keys():
            yield fate, ""


def _asks_more(these: Iterable[tuple[object, int]], than: Sequence[tuple[object, int]]) -> bool:
    return not all(any(other == groups and most >= count for other, most in than) for groups, count in these)
