"""The queue of conversations that were handed to staff."""

import uuid

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from agentdesk.chat import handover
from agentdesk.chat.showing import thread
from agentdesk.chat.views.replies import changed, request_key
from agentdesk.core.errors import NotFound
from agentdesk.core.pages import viewer


@require_GET
def queue(request: HttpRequest) -> HttpResponse:
    return _draw_queue(request)


def _draw_queue(request: HttpRequest, *, missing: NotFound | None = None) -> HttpResponse:
    """It also stands in for a conversation that has left it, which its owner or a colleague can bring about."""
    context = {"handovers": handover.queue(viewer(request)), "missing": missing}
    return render(request, "chat/queue.html", context, status=404 if missing else 200)


@require_GET
def conversation(request: HttpRequest, pk: int) -> HttpResponse:
    user = viewer(request)
    try:
        found = handover.find(user=user, handover_id=pk)
    except NotFound as missing:
        return _draw_queue(request, missing=missing)
    context = {"handover": found, "conversation": found.conversation, "key": uuid.uuid4()}
    template = "chat/thread.html" if request.headers.get("HX-Request") else "chat/handed_over.html"
    with found.conversation.speaking(to=user):
        return render(request, template, {**context, "sections": thread.sections(user, found.conversation)})


@require_POST
def reply(request: HttpRequest, pk: int) -> HttpResponse:
    user = viewer(request)
    found = handover.find(user=user, handover_id=pk)
    handover.reply(handover=found, user=user, text=request.POST.get("text", ""), key=request_key(request))
    return changed()


@require_POST
def close(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        found = handover.find(user=viewer(request), handover_id=pk)
    except NotFound as missing:
        return _draw_queue(request, missing=missing)
    handover.close(handover=found, user=viewer(request))
    messages.success(request, f"You handed the conversation with {found.conversation.owner.display_name} back.")
    return redirect("chat:queue")
