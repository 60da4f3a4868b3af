"""Having documents read again, without anybody asking, once the readers have improved."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby
from pathlib import Path

from django.db.models import Q
from django.utils import timezone

from agentdesk.core import live
from retrieval import uploads
from retrieval.citations import cited_by_open_actions
from retrieval.files import local_file
from retrieval.ingestion import Incoming, ingest
from retrieval.models import Collection, Document, Source
from retrieval.models.documents import DocumentQuerySet
from retrieval.sources.scheduling import request_sync

# A disk may only be unmounted, and a site only down.
_SEEK_AGAIN_AFTER = timedelta(days=1)
_FILES_A_TURN = 20


def take_turn() -> bool:
    """Returns whether more may be left. It goes in turns, so that uploads and syncs get theirs."""
    uploads.resume_postponed()
    if not Document.objects.outdated().exists():  # As nearly always, so the open actions need not be asked about.
        return False
    for source in Source.objects.filter(pk__in=_wanted().values("source")).exclude(due_at=None):
        _wanted().filter(source=source).update(sought_at=timezone.now())
        request_sync(source)
    in_folders = _wanted().filter(source=None).exclude(folder="").select_related("collection")
    turn = list(in_folders.order_by("collection", "-restricted", "pk")[:_FILES_A_TURN])
    for collection, documents in groupby(turn, lambda document: document.collection):
        _read_from_folders(collection, list(documents))
    return len(turn) == _FILES_A_TURN


def _wanted() -> DocumentQuerySet:
    is_due = Q(sought_at=None) | Q(sought_at__lt=timezone.now() - _SEEK_AGAIN_AFTER)
    return Document.objects.outdated().filter(is_due).exclude(problem="", pk__in=cited_by_open_actions())


def _read_from_folders(collection: Collection, documents: Sequence[Document]) -> None:
    try:
        files = filter(None, map(_file_of, documents))
        list(ingest(collection=collection, files=files, actor=None, rereads_only=True))
    finally:  # Or a file that breaks the job would hold up all those behind it.
        _wanted().filter(pk__in=[document.pk for document in documents]).update(sought_at=timezone.now())
        Collection.objects.filter(pk=collection.pk).update(changed_at=timezone.now())
        live.announce("knowledge")


def _file_of(document: Document) -> Incoming | None:
    """Ingestion compares its content with the document's. Where there is no hash, it must not have been touched."""
    path = Path(document.folder, document.name)
    try:
        is_touched = path.stat().st_ctime > document.checked_at.timestamp()
        if not path.resolve().is_relative_to(document.folder) or (document.has_unknown_file and is_touched):
            return None
    except OSError:
        return None
    return local_file(path, document.name)
