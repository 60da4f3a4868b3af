"""Who may read what, and which documents hold today. Every reader of passages goes through these filters."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import access
from agentdesk.core.models import User
from retrieval.models import Collection, Document

READ_COLLECTION = "read_collection"
READ_DOCUMENT = "read_document"


def readable_collections(reader: User) -> QuerySet[Collection]:
    return access.permitted(reader, READ_COLLECTION, Collection.objects.all())


def readable_documents(reader: User) -> QuerySet[Document]:
    """Deleted ones too, since their passages may have been cited."""
    return Document.objects.filter(open_to(reader), collection__in=readable_collections(reader))


def open_to(reader: User) -> Q:
    """Within a collection that the reader may read, the documents that they may."""
    return Q(restricted=False) | Q(pk__in=access.permitted(reader, READ_DOCUMENT, Document.objects.all()).values("pk"))


def in_force() -> Q:
    today = timezone.localdate()
    started = Q(effective_on=None) | Q(effective_on__lte=today)
    return Q(current__isnull=False) & started & (Q(expires_on=None) | Q(expires_on__gt=today))


def too_old(collections: Iterable[Collection]) -> Q:
    """Documents that were last checked longer ago than their collection allows."""
    old = Q(pk=0)
    for collection in collections:
        if age := collection.greatest_age:
            old |= Q(collection=collection, checked_at__lt=timezone.now() - age)
    return old
