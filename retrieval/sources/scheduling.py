"""When a source is synced, and by whom."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import leases, live
from agentdesk.core.work import Queue, wake
from retrieval.models import Source


def request_sync(source: Source) -> None:
    """During a sync this asks for one more, since the change may have come too late for the one under way."""
    Source.objects.filter(pk=source.pk).update(due_at=timezone.now())
    wake("retrieval.sync", Queue.INGESTION, source.pk)
    live.announce("knowledge")


def due() -> QuerySet[Source]:
    """Also those whose worker died: a sync that ends gives its lease back."""
    wanted = Q(due_at__lte=timezone.now()) | Q(pk__in=leases.lapsed(Source))
    return Source.objects.filter(wanted, ~leases.held(Source)).exclude(due_at=None)
