"""What was not read, and who may be told. A warning can quote its file, so it is only for the document's readers."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.utils import timezone

from agentdesk.core.models import User
from retrieval import rights
from retrieval.cautions import PARTLY_READ
from retrieval.ingestion import document_name
from retrieval.models import Collection, Document, Source, Upload
from retrieval.restrictions import lock_collection

WITHHELD = f"{PARTLY_READ} Those who may read it can see which."
_MOST_NAMES = 100


@transaction.atomic
def note_skipped(
    collection: Collection, names: Sequence[str], *, source: Source | None = None, folder: str = ""
) -> None:
    """Replace what an earlier listing of this source or folder skipped."""
    skipped = lock_collection(collection).skipped
    removed, _ = skipped.filter(source=source, folder=folder).delete()
    if names:
        first = [document_name(name) for name in sorted(names)[:_MOST_NAMES]]
        skipped.create(source=source, folder=folder, count=len(names), names=first)
    if names or removed:
        Collection.objects.filter(pk=collection.pk).update(changed_at=timezone.now())


def warnings_of(documents: Iterable[int], viewer: User | None) -> dict[int, list[str]]:
    """By id, of those that were read in part. With no viewer it is for the operator, who has the database."""
    rows = Document.objects.filter(pk__in=list(documents)).read_in_part()
    found = dict(rows.values_list("pk", "current__warnings"))
    if viewer is None or not found:
        return found
    readable = set(rights.readable_documents(viewer).filter(pk__in=found).values_list("pk", flat=True))
    return {pk: warnings if pk in readable else [WITHHELD] for pk, warnings in found.items()}


def warnings_of_upload(upload: Upload, viewer: User) -> list[str]:
    """Whoever sent the file has it."""
    if upload.warnings and upload.user_id != viewer.pk:
        readable = rights.readable_documents(viewer).filter(collection=upload.collection_id, name=upload.name)
        if not readable.exists():
            return [WITHHELD]
    return list(upload.warnings)
