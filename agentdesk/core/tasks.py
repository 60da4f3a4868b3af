from datetime import timedelta

from django.utils import timezone

from agentdesk.core.audit import sealing
from agentdesk.core.models import StoredReply
from agentdesk.core.work import Queue, job


@job("core.seal", Queue.UPKEEP, every=2)
def seal() -> None:
    sealing.seal()


@job("core.forget_replies", Queue.UPKEEP, every=3600)
def forget_replies() -> None:
    StoredReply.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
