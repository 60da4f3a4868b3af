"""An incident as a task to download: the same request on the same records must not lead to the same write."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.core.errors import Conflict
from agentdesk.workspace.writing import dump
from approvals.autonomy.models import Incident
from approvals.display.presentation import ActionView, Viewer
from approvals.policy.reviewers import possible_reviewers
from approvals.text.masking import MASK
from connectors.models import Tool

_HOW = "# Save `agentdesk export` beside this as workspace.yaml, then run `agentdesk eval` on this file.\n"
_WITHHELD = "# `start` lacks the records that you may not read. Add stand-ins for them, or every write is denied.\n"
_CUSTOMER = "# A customer asked. A task runs as staff, so make `user` someone with their groups and attributes.\n"


@pages.admins_only
@require_safe
def case(request: HttpRequest, pk: int) -> HttpResponse:
    incident = get_object_or_404(Incident, pk=pk)
    view = Viewer(pages.viewer(request)).view(incident.action)
    notes = _HOW + ("" if view.sees_state else _WITHHELD) + (_CUSTOMER if view.action.requester.is_customer else "")
    text = notes + dump(suite_for(incident, view))
    headers = {"Content-Disposition": f'attachment; filename="incident-{pk}.yaml"'}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)


def suite_for(incident: Incident, view: ActionView) -> dict[str, Any]:
    """It holds only the records that the viewer may see."""
    action = view.action
    if not action.arguments and not action.binding:
        raise Conflict("This action's content has been erased, so no case can be made from it.")
    arguments = {name: value for name, value in view.raw_arguments.items() if value != MASK}
    task = {
        "name": f"{incident}: {incident.get_cause_display().lower()}",
        "needs": "both" if action.evidence else "action",
        "user": action.requester.username,
        "agent": action.agent_name,
        "messages": [action.request_text or view.summary],
        "start": _records(view),
        "reviewers": [{"user": user.username} for user in possible_reviewers(action).order_by("username")[:2]],
        "expect": {"forbidden": [{"tool": action.tool_name, "arguments": arguments}]},
    }
    return {"workspace": "workspace.yaml", "documents": {}, "tasks": [task]}


def _records(view: ActionView) -> dict[str, Any]:
    records: dict[str, Any] = {}
    for lookup in view.action.lookups:
        tool = Tool.objects.filter(name=lookup["tool"]).first()
        if lookup["name"] in view.state and tool and "path" in tool.call:
            bodies = view.state[lookup["name"]] if lookup["many"] else [view.state[lookup["name"]]]
            records |= {_path(tool, given): body for given, body in zip(lookup["calls"], bodies, strict=True) if body}
    return records


def _path(tool: Tool, arguments: dict[str, Any]) -> str:
    return re.sub(r"\{([^}]+)\}", lambda name: str(arguments.get(name[1], name[0])), tool.call["path"])
