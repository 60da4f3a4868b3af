"""Actions that ran alone."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from agentdesk.core import pages
from agentdesk.core.paging import Page
from approvals.autonomy import incidents
from approvals.autonomy.models import Sample
from approvals.display.presentation import Viewer
from approvals.models import Effect


@require_safe
def feed(request: HttpRequest) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    actions = viewer.actions().filter(effect=Effect.ALLOW, status__in=incidents.REPORTABLE).exclude(risk="read")
    waiting = Sample.objects.filter(reviewed_at=None)
    only_samples = "sampled" in request.GET
    if only_samples:
        actions = actions.filter(sample__in=waiting)
    page = Page(request, actions.order_by("-created_at"), 25)
    sampled = set(waiting.filter(action__in=[action.pk for action in page]).values_list("pk", flat=True))
    rows = [(viewer.view(action), action.pk in sampled and viewer.resolves(action)) for action in page]
    return render(
        request, "autonomy/feed.html", {"tab": "feed", "page": page, "rows": rows, "only_samples": only_samples}
    )


@require_POST
def pass_sample(request: HttpRequest, pk: UUID) -> HttpResponse:
    incidents.pass_sample(action_id=pk, user=pages.viewer(request))
    return redirect("autonomy:feed")
