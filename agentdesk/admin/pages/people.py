from typing import Any

from django.contrib.auth.models import Group

from agentdesk.accounts import throttling
from agentdesk.admin import invitations
from agentdesk.admin.forms.entry import Part
from agentdesk.admin.pages.base import Badge, Page, listed
from agentdesk.core import access
from agentdesk.core.models import Audience, User
from agentdesk.workspace.changes import Entry
from approvals.models import Agent
from connectors.forms import Key
from connectors.models import Tool
from retrieval.models import Collection
from retrieval.rights import readable_collections

_RIGHTS = [
    ("Uses the agents", "use_agent", Agent),
    ("Uses the tools", "use_tool", Tool),
    ("Reviews", "review_tool", Tool),
    ("Audits", "audit_tool", Tool),
    ("Reads", "read_collection", Collection),
]


class Users(Page):
    icon = "user"
    intro = "The people who can sign in. Their groups decide what they may use, review, audit and read."
    headings = ("Full name", "Email", "Groups")
    searched = ("email", "first_name", "last_name")
    panel = "admin/panels/user.html"
    left_out = ("password",)

    def cells(self, row: User, entry: Entry) -> list[str]:
        return [row.get_full_name(), row.email, listed(entry.get("groups"), empty="None")]

    def badges(self, row: User, entry: Entry) -> list[Badge]:
        shown = {
            Badge("Admin", "info"): row.is_superuser,
            Badge("Auditor", "info"): row.is_auditor,
            Badge("Deactivated"): not row.is_active,
            Badge("Has not joined", "warning"): invitations.is_invitable(row),
        }
        return [badge for badge, applies in shown.items() if applies]

    def parts(self, entry: Entry) -> list[Part]:
        return [
            Part("Person", [Key("username"), Key("email"), Key("first_name"), Key("last_name")]),
            Part("Rights", [Key("groups"), Key("admin"), Key("auditor"), Key("active")]),
            Part("Attributes", [Key("attributes", example="region: north\ncustomer_id: C-1042")], is_folded=True),
        ]

    def panel_context(self, row: User) -> dict[str, Any]:
        rights = {words: access.permitted(row, right, model.objects.all()) for words, right, model in _RIGHTS}  # type: ignore[attr-defined]
        rights["Reads"] = readable_collections(row)
        return {
            "rights": rights,
            "is_invitable": invitations.is_invitable(row),
            "is_locked_out": throttling.is_locked_out(row),
            "links": row.admin_links.select_related("admin").order_by("-pk"),
        }


class Groups(Page):
    icon = "users"
    intro = "Rights are granted to groups, and people hold them by being members."
    headings = ("Members",)
    panel = "admin/panels/group.html"

    def cells(self, row: Group, entry: Entry) -> list[str]:
        staff = row.user_set.order_by("username").values_list("username", flat=True)
        return [listed([*map(str, Audience.with_embeds().filter(groups=row)), *staff], most=8)]

    def panel_context(self, row: Group) -> dict[str, Any]:
        others = User.objects.filter(is_active=True).exclude(groups=row).order_by("username")
        rights = {words: access.granted_to_group(row, right, model.objects.all()) for words, right, model in _RIGHTS}  # type: ignore[attr-defined]
        members, audiences = row.user_set.order_by("username"), Audience.with_embeds().filter(groups=row)
        return {"members": members, "audiences": audiences, "others": others, "rights": rights}
