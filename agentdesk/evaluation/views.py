from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.evaluation.cases import suite_for
from agentdesk.workspace.writing import dump
from approvals.autonomy.models import Incident
from approvals.display.presentation import Viewer

_HOW = "# Save `agentdesk export` beside this as workspace.yaml, then run `agentdesk eval` on this file.\n"
_WITHHELD = "# `start` lacks the records that you may not read. Add stand-ins for them, or every write is denied.\n"


@pages.admins_only
@require_safe
def case(request: HttpRequest, pk: int) -> HttpResponse:
    incident = get_object_or_404(Incident, pk=pk)
    view = Viewer(pages.viewer(request)).view(incident.action)
    text = _HOW + ("" if view.sees_state else _WITHHELD) + dump(suite_for(incident, view))
    headers = {"Content-Disposition": f'attachment; filename="incident-{pk}.yaml"'}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)
