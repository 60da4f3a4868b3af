"""A person's conversations, and their requests."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from agentdesk.chat import conversations
from agentdesk.chat.views.replies import page_of
from agentdesk.core.pages import viewer
from agentdesk.runs import control, derivation
from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.models.actions import OPEN


@require_GET
def conversation_list(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "")
    cited = Viewer(viewer(request))
    page = page_of(request, conversations.owned(cited.user, matching=words).select_related("agent"))
    rows = [(each, derivation.subject_label(cited, each)) for each in page]
    return render(request, "chat/conversations.html", {"page": page, "rows": rows, "q": words})


@require_GET
def requests(request: HttpRequest) -> HttpResponse:
    user, only_open = viewer(request), "open" in request.GET
    own = Action.objects.filter(requester=user).exclude(risk="read", effect__in=["allow", "deny"])
    own = own.select_related("requester", "tool__connector").order_by("-created_at")
    page = page_of(request, own.filter(status__in=OPEN) if only_open else own)
    started = control.own_runs(user).filter(pk__in=[action.run_id for action in page if action.run_id])
    homes, cited = {run.pk: run.conversation for run in started}, Viewer(user)
    rows = [(cited.view(action), homes.get(action.run_id) if action.run_id else None) for action in page]
    template = "chat/request_cards.html" if request.headers.get("HX-Request") else "chat/requests.html"
    return render(request, template, {"page": page, "rows": rows, "only_open": only_open})
