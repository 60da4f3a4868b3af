from datetime import timedelta

from django.utils import timezone

from agentdesk.core import counting, leases
from agentdesk.core.audit import sealing
from agentdesk.core.models import StoredReply
from agentdesk.core.work import Queue, job


@job("core.seal", Queue.UPKEEP, every=2)
def seal() -> None:
    sealing.seal()


@job("core.prune", Queue.UPKEEP, every=3600)
def prune() -> None:
    leases.prune()
    counting.prune()
    StoredReply.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
