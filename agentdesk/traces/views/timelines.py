"""The timeline of a run, of an action, or of one event."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.core.errors import NotFound
from agentdesk.core.models import AuditEvent, User
from agentdesk.planning.models import ModelCall
from agentdesk.traces.runs import steps_of, usage_of
from agentdesk.traces.timeline import timeline_of
from approvals.display.presentation import Viewer


@require_safe
def run(request: HttpRequest, pk: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    if not _may_trace(viewer.user, pk):
        raise NotFound("There is no such run.")
    calls = list(ModelCall.objects.filter(run_id=pk))
    context = {
        "title": "Trace of a run",
        "timeline": timeline_of(viewer, AuditEvent.objects.filter(run_id=pk), calls),
        "steps": steps_of(pk, viewer.user),
        "usage": usage_of(calls),
    }
    return render(request, "traces/run.html", context)


@require_safe
def action(request: HttpRequest, pk: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    view = viewer.view(viewer.get(pk))
    run_id = view.action.run_id
    context = {
        "title": f"Trace: {view.summary}",
        "view": view,
        "run_id": run_id if run_id and _may_trace(viewer.user, run_id) else None,
        "timeline": timeline_of(viewer, AuditEvent.objects.filter(action_id=pk)),
    }
    return render(request, "traces/timeline.html", context)


@require_safe
@pages.auditors_only
def event(request: HttpRequest, pk: int) -> HttpResponse:
    timeline = timeline_of(Viewer(pages.viewer(request)), AuditEvent.objects.filter(pk=pk))
    if not timeline.moments:
        raise NotFound("There is no such event.")
    return render(request, "traces/timeline.html", {"title": f"Event {pk}", "timeline": timeline})


def _may_trace(user: User, run_id: UUID) -> bool:
    events = AuditEvent.objects.filter(run_id=run_id)
    return (events if user.may_audit else events.filter(kind="run.started", actor_id=user.pk)).exists()
