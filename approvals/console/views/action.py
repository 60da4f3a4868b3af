"""An action's page and its buttons. Only a POST changes anything, so following a link never decides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from agentdesk.core import pages, snapshot
from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.models import User
from approvals.actions import decisions, undo
from approvals.console import claims, decided, evidence, reauthentication
from approvals.console.details import ActionDetails
from approvals.console.inbox import Inbox
from approvals.console.views.lists import wants_part
from approvals.display import cards
from approvals.display.presentation import Viewer
from approvals.execution import lookout, resolution
from approvals.models import Action, Channel, Verdict


@snapshot.pinned()
def draw(request: HttpRequest, action_id: UUID, refusal: Refusal | None = None) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    action = lookout.refresh(viewer.get(action_id))
    view = viewer.view(action)
    details = ActionDetails(view)
    if request.GET.get("seen") == details.marker:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    inbox = Inbox.around(action, request, viewer)
    context = {
        "action": action,
        "view": view,
        "details": details,
        "records": details.records,
        "result": cards.compared({"reply": view.result}, {}, view.currency) if view.result is not None else [],
        "inbox": inbox if inbox.stands_beside(action) else None,
        "sign_in_again": reauthentication.confirm_url(request, action, inbox.address_of(action)),
        "refusal": refusal,
        "comment": request.POST.get("comment", ""),
        "message": request.POST.get("message", ""),
    }
    status = refusal.status if refusal else HTTPStatus.OK
    if wants_part(request):
        context["is_swap"] = request.headers.get("HX-Target") == "pane"
        return render(request, "console/pane.html", context, status=status)
    context |= inbox.context() if context["inbox"] else {}
    return render(request, "console/inbox.html", context, status=status)


@require_safe
@snapshot.pinned()
def surroundings(request: HttpRequest, pk: UUID) -> HttpResponse:
    """What led to it, and the other actions that bear on it."""
    viewer = Viewer(pages.viewer(request))
    view = viewer.view(viewer.get(pk))
    context = {"action": view.action, "view": view, "details": ActionDetails(view)}
    return render(request, "console/surroundings.html", context)


@require_safe
def look(request: HttpRequest, pk: UUID) -> HttpResponse:
    """The records as they are now. It is fetched after the page, so a slow target never holds the page up."""
    viewer = Viewer(pages.viewer(request))
    action = viewer.get(pk)
    if not action.is_open:
        # Having reviewed an action once is no lasting right to read its record.
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    outlook = action.outlook
    found = resolution.look_again(action=action, user=viewer.user)
    view = viewer.view(action)
    context = {
        "action": action,
        "view": view,
        "look": found,
        "read_at": timezone.now(),
        "drift": [view.change(**difference) for difference in found.differences],
        "records": view.cards(found.state or view.state),
    }
    response = render(request, "console/look.html", context)
    return response if action.outlook == outlook else trigger_client_event(response, "live:actions", after="settle")


@dataclass(frozen=True)
class Submission:
    action: Action
    user: User
    digest: str
    comment: str
    outlook: str
    message: str
    """For a customer, who reads nothing else that is typed here."""


def _decide(verdict: Verdict, sent: Submission) -> Action:
    if verdict == Verdict.REJECT and sent.user.pk != sent.action.requester_id and not sent.comment.strip():
        if not sent.action.requester.is_customer:
            raise InvalidInput("Say why you reject it, so that the requester knows what to do.")
        if not sent.message.strip():
            raise InvalidInput("Say why you reject it, in a message to the customer or a note for staff.")
    if verdict == Verdict.APPROVE:
        lookout.require_seen(lookout.refresh(sent.action), sent.outlook)
    return decisions.decide(
        action_id=sent.action.pk,
        user=sent.user,
        verdict=verdict,
        digest=sent.digest,
        comment=sent.comment,
        message=sent.message,
    )


def _say(sent: Submission) -> object:
    is_for_a_customer = sent.action.requester.is_customer
    if is_for_a_customer and not sent.message.strip():
        raise InvalidInput("Write your question in the message to the customer. A note for staff is never sent.")
    return decisions.say(
        action_id=sent.action.pk, user=sent.user, text=sent.message if is_for_a_customer else sent.comment
    )


def _resolve(applied: bool, sent: Submission) -> Action:
    return resolution.resolve(action_id=sent.action.pk, user=sent.user, applied=applied, comment=sent.comment)


_BUTTONS: dict[str, Callable[[Submission], object]] = {
    "approve": partial(_decide, Verdict.APPROVE),
    "reject": partial(_decide, Verdict.REJECT),
    "applied": partial(_resolve, True),
    "not_applied": partial(_resolve, False),
    "say": _say,
    "done": lambda sent: resolution.mark_done(action_id=sent.action.pk, user=sent.user, comment=sent.comment),
    "cancel": lambda sent: decisions.cancel(action_id=sent.action.pk, user=sent.user),
    "again": lambda sent: resolution.propose_again(action_id=sent.action.pk, user=sent.user),
    "undo": lambda sent: undo.undo(action_id=sent.action.pk, user=sent.user, channel=Channel.CONSOLE),
    "ask_undo": lambda sent: undo.ask_for(action_id=sent.action.pk, user=sent.user, reason=sent.comment),
    "claim": lambda sent: claims.claim(action_id=sent.action.pk, user=sent.user),
    "release": lambda sent: claims.release(action_id=sent.action.pk, user=sent.user),
}


@require_http_methods(["GET", "HEAD", "POST"])
def action(request: HttpRequest, pk: UUID) -> HttpResponse:
    if request.method != "POST":
        return draw(request, pk)
    viewer = Viewer(pages.viewer(request))
    typed = (request.POST.get(name, "") for name in ("digest", "comment", "outlook", "message"))
    sent = Submission(viewer.get(pk), viewer.user, *typed)
    button = request.POST.get("do", "")
    inbox = Inbox.around(sent.action, request, viewer)
    if button == "approve" and (url := reauthentication.confirm_url(request, sent.action, request.get_full_path())):
        return HttpResponseClientRedirect(url) if wants_part(request) else redirect(url)
    if button not in _BUTTONS:
        return draw(request, pk, InvalidInput("Choose one of the buttons."))
    moves_on = button in Verdict.values and sent.user.pk != sent.action.requester_id
    following = inbox.to_decide_after(sent.action) if moves_on else None
    try:
        outcome = _BUTTONS[button](sent)
    except Refusal as refusal:
        return draw(request, pk, refusal)
    shown = outcome if isinstance(outcome, Action) else sent.action
    if moves_on:
        decided.tell(request, [shown])
    return redirect(inbox.address_at(following) if moves_on else inbox.address_of(shown))


@require_POST
def wrong_evidence(request: HttpRequest, pk: UUID, passage_id: int) -> HttpResponse:
    evidence.mark_wrong(action_id=pk, user=pages.viewer(request), passage_id=passage_id)
    return HttpResponse("Marked as wrong, for an admin to look into.")
