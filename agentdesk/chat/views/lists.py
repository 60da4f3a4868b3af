"""A person's conversations, and their requests."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from agentdesk.chat import conversations
from agentdesk.core import pages
from agentdesk.core.paging import Page
from agentdesk.runs import control, derivation
from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.models.actions import OPEN

_PAGE_SIZE = 25


@require_GET
def conversation_list(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "")
    viewer = Viewer(pages.viewer(request))
    page = Page(request, conversations.owned(viewer.user, matching=words).select_related("agent"), _PAGE_SIZE)
    rows = [(each, derivation.subject_label(viewer, each)) for each in page]
    return render(request, "chat/conversations.html", {"page": page, "rows": rows, "q": words})


@require_GET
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
