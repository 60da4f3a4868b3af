"""How requests like this one were decided, among those that the viewer may see."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from rapidfuzz import fuzz, utils

from agentdesk.core import money
from approvals.display.presentation import ActionView
from approvals.models import Action, Decision, Status, Verdict

LOOKED_AT = 50
SHOWN = 3
_LONGEST = 300


@dataclass(frozen=True)
class Precedent:
    view: ActionView
    vote: Decision
    """The one that settled it."""


@dataclass(frozen=True)
class Precedents:
    approved: int
    rejected: int
    closest: list[Precedent]

    @property
    def total(self) -> int:
        return self.approved + self.rejected


def like(view: ActionView) -> Precedents:
    """Of the latest that reviewers settled. The closest rejection is always among them: it says the most."""
    action, viewer = view.action, view.viewer
    reviews = Decision.objects.filter(is_confirmation=False)
    settled = Q(approved_at__isnull=False) & ~Q(status=Status.AWAITING_REVIEW) | Q(status=Status.REJECTED)
    latest = viewer.actions().filter(settled, tool=action.tool).exclude(requirements=[]).order_by("-created_at")
    rows = latest.select_related(None).only("arguments", "origins", "request_text")[:LOOKED_AT]
    ranked = [other.pk for other in sorted(rows, key=lambda other: -_likeness(action, other))]
    last_votes = {vote.action_id: vote for vote in reviews.filter(action__in=ranked).only("action", "verdict")}
    ids = [pk for pk in ranked if pk in last_votes]  # A requester may have declined one before any review.
    rejections = {pk for pk in ids if last_votes[pk].verdict == Verdict.REJECT}
    telling = [pk for pk in ids if pk in rejections][:1]
    chosen = sorted(list(dict.fromkeys([*telling, *ids]))[:SHOWN], key=ids.index)
    votes = {vote.action_id: vote for vote in reviews.filter(action__in=chosen).select_related("user", "action")}
    closest = [Precedent(viewer.view(votes[pk].action), votes[pk]) for pk in chosen]
    return Precedents(len(ids) - len(rejections), len(rejections), closest)


def _likeness(action: Action, other: Action) -> float:
    """A value that may be withheld from someone has no say, or the order would hint at it."""
    guarded = {name for each in (action, other) for name, origin in each.origins.items() if origin.get("carries")}
    shared = (action.arguments.keys() & other.arguments.keys()) - guarded
    pairs = [(action.arguments[name], other.arguments[name]) for name in shared]
    return sum(_closeness(*pair) for pair in [*pairs, (action.request_text, other.request_text)])


def _closeness(one: Any, other: Any) -> float:
    numbers = [abs(number) for number in map(money.exact, (one, other)) if number is not None]
    if len(numbers) == 2 and max(numbers):
        return float(min(numbers) / max(numbers))
    return fuzz.token_set_ratio(str(one)[:_LONGEST], str(other)[:_LONGEST], processor=utils.default_process) / 100
