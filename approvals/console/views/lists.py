"""The inbox and its sister lists."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from agentdesk.core import pages, snapshot
from approvals.console import queues
from approvals.console.inbox import Inbox
from approvals.display.presentation import Viewer
from approvals.execution import lookout


def wants_part(request: HttpRequest) -> bool:
    """The inbox's script asks for the list or the pane alone."""
    return "HX-Request" in request.headers and "HX-History-Restore-Request" not in request.headers


@require_safe
@snapshot.pinned()
def queue(request: HttpRequest, queue: queues.Queue) -> HttpResponse:
    if request.headers.get("HX-Target") == "pane":
        return render(request, "console/pane.html", {"is_swap": True})
    context = Inbox(request, Viewer(pages.viewer(request)), queue).context()
    is_swap = wants_part(request)
    if queue == queues.INBOX and not is_swap:
        lookout.read_soon(view.action.pk for view, _ in context["rows"])
    return render(request, "console/queue.html" if is_swap else "console/inbox.html", {**context, "is_swap": is_swap})


@require_safe
def neighbour(request: HttpRequest, pk: UUID, backwards: bool) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    inbox = Inbox.around(action := viewer.get(pk), request, viewer)
    return redirect(inbox.address_at(inbox.beside(action, backwards=backwards)))


@require_safe
def count(request: HttpRequest) -> HttpResponse:
    return render(request, "console/count.html")
