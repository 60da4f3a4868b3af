from django import template

from agentdesk.core.models import User
from approvals.console import queues
from approvals.visibility import Viewer

register = template.Library()


@register.simple_tag
def waiting_for(user: User) -> int:
    """Everything that needs this person: reviews, unknown outcomes and drafts."""
    return sum(queues.counts(Viewer(user)).values()) if user.is_authenticated else 0
