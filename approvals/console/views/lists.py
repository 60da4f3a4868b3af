"""The inbox and its sister lists."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.core.paging import Page
from approvals.console import absences, claims, queues
from approvals.console.forms import FilterForm
from approvals.display.presentation import Viewer


@require_safe
def queue(request: HttpRequest, queue: queues.Queue) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    filters = FilterForm(request.GET, queue=queue, viewer=viewer)
    filters.is_valid()  # A filter that makes no sense is shown as such, and left out.
    actions = queues.narrowed(queues.rows(queue, viewer), viewer, filters.cleaned_data)
    page = Page(request, queues.slimmed(actions))
    counts = queues.counts(viewer)
    away = absences.current().select_related("user")
    context = {
        "queue": queue,
        "is_live_queue": queue != queues.HISTORY,
        "queue_counts": counts,
        "count": counts.get(queue.name),
        "tabs": [(each, f"console:{each.name}", counts.get(each.name)) for each in queues.QUEUES],
        "filters": filters,
        "is_filtered": any(filters.cleaned_data.values()),
        "page": page,
        "rows": [(viewer.view(action), claims.holder(action)) for action in page],
        "away": away.filter(user=viewer.user).first(),
        "covering": away.filter(cover=viewer.user),
    }
    return render(request, "console/queue.html", context)


@require_safe
def count(request: HttpRequest) -> HttpResponse:
    return render(request, "console/count.html")
