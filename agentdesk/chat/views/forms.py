"""A filled-in form in the chat."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST

from agentdesk.chat import offers
from agentdesk.chat.models import Step
from agentdesk.chat.views.replies import changed
from agentdesk.core.errors import Refusal, TooOften
from agentdesk.core.pages import viewer
from agentdesk.core.plain import plain
from agentdesk.runs import requests
from approvals.console.reauthentication import confirm_url


@require_http_methods(["GET", "POST"])
def form(request: HttpRequest, pk: UUID, step_id: int, folder: str = "chat") -> HttpResponse:
    step = offers.find(user=viewer(request), run_id=pk, step_id=step_id)
    if not step.is_open_offer:
        return changed()
    with step.run.conversation.speaking():
        return _answer(request, step, folder)


def _answer(request: HttpRequest, step: Step, folder: str) -> HttpResponse:
    try:
        offer = offers.Offer(step, request.POST if request.method == "POST" else None)
    except TooOften:
        raise
    except Refusal as refusal:
        return render(request, f"{folder}/form.html", {"step": step, "refusal": plain(refusal)})
    if request.method == "POST" and "restore" not in request.POST:  # A reloaded page sends its unsent edits back.
        shown = request.POST.get("shown", "")
        if offer.submit(shown=shown, may_confirm=lambda action: not confirm_url(request, action, "/")):
            return changed()
    response = render(request, f"{folder}/form.html", {"step": step, "offer": offer, "preview": offer.preview()})
    response["HX-Trigger"] = "live:chat"
    return response


@require_POST
def preview(request: HttpRequest, pk: UUID, step_id: int, folder: str = "chat") -> HttpResponse:
    """The before and after, and the pickers, for what is filled in now. Fields that are typed in are left alone."""
    step = offers.find(user=viewer(request), run_id=pk, step_id=step_id)
    with step.run.conversation.speaking():
        offer = offers.Offer(step, request.POST)
        offer.keep_edits()
        context = {"step": step, "offer": offer, "preview": offer.preview(), "folder": folder}
        response = render(request, "chat/form_update.html", context | {"preview_page": f"{folder}/form_preview.html"})
    if step.kind == "playbook":  # The thread tells of an unfinished run on the record that is now chosen.
        response["HX-Trigger"] = "live:chat"
    return response


@require_POST
def dismiss(request: HttpRequest, pk: UUID, step_id: int) -> HttpResponse:
    step = offers.find(user=viewer(request), run_id=pk, step_id=step_id)
    with step.run.conversation.speaking():
        requests.dismiss(step)
    return changed()
