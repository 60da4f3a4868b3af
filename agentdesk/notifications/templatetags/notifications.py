from django import template

from agentdesk.core.models import User
from agentdesk.notifications.models import Notification

register = template.Library()


@register.simple_tag
def unread_by(user: User) -> int:
    """It stops counting at 100."""
    return Notification.objects.filter(user_id=user.pk, read_at=None)[:100].count()
