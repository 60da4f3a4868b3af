"""The matrix of groups against tools."""

from functools import partial
from typing import Any

from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import reswap, retarget

from agentdesk.admin import impact
from agentdesk.admin.impact.views import PREVIEW, preview
from agentdesk.admin.views.listing import searched_page
from agentdesk.core.errors import NotFound
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace import grants
from agentdesk.workspace.editing import set_listed
from agentdesk.workspace.sections import all_sections
from connectors.models import Tool

_MOST_COLUMNS = 20
_VERBS = {"used_by": "use", "reviewed_by": "review", "audited_by": "audit"}


@admins_only
def matrix(request: HttpRequest) -> HttpResponse:
    everyone = list(Group.objects.order_by("name"))
    groups = [group for group in everyone if group.name == request.GET.get("group")] or everyone[:_MOST_COLUMNS]
    page = searched_page(request, Tool.objects.select_related("connector"), ["name", "title", "connector__name"])
    context = {"everyone": everyone, "groups": groups, "page": page, "lines": [_line(tool, groups) for tool in page]}
    return render(request, "admin/grants.html", context)


@admins_only
@require_POST
def toggle(request: HttpRequest, tool_id: int, key: str, group_id: int) -> HttpResponse:
    if key not in _VERBS:
        raise NotFound("There is no such right.")
    tool, group = get_object_or_404(Tool, pk=tool_id), get_object_or_404(Group, pk=group_id)
    is_on = "on" in request.POST
    section = all_sections()["tools"]
    change = partial(
        set_listed, section=section, name=tool.name, key=key, item=group.name, is_listed=is_on, actor=viewer(request)
    )
    if PREVIEW in request.POST:
        return preview(request, change, heading=f"If you {'tick' if is_on else 'clear'} this")
    if found := impact.unseen(request, change):
        right = f"the right to {_VERBS[key]} {tool.shown_name}"
        question = f"Give {group.name} {right}?" if is_on else f"Take {right} from {group.name}?"
        response = render(request, "admin/impact/dialog.html", {"impact": found, "question": question})
        return reswap(retarget(response, "body"), "beforeend")
    report = change()
    said = f"Saved: {group.name} may {'now' if is_on else 'no longer'} {_VERBS[key]} {tool.name}."
    return render(request, "admin/grant_saved.html", {"warnings": report.warnings, "said": said})


def _line(tool: Tool, groups: list[Group]) -> dict[str, Any]:
    section = all_sections()["tools"]
    held = {key: grants.holders(section.grants[key], tool) for key in _VERBS}
    return {
        "tool": tool,
        "cells": [(group, [(key, verb, group.name in held[key]) for key, verb in _VERBS.items()]) for group in groups],
        "people": [
            f"{person} may {verb}" for key, verb in _VERBS.items() for person in map(grants.person, held[key]) if person
        ],
        "warnings": list(section.warnings(tool)),
    }
