"""An action's page, for everyone who may see the action."""

from http import HTTPStatus
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.core.errors import Refusal
from approvals.console import queues, reauthentication, records
from approvals.console.details import ActionDetails
from approvals.display.presentation import Viewer
from approvals.execution import resolution


def draw(request: HttpRequest, action_id: UUID, refusal: Refusal | None = None) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    action = viewer.get(action_id)
    view = viewer.view(action)
    details = ActionDetails(view)
    if request.GET.get("seen") == details.marker:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    context = {
        "action": action,
        "view": view,
        "details": details,
        "records": details.records,
        "result": records.compared({"reply": view.result}, {}, view.currency) if view.result is not None else [],
        "next": queues.next_after(action, viewer),
        "sign_in_again": reauthentication.confirm_url(request, action, reverse("console:action", args=[action.pk])),
        "refusal": refusal,
        "comment": request.POST.get("comment", ""),
    }
    return render(request, "console/action.html", context, status=refusal.status if refusal else HTTPStatus.OK)


@require_safe
def look(request: HttpRequest, pk: UUID) -> HttpResponse:
    """The records as they are now. It is fetched after the page, so a slow target never holds the page up."""
    viewer = Viewer(pages.viewer(request))
    action = viewer.get(pk)
    view = viewer.view(action)
    if not action.is_open:
        # Having reviewed an action once is no lasting right to read its record.
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    found = resolution.look_again(action=action, user=viewer.user)
    context = {
        "action": action,
        "look": found,
        "read_at": timezone.now(),
        "drift": [view.change(**difference) for difference in found.differences],
        "records": records.compared(found.state or view.state, view.state, view.currency),
    }
    return render(request, "console/look.html", context)
