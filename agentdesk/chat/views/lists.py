"""A person's conversations, and their requests."""

from datetime import UTC, datetime
from itertools import islice

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from agentdesk.chat import history
from agentdesk.core import pages, snapshot
from agentdesk.core.errors import InvalidInput
from agentdesk.core.paging import Page
from agentdesk.runs import control
from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.models.actions import OPEN

_PAGE_SIZE = 25


@require_GET
def conversation_list(request: HttpRequest) -> HttpResponse:
    return draw_conversations(request)


@snapshot.pinned()
def draw_conversations(request: HttpRequest, *, missing: str = "") -> HttpResponse:
    """It also stands in for a conversation that is not there, under the words that say so."""
    words, before = request.GET.get("q", ""), _moment(request.GET.get("before", ""))
    found = list(islice(history.search(pages.viewer(request), words, before=before), _PAGE_SIZE + 1))
    rows = found[:_PAGE_SIZE]
    older = rows[-1].conversation.updated_at.isoformat() if len(found) > _PAGE_SIZE else ""
    context = {"rows": rows, "q": words, "before": before, "older": older, "missing": missing}
    return render(request, "chat/conversations.html", context, status=404 if missing else 200)


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone(UTC) if text else None
    except (ValueError, OverflowError):
        raise InvalidInput("The address has no valid time after “before”.") from None


@require_GET
@snapshot.pinned()
def requests(request: HttpRequest) -> HttpResponse:
    user, only_open = pages.viewer(request), "open" in request.GET
    own = Action.objects.filter(requester=user).exclude(risk="read", effect__in=["allow", "deny"])
    own = own.select_related("requester", "tool__connector").order_by("-created_at")
    page = Page(request, own.filter(status__in=OPEN) if only_open else own, _PAGE_SIZE)
    started = control.own_runs(user).filter(pk__in=[action.run_id for action in page if action.run_id])
    homes, viewer = {run.pk: run.conversation for run in started}, Viewer(user)
    rows = [(viewer.view(action), homes.get(action.run_id) if action.run_id else None) for action in page]
    template = "chat/request_cards.html" if request.headers.get("HX-Request") else "chat/requests.html"
    return render(request, template, {"page": page, "rows": rows, "only_open": only_open})
