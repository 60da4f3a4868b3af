"""The overview, with the steps from an empty workspace to one that people can use, each judged from what is saved."""

from dataclasses import dataclass

from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from agentdesk.admin.pages import all_pages
from agentdesk.admin.pages.base import Elsewhere
from agentdesk.admin.places import grouped_places
from agentdesk.core import access, admin_links
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only
from approvals.models import Agent, Stop
from connectors.models import Connector, Tool
from retrieval.models import Document, Source


@admins_only
def home(request: HttpRequest) -> HttpResponse:
    steps, pages = _checklist(), all_pages().values()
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
        "links": [link for link in admin_links.watched() if not link.is_vouched_for],
        "stops": Stop.objects.all(),
        "sources_behind": Source.behind(),
        "groups": {
            title: [(place, all_pages()[place.section].rows().count() if place.section else "") for place in places]
            for title, places in grouped_places().items()
        },
    }
    return render(request, "admin/home.html", context)


@dataclass(frozen=True)
class Step:
    title: str
    why: str
    url: str
    is_done: bool


def _checklist() -> list[Step]:
    url = {key: page.url for key, page in all_pages().items()}
    return [
        Step(
            "Create groups",
            "One for the people who ask, and one for those who review.",
            url["groups"],
            Group.objects.exists(),
        ),
        Step(
            "Invite people",
            "Nobody reviews their own request, so it takes two.",
            reverse("admin:invite"),
            User.objects.filter(is_active=True).count() > 1,
        ),
        Step(
            "Add documents",
            "Answers cite them, and reviewers see the policy beside each action.",
            url["collections"],
            Document.objects.filter(current__isnull=False).exists(),
        ),
        Step(
            "Connect a system",
            "An HTTP API, an MCP server, a database or a mail server.",
            url["connectors"],
            Connector.objects.exists(),
        ),
        Step(
            "Add tools",
            "Pick an operation, then its record, its checks and its people.",
            reverse("admin:guide"),
            Tool.objects.filter(enabled=True).exists(),
        ),
        Step(
            "Grant the tools",
            "Say which groups use each tool, and which review it.",
            reverse("admin:grants"),
            any(access.holders("use_tool", tool).exists() for tool in Tool.objects.filter(enabled=True)),
        ),
        Step(
            "Open an agent to people",
            "Give it tools, collections and a group. It needs no model to start with.",
            url["agents"],
            any(access.holders("use_agent", agent).exists() for agent in Agent.objects.filter(enabled=True)),
        ),
    ]
