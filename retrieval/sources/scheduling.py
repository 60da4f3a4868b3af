"""When a source is synced, and by whom."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import live
from agentdesk.core.work import Queue, wake
from retrieval.models import Source

LEASE = timedelta(minutes=5)


def request_sync(source: Source) -> None:
    """During a sync this asks for one more, since the change may have come too late for the one under way."""
    Source.objects.filter(pk=source.pk).update(due_at=timezone.now())
    wake("retrieval.sync", Queue.INGESTION, source.pk)
    live.announce("knowledge")


def unclaimed() -> QuerySet[Source]:
    return Source.objects.filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now()))


def due() -> QuerySet[Source]:
    """Also those whose worker died: a sync that ends gives its lease back."""
    return unclaimed().filter(Q(due_at__lte=timezone.now()) | Q(leased_until__isnull=False)).exclude(due_at=None)
