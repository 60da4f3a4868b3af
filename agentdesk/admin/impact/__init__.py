"""The impact of a change before it is saved: it is made, compared with what was there, and rolled back.

A page calls `foresee`, or `unseen` as it saves, and includes `admin/impact/panel.html` with the result as `impact`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.http import HttpRequest

from agentdesk.admin.access.holdings import Holdings
from agentdesk.admin.impact import actions, people
from agentdesk.admin.impact.actions import Fate
from agentdesk.admin.impact.people import Reach, Shift
from agentdesk.core import snapshot
from agentdesk.core.models import User
from agentdesk.core.pages import viewer
from agentdesk.core.values import digest
from agentdesk.workspace.consistency import lock_workspace
from approvals.display.presentation import ActionView, Viewer
from approvals.models.actions import UNSENT

SEEN = "impact"
"""What a page that can show an impact posts: the `mark` of the one that it has shown, or nothing in it."""
MOST_ACTIONS = 200

Change = Callable[[], object]
"""It runs inside a transaction, so it must make no network call."""


@dataclass(frozen=True)
class Impact:
    gains: list[Shift]
    losses: list[Shift]
    reaches: list[Reach]
    fates: dict[Fate, list[tuple[ActionView, str]]]
    unexamined: int
    """How many more waiting actions it concerns than were looked at."""
    outside_gains: list[Shift]
    """Those of an embed's customers and visitors. `gains` and `losses` are the staff's."""
    outside_losses: list[Shift]

    @property
    def is_empty(self) -> bool:
        return not (self.gains or self.reaches or self.is_serious)

    @property
    def is_serious(self) -> bool:
        return bool(self.losses or self.fates or self.unexamined or self.outside_gains or self.outside_losses)

    @property
    def gainers(self) -> int:
        return len({person.id for shift in self.gains for person in shift.people})

    @property
    def losers(self) -> int:
        return len({person.id for shift in self.losses for person in shift.people})

    @property
    def mark(self) -> str:
        """It names tools and not single actions, or on a busy day a new request would always come before the save."""
        losses = [([person.id for person in shift.people], shift.rights) for shift in self.losses]
        fates = sorted({(fate.value, view.action.tool_name) for fate, rows in self.fates.items() for view, _ in rows})
        # By name, since a new embed's audiences get other ids each time that it is made and rolled back.
        outside = [
            [([person.display_name for person in shift.people], shift.rights) for shift in shifts]
            for shifts in (self.outside_gains, self.outside_losses)
        ]
        return digest([losses, fates, bool(self.unexamined), outside])[:16]

    def is_unseen(self, request: HttpRequest) -> bool:
        return self.is_serious and request.POST.get(SEEN, self.mark) != self.mark


@transaction.atomic
def foresee(change: Change, *, admin: User) -> Impact:
    """Raises whatever the change refuses. Actions are shown under the rights that the admin has without it."""
    lock_workspace()
    before, waiting = Holdings(), actions.unsent()
    with transaction.atomic():
        change()
        after = Holdings()
        gains, losses = people.shifts(before, after)
        shifted = {person.id for shift in (*gains, *losses) for person in shift.people}
        concerned = actions.concerned(waiting, before, after, shifted)
        then = actions.forecasts(concerned[:MOST_ACTIONS])
        transaction.set_rollback(True)
    fates: dict[Fate, list[tuple[ActionView, str]]] = {fate: [] for fate in Fate}
    with snapshot.pinned(apart=True):
        looking = Viewer(admin)
        for pk, now in actions.forecasts(list(then)).items():
            view = looking.view(now.action)
            for fate, sentence in actions.fates(view, now, then[pk]) if now.action.status in UNSENT else ():
                fates[fate].append((view, sentence))
    found = {fate: sorted(rows, key=lambda row: row[1]) for fate, rows in fates.items() if rows}
    return Impact(
        gains=[shift for shift in gains if not shift.is_outside],
        losses=[shift for shift in losses if not shift.is_outside],
        reaches=list(people.reaches(before, after)),
        fates=found,
        unexamined=len(concerned[MOST_ACTIONS:]),
        outside_gains=[shift for shift in gains if shift.is_outside],
        outside_losses=[shift for shift in losses if shift.is_outside],
    )


def unseen(request: HttpRequest, change: Change) -> Impact | None:
    """The impact, if it is serious and the page has yet to show it. Then the change must not be saved."""
    if SEEN not in request.POST:
        return None
    impact = foresee(change, admin=viewer(request))
    return impact if impact.is_unseen(request) else None
