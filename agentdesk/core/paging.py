"""Pages of a long list, for `core/pager.html`. The list is counted only if something asks how long it is."""

from collections.abc import Iterator
from math import ceil
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.functional import cached_property

Row = TypeVar("Row")

PAGE_SIZE = 50


def asked_number(request: HttpRequest, parameter: str = "page", default: int = 1) -> int:
    asked = request.GET.get(parameter, "")
    return max(1, int(asked)) if asked.isdecimal() and len(asked) < 10 else default


class Page(Generic[Row]):
    """The page that the request's `parameter` asks for, or else `default`. One beyond the end is the last."""

    def __init__(
        self,
        request: HttpRequest,
        rows: "QuerySet[Any, Row] | list[Row]",
        size: int = PAGE_SIZE,
        *,
        parameter: str = "page",
        default: int = 1,
    ) -> None:
        self._query, self._all, self._size, self._parameter = request.GET, rows, size, parameter
        self._turn_to(asked_number(request, parameter, default))
        if not self._rows and self.number > 1:
            self._turn_to(self.last)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def total(self) -> int:
        return len(self._all) if isinstance(self._all, list) else self._all.count()

    @property
    def last(self) -> int:
        return max(1, ceil(self.total / self._size))

    @property
    def previous_url(self) -> str:
        return self._url(self.number - 1) if self.number > 1 else ""

    @property
    def next_url(self) -> str:
        return self._url(self.number + 1) if self._has_more else ""

    def _turn_to(self, number: int) -> None:
        found = list(self._all[(number - 1) * self._size : number * self._size + 1])
        self.number, self._rows, self._has_more = number, found[: self._size], len(found) > self._size

    def _url(self, number: int) -> str:
        query = self._query.copy()
        query[self._parameter] = str(number)
        return f"?{query.urlencode()}"
