"""The queue of conversations that were handed to staff."""

import uuid

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from agentdesk.chat import handover
from agentdesk.chat.showing import thread
from agentdesk.chat.views.replies import changed, request_key
from agentdesk.core.pages import viewer


@require_GET
def queue(request: HttpRequest) -> HttpResponse:
    return render(request, "chat/queue.html", {"handovers": handover.queue(viewer(request))})


@require_GET
def conversation(request: HttpRequest, pk: int) -> HttpResponse:
    user = viewer(request)
    found = handover.find(user=user, handover_id=pk)
    context = {"handover": found, "conversation": found.conversation, "key": uuid.uuid4()}
    template = "chat/thread.html" if request.headers.get("HX-Request") else "chat/handed_over.html"
    return render(request, template, {**context, "sections": thread.sections(user, found.conversation)})


@require_POST
def reply(request: HttpRequest, pk: int) -> HttpResponse:
    user = viewer(request)
    found = handover.find(user=user, handover_id=pk)
    handover.reply(handover=found, user=user, text=request.POST.get("text", ""), key=request_key(request))
    return changed()


@require_POST
def close(request: HttpRequest, pk: int) -> HttpResponse:
    handover.close(handover=handover.find(user=viewer(request), handover_id=pk), user=viewer(request))
    return redirect("chat:queue")
