"""The list on show beside a review: its tab, search, order and page, as an address gives them."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import cached_property

from agentdesk.core.paging import PAGE_SIZE, Page, asked_number
from approvals.console import absences, claims, queues
from approvals.console.forms import FilterForm
from approvals.display.presentation import Viewer
from approvals.models import Action, Status


@dataclass(frozen=True)
class Place:
    """A row of the list, and the page that it is on."""

    action: Action
    page: int


class Inbox:
    def __init__(self, request: HttpRequest, viewer: Viewer, queue: queues.Queue, *, is_named: bool = True) -> None:
        self.request, self.viewer, self.queue = request, viewer, queue
        self._is_named = is_named and queue != queues.INBOX
        self.number = asked_number(request)

    @classmethod
    def around(cls, action: Action, request: HttpRequest, viewer: Viewer) -> "Inbox":
        """The list that an action's address names, or else the one where it belongs."""
        usual = {Status.UNKNOWN.value: queues.UNKNOWN, Status.DRAFTED.value: queues.DRAFTS}.get(action.status)
        named = next((each for each in queues.QUEUES if each.name == request.GET.get("list")), None)
        return cls(request, viewer, named or usual or queues.INBOX, is_named=named is not None)

    @cached_property
    def filters(self) -> FilterForm:
        form = FilterForm(self.request.GET, queue=self.queue, viewer=self.viewer)
        form.is_valid()  # A filter that makes no sense is shown as such, and left out.
        return form

    @cached_property
    def chosen(self) -> dict[str, str]:
        return {name: value for name, value in self.filters.cleaned_data.items() if value}

    @cached_property
    def found(self) -> Any:
        return queues.slimmed(queues.narrowed(queues.rows(self.queue, self.viewer), self.viewer, self.chosen))

    def query(self, page: int | None = None, *, for_action: bool = True) -> str:
        page = page or self.number
        parts: dict[str, Any] = {"list": self.queue.name} if for_action and self._is_named else {}
        parts |= self.chosen | ({"page": page} if page > 1 else {})
        return f"?{urlencode(parts)}" if parts else ""

    def address(self, page: int | None = None) -> str:
        return reverse(f"console:{self.queue.name}") + self.query(page, for_action=False)

    def address_of(self, action: Action, page: int | None = None) -> str:
        return reverse("console:action", args=[action.pk]) + self.query(page)

    def address_at(self, place: Place | None) -> str:
        return self.address_of(place.action, place.page) if place else self.address()

    def beside(self, action: Action, *, backwards: bool = False) -> Place:
        """The row after this one, or before it. At the end of the list it is the same one."""
        before, after = self._split_at(action)
        return next(reversed(before) if backwards else iter(after), Place(action, self.number))

    def to_decide_after(self, action: Action) -> Place | None:
        """Goes round at the end, and passes over what others have claimed. Ask before deciding, while it is listed."""
        before, after = self._split_at(action)
        covered = absences.current().filter(cover=self.viewer.user).values_list("user", flat=True)
        for place in [*after, *before]:
            holder = claims.holder(place.action)
            is_free = holder in (None, self.viewer.user) or (holder is not None and holder.pk in covered)
            if is_free and self.viewer.view(place.action).may_review:
                # The decided one leaves the list, so the first row of the next page moves up to this one.
                return Place(place.action, min(place.page, self.number))
        return None

    def context(self) -> dict[str, Any]:
        viewer, page = self.viewer, Page(self.request, self.found)
        self.number = page.number
        counts, away = queues.counts(viewer), absences.current().select_related("user")
        return {
            "inbox": self,
            "queue": self.queue,
            "is_live_queue": self.is_in_sidebar,
            "queue_counts": counts,
            "count": counts.get(self.queue.name),
            "tabs": [(each, f"console:{each.name}", counts.get(each.name)) for each in queues.QUEUES],
            "filters": self.filters,
            "is_filtered": bool(self.chosen.keys() - {"sort"}),
            "previous_page": self.address(page.number - 1) if page.previous_url else "",
            "next_page": self.address(page.number + 1) if page.next_url else "",
            "rows": [(viewer.view(action), claims.holder(action)) for action in page],
            "away": away.filter(user=viewer.user).first(),
            "covering": away.filter(cover=viewer.user),
        }

    @property
    def is_in_sidebar(self) -> bool:
        return self.viewer.user.may_audit or bool(self.viewer.standing.tool_ids)

    def stands_beside(self, action: Action) -> bool:
        """Someone who reviews nothing gets the review alone, unless they came to it from a list."""
        return "list" in self.request.GET or self.is_in_sidebar or self.viewer.standing.oversees(action)

    def _split_at(self, action: Action) -> tuple[list[Place], list[Place]]:
        """This page with a row more at each end. An action that is not on it counts as before its first row."""
        top = (self.number - 1) * PAGE_SIZE
        start = max(top - 1, 0)
        rows = list(self.found[start : top + PAGE_SIZE + 1])
        places = [Place(each, 1 + index // PAGE_SIZE) for index, each in enumerate(rows, start)]
        if action not in rows:
            return places[: top - start], places[top - start :]
        return places[: rows.index(action)], places[rows.index(action) + 1 :]
