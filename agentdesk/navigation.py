"""Which places a person has. Leaving one out spares them an empty page: each page still checks its own rights."""

from django import template
from django.utils.functional import cached_property

from agentdesk.admin.connectors.views.accounts import has_own_accounts
from agentdesk.chat import conversations, handover
from agentdesk.chat.models import Playbook
from agentdesk.core import access
from agentdesk.core.models import User
from approvals.console import queues
from approvals.display.presentation import Viewer
from approvals.models import Agent
from approvals.policy import rights
from approvals.policy.reviewers import Standing
from retrieval.rights import readable_collection_ids

register = template.Library()


class Places:
    def __init__(self, user: User) -> None:
        self.user = user

    @cached_property
    def agent_ids(self) -> list[int]:
        granted = access.held_ids(self.user.pk, "use_agent", Agent)
        return [pk for pk in granted if rights.may_use_agent(self.user, pk)]

    def history(self) -> bool:
        """What they asked for stays theirs after they have lost the agent."""
        return bool(self.agent_ids) or conversations.owned(self.user).exists() or self.user.actions.exists()

    def playbooks(self) -> bool:
        enabled = Playbook.objects.filter(enabled=True)
        return (enabled if self.user.is_admin else enabled.filter(agent__in=self.agent_ids)).exists()

    @cached_property
    def reviews(self) -> bool:
        if Standing.of(self.user.pk).is_reviewer:
            return True
        # An escalation, or a rule that has changed since, can bring an action to someone else.
        counts = queues.counts(Viewer(self.user))
        return bool(counts[queues.INBOX.name] or counts[queues.UNKNOWN.name])

    @cached_property
    def handed_over(self) -> int | None:
        """None for someone who takes no conversations over."""
        return handover.queue(self.user).count() if handover.is_staff(self.user) else None

    def audits(self) -> bool:
        return Viewer(self.user).only_audits

    def autonomy(self) -> bool:
        return self.user.may_audit or bool(Standing.of(self.user.pk).tool_ids)

    def knowledge(self) -> bool:
        return self.user.is_admin or bool(readable_collection_ids(self.user))

    def connections(self) -> bool:
        return has_own_accounts(self.user)


@register.simple_tag
def places_of(user: User) -> Places:
    return Places(user)
