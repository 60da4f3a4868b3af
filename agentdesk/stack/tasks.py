from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agentdesk.core.work import Queue, job
from agentdesk.stack.privacy import retention


@job("stack.retention", Queue.UPKEEP, every=3600)
def apply_retention() -> None:
    if settings.RETENTION_DAYS:
        retention.forget_before(timezone.now() - timedelta(days=settings.RETENTION_DAYS))
