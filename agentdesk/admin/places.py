"""The places of the admin area, in the groups that its sidebar and its overview show. A new place is one line."""

from dataclasses import dataclass

from django.urls import reverse

from agentdesk.admin.pages import all_pages

_PATHS = ("/admin/", "/connections/connectors/", "/connections/changes/", "/connections/packs/", "/knowledge/")
_CITATIONS = "/knowledge/passages/"


@dataclass(frozen=True)
class Place:
    title: str
    icon: str
    url: str
    about: str
    section: str = ""
    """The part of the workspace that it lists, if it lists one."""


def grouped_places() -> dict[str, list[Place]]:
    return {
        "People": [
            _list("users", "Who can sign in"),
            _list("groups", "Who holds rights together"),
            Place("Grants", "key-round", reverse("admin:grants"), "Which groups use and review each tool"),
            Place("Access review", "user-round-search", reverse("admin:access"), "Who can do what, and why"),
        ],
        "Systems": [
            _list("connectors", "Your systems and their credentials"),
            _list("tools", "What agents can read and do"),
            Place("Packs", "package", reverse("connectors:packs"), "Ready-made tools for common systems"),
        ],
        "Knowledge": [
            _list("collections", "Documents, and who may read them"),
            Place("Gaps", "circle-question-mark", reverse("retrieval:gaps"), "Questions that no document answered"),
        ],
        "Agents": [
            _list("agents", "What people chat with"),
            _list("embeds", "The chat on your own site"),
            _list("playbooks", "The steps of routine jobs"),
            _list("models", "Language models to plan with"),
        ],
        "Policy": [
            _list("rules", "What is confirmed, reviewed or denied"),
            _list("limits", "Totals over a window of time"),
            Place("Try the gate", "flask-conical", reverse("admin:trial"), "What would happen to a call"),
        ],
        "Operations": [
            Place("Slack", "hash", reverse("admin:slack"), "Asking and reviewing in Slack"),
            Place("Stops", "octagon-pause", reverse("admin:stops"), "Halt a tool, an agent or everything"),
            Place("File", "file-code", reverse("admin:file"), "Export or apply the whole workspace"),
        ],
    }


def is_in_area(path: str) -> bool:
    """Someone who follows a citation is reading, and keeps the sidebar that they came with."""
    return path.startswith(_PATHS) and not path.startswith(_CITATIONS)


def _list(section: str, about: str) -> Place:
    page = all_pages()[section]
    return Place(page.title, page.icon, page.url, about, section)
