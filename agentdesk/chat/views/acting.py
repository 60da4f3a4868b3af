"""The buttons on action cards and runs."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from agentdesk.chat.showing.reports import download
from agentdesk.chat.views.replies import changed, request_key
from agentdesk.core.errors import NotFound
from agentdesk.core.pages import viewer
from agentdesk.runs import control
from agentdesk.runs.turns import turns_of
from approvals.actions import decisions
from approvals.actions.undo import undo
from approvals.console.reauthentication import confirm_url
from approvals.display.presentation import Viewer
from approvals.execution import lookout, resolution
from approvals.models import Channel, Verdict


@require_POST
def confirm(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = viewer(request)
    action = Viewer(user).get(pk)
    run = control.own_runs(user).filter(pk=action.run_id).first() if action.run_id else None
    back_to = run.conversation.get_absolute_url() if run else reverse("chat:requests")
    if action.requester_id != user.pk:
        raise NotFound("This is not one of your requests.")
    if sign_in := confirm_url(request, action, back_to):
        return HttpResponseClientRedirect(sign_in)
    if "outlook" in request.POST:
        lookout.require_seen(lookout.refresh(action), request.POST["outlook"])
    decisions.decide(action_id=pk, user=user, verdict=Verdict.APPROVE, digest=request.POST.get("digest", ""))
    return changed()


@require_POST
def act(request: HttpRequest, pk: UUID, verb: str) -> HttpResponse:
    user = viewer(request)
    verbs: dict[str, Callable[[], object]] = {
        "cancel": lambda: decisions.cancel(action_id=pk, user=user),
        "undo": lambda: undo(action_id=pk, user=user, channel=Channel.CHAT, key=request_key(request)),
        "again": lambda: resolution.propose_again(action_id=pk, user=user),
        "answer": lambda: decisions.say(action_id=pk, user=user, text=request.POST.get("text", "")),
        "done": lambda: resolution.mark_done(action_id=pk, user=user, comment=request.POST.get("comment", "")),
    }
    if verb not in verbs:
        raise NotFound("There is no such page.")
    verbs[verb]()
    return changed()


@require_POST
def stop(request: HttpRequest, pk: UUID) -> HttpResponse:
    control.stop(run=control.find(user=viewer(request), run_id=pk))
    return changed()


@require_POST
def resume(request: HttpRequest, pk: UUID) -> HttpResponse:
    control.resume(run=control.find(user=viewer(request), run_id=pk))
    return changed()


@require_POST
def rate(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = control.find(user=viewer(request), run_id=pk)
    control.rate(run=run, helpful=request.POST.get("helpful") == "yes", comment=request.POST.get("comment", ""))
    return changed()


@require_GET
def report(request: HttpRequest, pk: UUID, step_id: int) -> HttpResponse:
    user = viewer(request)
    run = control.find(user=user, run_id=pk)
    step = next((each for each in turns_of(user, run.conversation, [run])[0].reports if each.pk == step_id), None)
    if step is None:
        raise NotFound("There is no such report.")
    return download(step)
