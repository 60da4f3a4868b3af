"""Downloading an action as a case. It is a POST, since it goes on the audit record."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from agentdesk.core import pages
from agentdesk.workspace.cases.saving import as_case
from approvals.display.presentation import ActionView, Viewer


def download(view: ActionView) -> HttpResponse:
    disposition = content_disposition_header(True, f"{slugify(view.action.tool_name)}-case.yaml")
    headers = {"Content-Disposition": disposition}
    return HttpResponse(as_case(view), content_type="application/yaml; charset=utf-8", headers=headers)


@require_POST
def of_action(request: HttpRequest, pk: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    return download(viewer.view(viewer.get(pk)))
