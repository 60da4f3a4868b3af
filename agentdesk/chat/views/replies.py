"""What the chat's views share."""

from typing import TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse

from agentdesk.core.values import digest

Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 25


def changed() -> HttpResponse:
    """Nothing to show: the page fetches what has changed."""
    return HttpResponse(status=204, headers={"HX-Trigger": "live:chat"})


def request_key(request: HttpRequest) -> str:
    """The same for a double click or a resend, and different for a new form or other words."""
    key = request.POST.get("key")
    return digest([key, request.POST.get("text"), request.POST.get("chosen")]) if key else ""


def page_of(request: HttpRequest, rows: QuerySet[Row]) -> "Page[Row]":
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
