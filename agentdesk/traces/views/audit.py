"""The audit search and its exports."""

from collections.abc import AsyncIterator, Iterator
from http import HTTPStatus

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_GET

from agentdesk.core import audit, pages
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.models import AuditEvent
from agentdesk.core.paging import PAGE_SIZE
from agentdesk.traces import export
from agentdesk.traces.forms import SearchForm
from agentdesk.traces.search import Search
from agentdesk.traces.visibility import seen_by
from agentdesk.traces.wording import Told
from approvals.display.presentation import Viewer


@require_GET
@pages.auditors_only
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
    chunks = _one_at_a_time(export.chunks(Search(**filters), user, format))
    headers = {"Content-Disposition": f'attachment; filename="audit-{timezone.localdate()}.{suffix}"'}
    return StreamingHttpResponse(chunks, content_type=format.content_type, headers=headers)


async def _one_at_a_time(chunks: Iterator[str]) -> AsyncIterator[str]:
    """Under ASGI, Django would gather a plain iterator in memory before sending any of it."""
    while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
        yield chunk
