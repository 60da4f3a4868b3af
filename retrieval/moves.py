"""A deleted document whose file lives on, unchanged, under another name. What cited it follows that one's readers."""

from collections.abc import Collection as Some

from django.db.models import OuterRef, Q, Subquery

from retrieval.models import Document, DocumentVersion
from retrieval.restrictions import Readers


def record_moves(collection_id: int, content_hashes: Some[str]) -> None:
    """Call it under the collection's lock, once documents with this content were stored or deleted."""
    documents = Document.objects.filter(collection=collection_id)
    newest = DocumentVersion.objects.filter(document=OuterRef("pk")).order_by("-number").values("content_hash")[:1]
    hashed = documents.annotate(content_hash=Subquery(newest))
    deleted = hashed.filter(deleted_at__isnull=False, moved_to=None, content_hash__in=content_hashes)
    if not (gone := dict(deleted.values_list("pk", "content_hash"))):
        return
    present = documents.filter(current__content_hash__in=gone.values()).select_related("current")
    twins: dict[str, list[Document]] = {}
    for twin in present.order_by("restricted", "-current"):
        if twin.current:
            twins.setdefault(twin.current.content_hash, []).append(twin)
    for old in documents.filter(pk__in=gone):
        if new := next((twin for twin in twins.get(gone[old.pk], ()) if _opens_nothing(old, twin)), None):
            documents.filter(Q(pk=old.pk) | Q(moved_to=old)).update(moved_to=new)


def _opens_nothing(old: Document, new: Document) -> bool:
    """A twin with more readers must not give them the old document's earlier versions."""
    if not (old.restricted and new.restricted):
        return not old.restricted
    readers = Readers.of(new)
    return readers & Readers.of(old) == readers
