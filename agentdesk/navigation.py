"""Which places a person has. Leaving one out spares them an empty page: each page still checks its own rights."""

from dataclasses import dataclass

from django import template

from agentdesk.admin.connectors.views.accounts import has_own_accounts
from agentdesk.chat import conversations, handover
from agentdesk.chat.models import Playbook
from agentdesk.core import access, admin_links, snapshot
from agentdesk.core.models import User
from approvals.console import queues
from approvals.display.presentation import Viewer
from approvals.models import Agent
from approvals.policy import rights
from retrieval.rights import readable_collection_ids

register = template.Library()
register.simple_tag(admin_links.into, name="admin_links_into")


@dataclass(frozen=True)
class Places:
    chat: bool
    history: bool
    playbooks: bool
    reviews: bool
    handed_over: int | None
    """None for someone who takes no conversations over."""
    audits: bool
    autonomy: bool
    knowledge: bool
    connections: bool


@register.simple_tag
def places_of(user: User) -> Places:
    with snapshot.pinned():
        viewer = Viewer(user)
        agents = [pk for pk in access.held_ids(user.pk, "use_agent", Agent) if rights.may_use_agent(user, pk)]
        playbooks = Playbook.objects.filter(enabled=True)
        return Places(
            chat=bool(agents),
            # What they asked for stays theirs after they have lost the agent.
            history=bool(agents) or conversations.owned(user).exists() or user.actions.exists(),
            playbooks=(playbooks if user.is_admin else playbooks.filter(agent__in=agents)).exists(),
            reviews=user.is_admin or viewer.standing.is_reviewer or _has_something_to_decide(viewer),
            handed_over=handover.queue(user).count() if handover.is_staff(user) else None,
            audits=viewer.only_audits,
            autonomy=user.may_audit or bool(viewer.standing.tool_ids),
            knowledge=user.is_admin or bool(readable_collection_ids(user)),
            connections=has_own_accounts(user),
        )


def _has_something_to_decide(viewer: Viewer) -> bool:
    """An escalation, or a rule that has changed since, can bring an action to someone who reviews nothing else."""
    counts = queues.counts(viewer)
    return bool(counts[queues.INBOX.name] or counts[queues.UNKNOWN.name])
