"""Showing an impact: beside a form as it is filled in, and as a question before a serious change is saved."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentdesk.admin import impact
from agentdesk.core.errors import Refusal
from agentdesk.core.pages import admins_only, viewer

PREVIEW = "preview_impact"
"""What `admin/impact/live.html` adds to its form's fields."""


def preview(request: HttpRequest, change: impact.Change, *, heading: str = "") -> HttpResponse:
    """Empty for a change that would be refused, since saving it says why. Without a heading, also for an idle one."""
    with suppress(Refusal):
        if not (found := impact.foresee(change, admin=viewer(request))).is_empty or heading:
            return render(request, "admin/impact/panel.html", {"impact": found, "heading": heading})
    return HttpResponse()


def asks_first(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For a view that saves what is posted and then redirects. The question is a page that posts the same again."""

    @admins_only
    @wraps(view)
    def careful(request: HttpRequest, **parameters: Any) -> HttpResponse:
        context: dict[str, Any] = {}

        def attempt() -> None:
            context["back"] = view(request, **parameters).get("Location")
            list(messages.get_messages(request))  # Reading them drops them, and nothing has been saved.

        if PREVIEW in request.POST:
            return preview(request, attempt)
        if found := impact.unseen(request, attempt):
            posted = [(name, value) for name, values in request.POST.lists() for value in values if name != impact.SEEN]
            context |= {"impact": found, "posted": posted}
            return render(request, "admin/impact/question.html", context, status=409)
        return view(request, **parameters)

    return careful
