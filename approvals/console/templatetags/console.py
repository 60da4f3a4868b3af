from django import template

from approvals.console import queues
from approvals.display.presentation import Viewer

register = template.Library()


@register.simple_tag(takes_context=True)
def count_waiting(context: template.Context) -> int:
    """Everything that needs this person: reviews, unknown outcomes and drafts. A list has counted them already."""
    user = context["user"]
    return sum((context.get("queue_counts") or queues.counts(Viewer(user))).values()) if user.is_authenticated else 0


@register.filter
def capped(count: int) -> str:
    return f"{queues.MOST_COUNTED}+" if count > queues.MOST_COUNTED else str(count)
