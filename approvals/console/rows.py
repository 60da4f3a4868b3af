"""A row of a list, as one viewer may see it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from django.utils.functional import cached_property

from approvals.console import claims
from approvals.display.presentation import ActionView, Viewer
from approvals.models import Action, Status
from approvals.policy import reviewers
from approvals.text import listing
from approvals.text.basis import Basis
from approvals.text.masking import leaves, scrub

SOON = timedelta(hours=12)

NEVER_LISTED = (
    "watched",
    "changes",
    "checks",
    "evidence",
    "reasons",
    "result",
    "after",
    "differences",
    "words",
    "last_read",
)


class Row:
    def __init__(self, view: ActionView) -> None:
        self.view, self.action = view, view.action
        self.holder = claims.holder(self.action)

    @property
    def amount(self) -> str:
        """`has_amount`, for one that is at hand. Only an amount that the list can be sorted by is shown."""
        is_shown = not self.action.amount_is_restricted or self.view.viewer.reads_as_reviewer(self.action)
        return self.action.amount if is_shown else ""

    @property
    def currency(self) -> str:
        return self.action.currency if self.amount else ""

    @cached_property
    def record_name(self) -> str:
        """Empty if the summary says it already."""
        name = listing.name_in(self.action)
        is_shown = name and self.view.sees_state and name not in self.view.summary
        return scrub(name, self.view.withheld) if is_shown else ""

    @cached_property
    def votes(self) -> str:
        """Such as "1 of 2", while a request waits that needs more than one approval."""
        action = self.action
        if action.status != Status.AWAITING_REVIEW:
            return ""
        required = [*reviewers.requirements_of(action), *self.view.outlook.requirements]
        cast = list(action.decisions.all())
        given = sum(any(voter.meets(action, each) for each in required) for voter in reviewers.approvers(action, cast))
        # One person's vote counts for every rule that asks the same people.
        lacking: dict[frozenset[str], int] = defaultdict(int)
        for each, missing in reviewers.shortfall(action, required, cast):
            lacking[frozenset(each.groups)] = max(lacking[frozenset(each.groups)], missing)
        needed = given + sum(lacking.values())
        return f"{given} of {needed}" if needed > 1 else ""

    @property
    def expires_soon(self) -> bool:
        action = self.action
        waits = action.status in (Status.AWAITING_REVIEW, Status.DRAFTED)
        return waits and action.expires_at is not None and action.expires_at < timezone.now() + SOON

    @property
    def words(self) -> str:
        """Those of `Action.words` that this viewer may read."""
        action, view = self.action, self.view
        asked = [action.tool_name, action.request_text, *leaves(view.raw_arguments)]
        return listing.folded([*asked, view.summary, self.amount, self.record_name])


def load(viewer: Viewer, ids: Sequence[UUID]) -> list[Row]:
    """In the order given, with as many queries for a page as for one row."""
    slim = Action.objects.select_related("requester", "claim__user").defer(*NEVER_LISTED)
    found = slim.prefetch_related("decisions", "tool").in_bulk(ids)
    marks = [origin.get("carries") or {} for action in found.values() for origin in action.origins.values()]
    viewer.clearance.expect(Basis.of(mark.get(part)) for mark in marks for part in ("basis", "quotes"))
    return [Row(viewer.view(found[pk])) for pk in ids if pk in found]


def read_as_reviewer(viewer: Viewer) -> Q:
    """`Viewer.reads_as_reviewer`, as a filter on actions."""
    return viewer.standing.overseen() | (Q(tool_id__in=viewer.audited_ids) & ~Q(requester=viewer.user))


def has_amount(viewer: Viewer) -> Q:
    return Q(amount_size__isnull=False) & (Q(amount_is_restricted=False) | read_as_reviewer(viewer))
