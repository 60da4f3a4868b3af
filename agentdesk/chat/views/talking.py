"""Starting a conversation, reading it, and sending messages."""

import uuid
from typing import Any
from uuid import UUID

from django.contrib.messages import success
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from agentdesk.chat import conversations, handover, messages, subjects
from agentdesk.chat.models import Attachment, Conversation
from agentdesk.chat.showing import thread
from agentdesk.chat.showing.suggestions import suggestions
from agentdesk.chat.views import lists
from agentdesk.chat.views.replies import changed, request_key
from agentdesk.core import sentences, snapshot
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.models import User
from agentdesk.core.pages import viewer
from agentdesk.runs import derivation
from approvals.display.presentation import Viewer
from approvals.forms.arguments import ArgumentsForm
from approvals.models import Agent, Channel
from approvals.policy import rights
from approvals.policy.reviewers import Standing
from retrieval.parsing import check_size

SHOWN_TURNS = 30


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    agents = list(rights.usable_agents(user))
    if not agents and not user.is_admin and (user.may_audit or Standing.of(user.pk).is_reviewer):
        return redirect("traces:dashboard" if user.may_audit else "console:inbox")
    if not agents and Viewer(user).only_audits:
        return redirect("console:history")
    wanted = request.GET.get("agent") or conversations.owned(user).values_list("agent_name", flat=True).first()
    context: dict[str, Any] = {"agents": agents, "key": uuid.uuid4()}
    if agent := next((each for each in agents if each.name == wanted), agents[0] if agents else None):
        context |= {"agent": agent, "suggestions": suggestions(user, agent), "subject_form": subject_form(agent)}
        context["has_staff"] = handover.has_staff(agent, user)
    return render(request, "chat/home.html", context)


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    agent = conversations.usable_agent(user=viewer(request), name=request.POST.get("agent", ""))
    with sentences.of(agent.options):
        text, attachments = messages.tidy(request.POST.get("text", "")), _attachments(request)
    started, key = start_as_asked(request, agent), request_key(request)
    messages.send(conversation=started, text=text, channel=Channel.CHAT, key=key, attachments=attachments)
    return HttpResponseClientRedirect(started.get_absolute_url())


@require_POST
def start_with_a_person(request: HttpRequest) -> HttpResponse:
    agent = conversations.usable_agent(user=viewer(request), name=request.POST.get("agent", ""))
    handover.require_staff(agent, viewer(request))
    handover.ask_for_a_person(started := start_as_asked(request, agent))
    return HttpResponseClientRedirect(started.get_absolute_url())


def start_as_asked(request: HttpRequest, agent: Agent) -> Conversation:
    form = subject_form(agent, request)
    if form and not form.is_valid():
        raise InvalidInput(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    subject, key = form.arguments() if form else None, request_key(request)
    return conversations.start(user=viewer(request), agent=agent, channel=Channel.CHAT, key=key, subject=subject)


@require_GET
@snapshot.pinned()
def conversation(request: HttpRequest, pk: UUID) -> HttpResponse:
    try:
        user, found = viewer(request), _own(request, pk)
    except NotFound:
        return lists.draw_conversations(request, missing="That conversation does not exist. It may have been deleted.")
    with found.speaking():
        return _draw(request, user, found)


def _draw(request: HttpRequest, user: User, found: Conversation) -> HttpResponse:
    last = None if "all" in request.GET else 1 if "latest" in request.GET else SHOWN_TURNS
    context: dict[str, Any] = {"conversation": found, "sections": thread.sections(user, found, last=last)}
    if request.headers.get("HX-Request"):
        return render(request, "chat/thread.html", context)
    has_earlier = last is not None and found.runs.count() > last
    context["subject_label"] = derivation.subject_label(Viewer(user), found)
    context["has_staff"] = handover.has_staff(found.agent, user)
    return render(request, "chat/conversation.html", {**context, "has_earlier": has_earlier, "key": uuid.uuid4()})


@require_POST
def send(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = _own(request, pk)
    with found.speaking():
        messages.send(
            conversation=found,
            text=request.POST.get("text", ""),
            channel=Channel.CHAT,
            key=request_key(request),
            chosen=request.POST.get("chosen", ""),
            question=request.POST.get("question", ""),
            attachments=_attachments(request),
        )
    return changed()


@require_POST
def rename(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = _own(request, pk)
    conversations.rename(conversation=found, title=request.POST.get("title", ""))
    return HttpResponseClientRedirect(found.get_absolute_url())


@require_POST
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversations.delete(conversation=_own(request, pk), actor=viewer(request))
    success(request, "The conversation is deleted.")
    return redirect("chat:conversations")


@require_POST
def ask_for_a_person(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = _own(request, pk)
    handover.require_staff(found.agent, found.owner)
    handover.ask_for_a_person(found)
    return changed()


@require_POST
def take_back(request: HttpRequest, pk: UUID) -> HttpResponse:
    for each in _own(request, pk).handovers.filter(closed_at=None):
        handover.close(handover=each, user=viewer(request))
    return changed()


def _own(request: HttpRequest, pk: UUID) -> Conversation:
    return conversations.find(user=viewer(request), conversation_id=pk)


def _attachments(request: HttpRequest) -> list[Attachment]:
    files = request.FILES.getlist("files")
    check_size(sum(file.size or 0 for file in files))
    return messages.read_files([(file.name or "file", file.read()) for file in files])


def subject_form(agent: Agent, request: HttpRequest | None = None) -> ArgumentsForm | None:
    schema = subjects.questions(agent)
    if not schema or not schema["properties"]:
        return None
    return ArgumentsForm(request.POST if request else None, schema=schema, prefix="subject")
