"""A file that has only moved stays the same document, if that has dates or a waiting version to lose."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from django.db import transaction
from django.db.models import Q, QuerySet

from agentdesk.core import audit
from agentdesk.core.errors import Refusal
from retrieval.ingestion import LONGEST_NAME, Incoming, document_name
from retrieval.models import Document, Source
from retrieval.restrictions import lock_collection


def dated(source: Source) -> QuerySet[Document]:
    has_dates = Q(effective_on__isnull=False) | Q(expires_on__isnull=False)
    return source.documents.filter(has_dates, current__isnull=False)


def following_moves(source: Source, new: Iterable[Incoming], listed: Collection[str]) -> Iterator[Incoming]:
    """The new files of a whole listing. Before each is yielded, the document that it was is given its name."""
    rows = dated(source).values_list("current__content_hash", "name")
    gone = {content_hash: name for content_hash, name in rows if name not in listed}
    for file in new:
        if not gone:
            yield file
            continue
        try:
            content = file.read()
        except Refusal as problem:
            yield Incoming.failing(file.name, problem)
            continue
        if old := gone.pop(hashlib.sha256(content).hexdigest(), None):
            _rename(source, old, document_name(file.name))
        yield replace(file, read=content.__bytes__)


@transaction.atomic
def _rename(source: Source, old: str, new: str) -> None:
    documents = lock_collection(source.collection).documents
    if len(new) <= LONGEST_NAME and not documents.filter(name=new).exists():
        document = documents.get(name=old)
        documents.filter(pk=document.pk).update(name=new)
        audit.record("document.renamed", actor=None, payload={"before": old, "after": new}, refs=[audit.ref(document)])
