"""What the frame shows and sends. Each screen is a list of sections, which the frame keeps current."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Greatest
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import trigger_client_event

from agentdesk.chat import conversations, handover, messages
from agentdesk.chat.embedded.door import Visit, visit_of
from agentdesk.chat.models import Conversation
from agentdesk.chat.showing import thread
from agentdesk.chat.showing.suggestions import suggestions
from agentdesk.chat.views import talking
from agentdesk.chat.views.replies import changed, request_key
from agentdesk.core import live, snapshot
from agentdesk.core.errors import NotFound, Refusal, Unauthorized
from agentdesk.core.pages import viewer
from agentdesk.core.plain import plain
from agentdesk.core.sentences import say
from approvals.display.presentation import Viewer
from approvals.models import Action, Agent, Channel
from approvals.policy import rights

_LISTED = 30
_SUGGESTED = 4
View = Callable[..., HttpResponseBase]


def for_customers(view: View) -> View:
    """The token is the only proof, so no cookie counts here and no other site can send it."""

    @csrf_exempt
    @login_not_required
    @wraps(view)
    def as_customer(request: HttpRequest, **given: Any) -> HttpResponseBase:
        try:
            request.user = _visit(request).token.user
            return view(request, **given)
        except Refusal as refusal:
            headers = {"Retry-After": str(wait)} if (wait := getattr(refusal, "wait", None)) else {}
            told = plain(refusal) or say("page.failed")
            return HttpResponse(told, "text/plain; charset=utf-8", refusal.status, headers=headers)

    return as_customer


@require_GET
@snapshot.pinned()
def latest(request: HttpRequest) -> HttpResponse:
    """Where something last happened, so that an outcome is the first thing that they see on returning."""
    found = _theirs(request).first()
    return conversation(request, found.pk) if found else welcome(request)


@require_GET
@snapshot.pinned()
def welcome(request: HttpRequest) -> HttpResponse:
    user, agent = viewer(request), _visit(request).site.agent
    offered = [each for each in suggestions(user, agent) if each.kind != "Read"]
    may_chat = rights.may_use_agent(user, agent.pk)
    context = {"suggestions": offered[:_SUGGESTED], "subject_form": may_chat and talking.subject_form(agent)}
    return _draw(request, "welcome", reverse("embedded:welcome"), context | {"is_closed": not may_chat})


@require_GET
@snapshot.pinned()
def history(request: HttpRequest) -> HttpResponse:
    found, looking = list(_theirs(request)[:_LISTED]), Viewer(viewer(request))
    asked = looking.actions().filter(conversation_id__in=[each.pk for each in found]).exclude(risk="read")
    last = asked.order_by("conversation_id", "-created_at").distinct("conversation_id")
    views = {action.conversation_id: looking.view(action) for action in last}
    return _draw(
        request, "history", reverse("embedded:history"), {"rows": [(each, views.get(each.pk)) for each in found]}
    )


@require_GET
@snapshot.pinned()
def conversation(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = _own(request, pk)
    last = None if "all" in request.GET else 1 if "latest" in request.GET else talking.SHOWN_TURNS
    context = {
        "conversation": found,
        "sections": thread.sections(viewer(request), found, last=last),
        "has_earlier": "all" not in request.GET and found.runs.count() > talking.SHOWN_TURNS,
    }
    return _draw(request, "thread", _address(found) + ("?all" if "all" in request.GET else ""), context)


@require_POST
def send(request: HttpRequest) -> HttpResponse:
    text, chosen = messages.tidy(request.POST.get("text", "")), request.POST.get("chosen", "")
    found = _named_or_new(request)
    messages.send(
        conversation=found,
        text=text,
        channel=Channel.CHAT,
        key=request_key(request),
        chosen=chosen,
        question=request.POST.get("question", ""),
    )
    return _show(request, found)


@require_POST
def ask_for_a_person(request: HttpRequest) -> HttpResponse:
    handover.require_staff(_agent(request), viewer(request))
    handover.ask_for_a_person(found := _named_or_new(request))
    return _show(request, found)


@require_GET
def events(request: HttpRequest) -> HttpResponseBase:
    token = _visit(request).token
    assert token.expires_at is not None
    return live.own_stream(token.user_id, seconds=(token.expires_at - timezone.now()).total_seconds())


def _visit(request: HttpRequest) -> Visit:
    if (visit := visit_of(request)) is None:
        raise Unauthorized("This needs a customer's token, from POST /api/v1/sessions/.")
    return visit


def _agent(request: HttpRequest) -> Agent:
    if not rights.may_use_agent(viewer(request), (agent := _visit(request).site.agent).pk):
        raise NotFound(say("page.closed"))
    return agent


def _theirs(request: HttpRequest) -> QuerySet[Conversation]:
    user = viewer(request)
    ended = Action.objects.filter(requester=user, conversation_id=OuterRef("pk")).exclude(finished_at=None)
    moved_at = Greatest("updated_at", Subquery(ended.order_by("-finished_at").values("finished_at")[:1]))
    begun = conversations.owned(user).filter(agent=_visit(request).site.agent).exclude(title="")
    return begun.annotate(moved_at=moved_at).order_by("-moved_at")


def _own(request: HttpRequest, pk: UUID) -> Conversation:
    return conversations.find(user=viewer(request), conversation_id=pk, agent_id=_visit(request).site.agent.pk)


def _named_or_new(request: HttpRequest) -> Conversation:
    if not (named := request.POST.get("conversation")):
        return talking.start_as_asked(request, _agent(request))
    try:
        return _own(request, UUID(named))
    except ValueError:
        raise NotFound(say("page.failed")) from None


def _address(found: Conversation) -> str:
    return reverse("embedded:conversation", args=[found.pk])


def _show(request: HttpRequest, found: Conversation) -> HttpResponse:
    if request.POST.get("conversation"):
        return changed()
    return trigger_client_event(HttpResponse(status=204), "started", {"address": _address(found), "id": found.pk})


def _draw(request: HttpRequest, screen: str, address: str, context: dict[str, Any]) -> HttpResponse:
    site = _visit(request).site
    context |= {"site": site, "screen": screen, "address": address}
    context["has_staff"] = handover.has_staff(site.agent, viewer(request))
    return render(request, f"chat/embedded/{screen}.html", context)
