"""While a document's newest version waits for its day, the index holds the version before it too.

Which of the two counts is decided by the date, each time that they are read. So the change-over needs no write, and
this only keeps the index from lacking a version or keeping one that is over.
"""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agentdesk.core import timeouts
from agentdesk.core.work import Queue, wake
from retrieval.index import postings
from retrieval.models import Collection, Document
from retrieval.restrictions import lock_collection


def settle_all() -> None:
    waits = Q(effective_on__gt=timezone.localdate(), previous__isnull=False)
    is_indexed = Q(previous_passage_count__gt=0)
    for document in Document.objects.filter(waits & ~is_indexed | ~waits & is_indexed).select_related("collection"):
        settle(document)


@transaction.atomic
def settle(document: Document) -> None:
    timeouts.allow_long_transaction()
    collection = lock_collection(document.collection)
    document = Document.objects.get(pk=document.pk)
    if document.has_waiting_version == bool(document.previous_passage_count):
        return
    entries = postings.entries_of(document, document.previous_id) if document.has_waiting_version else []
    if entries:
        wake("retrieval.embed", Queue.INGESTION)
    else:
        postings.remove([document.pk], but=[document.current_id])
    sizes = {"previous_passage_count": len(entries), "previous_term_count": postings.add(collection, entries).total()}
    Document.objects.filter(pk=document.pk).update(**sizes)
    Collection.objects.filter(pk=collection.pk).update(changed_at=timezone.now())
