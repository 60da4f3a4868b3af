"""The pages for the audit search and its exports, the dashboard, and timelines."""

from http import HTTPStatus
from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_safe

from agentdesk.core import audit, pages, snapshot
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.paging import PAGE_SIZE
from agentdesk.planning.models import ModelCall
from agentdesk.traces import dashboard, export
from agentdesk.traces.search import Search, SearchForm
from agentdesk.traces.timeline import steps_of, timeline_of, usage_of
from agentdesk.traces.visibility import seen_by
from agentdesk.traces.wording import Told
from approvals.display.presentation import Viewer


@require_GET
@pages.auditors_only
@snapshot.pinned()
def search(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return render(request, "traces/search.html", {"form": form}, status=HTTPStatus.BAD_REQUEST)
    cursor = request.GET.get("before", "")
    before = AuditEvent.objects.filter(pk=cursor).first() if cursor.isdecimal() and len(cursor) < 19 else None
    events = Search(**form.cleaned_data).find(PAGE_SIZE + 1, before=before)
    context = {
        "form": form,
        "rows": [Told(seen) for seen in seen_by(Viewer(pages.viewer(request)), events[:PAGE_SIZE])],
        "older": events[PAGE_SIZE - 1].pk if len(events) > PAGE_SIZE else None,
        "before": before,
    }
    return render(request, "traces/search.html", context)


@require_GET
@pages.auditors_only
def download(request: HttpRequest, suffix: str) -> StreamingHttpResponse:
    if (format := export.FORMATS.get(suffix)) is None:
        raise NotFound("An export is .csv or .jsonl.")
    form, user = SearchForm(request.GET), pages.viewer(request)
    if not form.is_valid():
        raise InvalidInput(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    filters = {name: value for name, value in form.cleaned_data.items() if value}
    audit.record("audit.exported", actor=user, payload={"format": suffix, "filters": filters})
    chunks = export.chunks(Search(**filters), user, format)
    return export.download(chunks, format, filename=f"audit-{timezone.localdate()}.{suffix}")


PERIODS = {"7": 7, "30": 30, "90": 90}


@require_safe
@pages.auditors_only
@snapshot.pinned()
def figures(request: HttpRequest) -> HttpResponse:
    days = PERIODS.get(request.GET.get("days", ""), 30)
    context = {"days": days, "periods": PERIODS.values(), "dashboard": dashboard.figures(days)}
    return render(request, "traces/dashboard.html", context)


@require_safe
@snapshot.pinned()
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
@snapshot.pinned()
def action(request: HttpRequest, pk: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    view = viewer.view(viewer.get(pk))
    run_id = view.action.run_id
    context = {
        "title": view.summary,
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
