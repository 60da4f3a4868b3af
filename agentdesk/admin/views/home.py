from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentdesk.admin import checklist
from agentdesk.admin.pages import all_pages
from agentdesk.admin.pages.base import Elsewhere
from agentdesk.core.pages import admins_only
from approvals.models import Stop


@admins_only
def home(request: HttpRequest) -> HttpResponse:
    steps, pages = checklist.steps(), all_pages().values()
    warnings = [
        {"text": warning, "url": page.url_of(row), "name": page.section.name_of(row)}
        for page in pages
        if not isinstance(page, Elsewhere)
        for row in page.rows()
        for warning in page.section.warnings(row)
    ]
    context = {
        "steps": steps,
        "done": sum(step.is_done for step in steps),
        "warnings": warnings,
        "stops": Stop.objects.all(),
        "tiles": [(page, page.rows().count()) for page in pages],
    }
    return render(request, "admin/home.html", context)
