from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.traces import figures

PERIODS = {"7": 7, "30": 30, "90": 90}


@require_safe
@pages.auditors_only
def dashboard(request: HttpRequest) -> HttpResponse:
    days = PERIODS.get(request.GET.get("days", ""), 30)
    context = {"days": days, "periods": PERIODS.values(), "dashboard": figures.dashboard(days)}
    return render(request, "traces/dashboard.html", context)
