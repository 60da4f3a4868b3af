"""The list on show beside a review: its tab, search, order and page, as an address gives them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Case, Value, When
from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import cached_property

from agentdesk.core.paging import asked_number
from approvals.console import absences, queues, rows
from approvals.console.forms import FilterForm
from approvals.console.search import Search
from approvals.display.presentation import Viewer
from approvals.models import Action, Status

PAGE_SIZE = 25
_CHECKED_AT_ONCE = 200


@dataclass(frozen=True)
class Place:
    """An action in the list, and the page that it is on."""

    pk: UUID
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
        if viewer.only_audits and not viewer.standing.oversees(action):
            usual = queues.HISTORY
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

    def query(self, page: int | None = None, *, for_action: bool = True) -> str:
        page = page or self.number
        parts: dict[str, Any] = {"list": self.queue.name} if for_action and self._is_named else {}
        parts |= self.chosen | ({"page": page} if page > 1 else {})
        return f"?{urlencode(parts)}" if parts else ""

    def address(self, page: int | None = None) -> str:
        return reverse(f"console:{self.queue.name}") + self.query(page, for_action=False)

    def address_of(self, action: Action) -> str:
        return self.address_at(Place(action.pk, self.number))

    def address_at(self, place: Place | None) -> str:
        return reverse("console:action", args=[place.pk]) + self.query(place.page) if place else self.address()

    def beside(self, action: Action, *, backwards: bool = False) -> Place:
        """The row after this one, or before it. At the end of the list it is the same one."""
        before, after = self._split_at(action)
        return next(reversed(before) if backwards else iter(after), Place(action.pk, self.number))

    def to_decide_after(self, action: Action) -> Place | None:
        """Goes round at the end, and passes over what others have claimed. Ask before deciding, while it is listed."""
        with suppress(ValueError):  # The page names the row below, which spares sorting the whole list.
            below = UUID(self.request.POST.get("below", ""))
            if below != action.pk and queues.free_to_decide(self.viewer).filter(pk=below).exists():
                return Place(below, self.number)
        before, after = self._split_at(action)
        near = [*after, *before]
        free = queues.free_to_decide(self.viewer).filter(pk__in=[place.pk for place in near])
        ids = set(free.values_list("pk", flat=True))
        # The decided one leaves the list, so the first row of the next page moves up to this one.
        return next((Place(place.pk, min(place.page, self.number)) for place in near if place.pk in ids), None)

    def context(self) -> dict[str, Any]:
        viewer, ids = self.viewer, self._up_to_next_page()
        shown = rows.load(viewer, ids[(self.number - 1) * PAGE_SIZE : self.number * PAGE_SIZE])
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
            "previous_page": self.address(self.number - 1) if self.number > 1 else "",
            "next_page": self.address(self.number + 1) if len(ids) > self.number * PAGE_SIZE else "",
            "rows": [(row.view, row) for row in shown],
            "by_currency": self.chosen.get("sort") == queues.AMOUNT and len({row.currency for row in shown}) > 1,
            "away": away.filter(user=viewer.user).first(),
            "covering": away.filter(cover=viewer.user),
        }

    @property
    def is_in_sidebar(self) -> bool:
        return self.viewer.user.is_admin or self.viewer.standing.is_reviewer

    def stands_beside(self, action: Action) -> bool:
        """Someone who reviews nothing gets the review alone, unless they came to it from a list."""
        has_lists = self.is_in_sidebar or self.viewer.user.may_audit
        return "list" in self.request.GET or has_lists or self.viewer.reads_as_reviewer(action)

    def _split_at(self, action: Action) -> tuple[list[Place], list[Place]]:
        """This page with a row more at each end. An action that is not on it counts as before its first row."""
        ids = self._up_to_next_page()
        top = (self.number - 1) * PAGE_SIZE
        start = max(top - 1, 0)
        near = ids[start:]
        places = [Place(pk, 1 + index // PAGE_SIZE) for index, pk in enumerate(near, start)]
        if action.pk not in near:
            return places[: top - start], places[top - start :]
        return places[: near.index(action.pk)], places[near.index(action.pk) + 1 :]

    def _up_to_next_page(self) -> list[UUID]:
        """From the first row of the list to the first of the next page. A page beyond the end becomes the last."""
        wanted = self.number * PAGE_SIZE + 1
        ids = list(islice(self._ids(wanted), wanted))
        self.number = min(self.number, max(1, ceil(len(ids) / PAGE_SIZE)))
        return ids

    def _ids(self, batch: int) -> Iterator[UUID]:
        viewer, search = self.viewer, Search(self.viewer, self.chosen.get("q", ""))
        actions = queues.narrowed(queues.rows(self.queue, viewer), viewer, self.chosen)
        if search.people_by_word:
            actions = actions.filter(search.proposed())
        is_doubtful = Case(When(search.doubtful(), then=True), default=False) if search.people_by_word else Value(False)
        for part in queues.in_order(actions, viewer, self.chosen.get("sort", "")):
            start, size = 0, batch
            while True:
                found = list(part.values_list("pk", is_doubtful)[start : start + size])
                for some in (found[at : at + _CHECKED_AT_ONCE] for at in range(0, len(found), _CHECKED_AT_ONCE)):
                    misleading = search.misleading([pk for pk, doubtful in some if doubtful])
                    yield from (pk for pk, _ in some if pk not in misleading)
                if len(found) < size:
                    break
                start, size = start + size, size * 4
