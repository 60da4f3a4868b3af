"""Actions that ran alone, and reports that one was wrong."""

from uuid import UUID

from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from agentdesk.core import pages, snapshot
from agentdesk.core.errors import Refusal
from agentdesk.core.paging import Page
from approvals.autonomy import incidents
from approvals.autonomy.forms import IncidentForm
from approvals.autonomy.models import Incident, Sample
from approvals.display.presentation import Viewer
from approvals.models import Effect


@require_safe
@snapshot.pinned()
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


@require_safe
def listing(request: HttpRequest) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    ordered = incidents.visible(viewer).order_by(F("closed_at").desc(nulls_first=True), "-pk")
    page = Page(request, ordered, 25)
    rows = [(incident, viewer.view(incident.action)) for incident in page]
    return render(request, "autonomy/incidents.html", {"tab": "incidents", "page": page, "rows": rows})


def report(request: HttpRequest, pk: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    view = viewer.view(viewer.get(pk))
    form = IncidentForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            incident = incidents.report(action_id=pk, user=viewer.user, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"Reported, and the admins have been told. {incident.consequence}")
            return redirect("console:action", pk)
    earlier = view.action.incidents.select_related("reporter")
    return render(request, "autonomy/report.html", {"view": view, "form": form, "earlier": earlier})


@pages.admins_only
@require_POST
def close(request: HttpRequest, pk: int) -> HttpResponse:
    incidents.close(incident=get_object_or_404(Incident, pk=pk), user=pages.viewer(request))
    return redirect("autonomy:incidents")
