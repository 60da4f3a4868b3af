"""One page for each section of the workspace."""

from functools import cache

from agentdesk.admin.pages import agents, embeds, people, playbooks, policy, tools
from agentdesk.admin.pages.base import Elsewhere, Page
from agentdesk.core.errors import NotFound
from agentdesk.workspace.sections import all_sections


class _Collections(Elsewhere):
    icon = "library"
    intro = "Documents that agents answer from, and who may read them."
    view_name = "retrieval:home"
    row_view_name = "retrieval:collection-settings"


class _Connectors(Elsewhere):
    icon = "plug"
    intro = "The systems that tools call, and their credentials."
    view_name = "connectors:list"
    row_view_name = "connectors:detail"


_PAGES: dict[str, type[Page]] = {
    "groups": people.Groups,
    "users": people.Users,
    "collections": _Collections,
    "connectors": _Connectors,
    "record_types": tools.RecordTypes,
    "tools": tools.Tools,
    "models": agents.Models,
    "agents": agents.Agents,
    "embeds": embeds.Embeds,
    "playbooks": playbooks.Playbooks,
    "rules": policy.Rules,
    "limits": policy.Limits,
}


@cache
def all_pages() -> dict[str, Page]:
    return {key: _PAGES.get(key, Page)(section) for key, section in all_sections().items()}


def page_for(key: str) -> Page:
    page = all_pages().get(key)
    if page is None or isinstance(page, Elsewhere):
        raise NotFound("There is no such page.")
    return page
