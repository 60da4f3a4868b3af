"""Pages of a long list, without counting it."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    previous: int | None
    next: int | None


def page_of(rows: QuerySet[Row], request: HttpRequest) -> Page[Row]:
    asked = request.GET.get("page", "")
    number = max(1, int(asked)) if asked.isdecimal() and len(asked) < 7 else 1
    found = list(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE + 1])
    return Page(found[:PAGE_SIZE], number - 1 or None, number + 1 if len(found) > PAGE_SIZE else None)
