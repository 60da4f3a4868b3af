"""Recording the attempts to read a file that make no new version, so that the next run need not repeat them."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agentdesk.core import audit
from retrieval.arrivals import Arrival
from retrieval.index.versions import NewVersion, Origin
from retrieval.models import Collection, Document, DocumentVersion
from retrieval.parsing import editions
from retrieval.parsing.blocks import NO_TEXT
from retrieval.restrictions import lock_collection

# A reader can fail for want of time or memory on a busy machine.
_RETRY_AFTER = timedelta(days=1)


def may_retry(origin: Origin, document: Document) -> bool:
    """Whether to try a failure again. A person who hands in the same file means that, and a sync does not."""
    return origin.source is None or (document.retry_at is not None and document.retry_at <= timezone.now())


def note_present(origin: Origin, document: Document, marker: str) -> None:
    """The current version's file was handed in or listed again."""
    if not origin.rereads_only:
        cleared = {"problem": "", "failed_hash": "", "retry_at": document.retry_at if document.reread_problem else None}
        found = {"checked_at": timezone.now(), "marker": marker, "source": origin.source}
        Document.objects.filter(pk=document.pk).update(**cleared, **found)


@transaction.atomic
def note_failure(origin: Origin, name: str, problem: str, *, content_hash: str = "", marker: str = "") -> None:
    """An earlier version stays in search, but is no longer known to be current.

    A file that could not even be fetched has no hash and no marker, so the next sync fetches it again.
    """
    first = {"source": origin.source, "checked_at": timezone.now()}
    document, is_new = lock_collection(origin.collection).documents.get_or_create(name=name, defaults=first)
    if origin.rereads_only and not document.problem:  # It was replaced or deleted meanwhile.
        return
    if is_new or document.deleted_at:  # Its name alone may say what is restricted.
        origin.arrivals.admit([Arrival(document)])
    _update(
        document,
        problem=problem,
        marker=marker,
        failed_hash=content_hash,
        failed_edition=editions.EDITION,
        retry_at=None if problem.startswith(NO_TEXT) else timezone.now() + _RETRY_AFTER,
        source=document.source if document.current_id else origin.source,
        deleted_at=None,
        moved_to=None,
    )


@transaction.atomic
def note_failed_rereading(document: Document, problem: str, *, ran_out_of_time: bool = False) -> None:
    """The file is the same, so its earlier reading is as current as it was."""
    lock_collection(document.collection)
    _update(
        document,
        reread_problem=problem,
        edition=editions.EDITION,
        time_limit=settings.PARSE_SECONDS if ran_out_of_time or document.time_limit else None,
        retry_at=timezone.now() + _RETRY_AFTER,
        sought_at=None,
    )


@transaction.atomic
def note_same_reading(origin: Origin, document: Document, version: DocumentVersion, new: NewVersion) -> None:
    """The passages stay, but the readers may know better what they left out."""
    lock_collection(origin.collection)
    DocumentVersion.objects.filter(pk=version.pk).update(warnings=list(new.warnings))
    _update(document, **new.reading)
    payload = {"version": version.number, "edition": editions.EDITION, "warnings": len(new.warnings)}
    refs = [audit.ref(origin.collection), audit.ref(document), audit.ref(version)]
    audit.record("document.reread", actor=origin.actor, payload=payload, refs=refs)


def _update(document: Document, **fields: Any) -> None:
    """Unless it has gained another version while its file was being read."""
    Document.objects.filter(pk=document.pk, current=document.current_id).update(**fields)
    Collection.objects.filter(pk=document.collection_id).update(changed_at=timezone.now())
