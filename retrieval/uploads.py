"""Files from the browser and the API, which a worker reads so that no request has to wait."""

from collections.abc import Iterable
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from agentdesk.core import leases, live
from agentdesk.core.models import User
from agentdesk.core.work import Queue, wake
from retrieval import progress
from retrieval.citations import cited_by_open_actions
from retrieval.ingestion import LONGEST_NAME, Incoming, document_name, ingest
from retrieval.models import Collection, Document, Upload
from retrieval.outcomes import POSTPONED
from retrieval.parsing import Unreadable, check_size
from retrieval.restrictions import Readers, restrict_ahead

OPEN = (Upload.Status.WAITING, Upload.Status.READING)

_MOST_ATTEMPTS = 3
_LEASE_SECONDS = 300


@transaction.atomic
def queue_uploads(
    *,
    collection: Collection,
    files: Iterable["UploadedFile[Any]"],
    actor: User,
    folder: str = "",
    readers: Readers | None = None,
) -> list[Upload]:
    """With `readers`, the documents are restricted to them. Without, a known document keeps the readers it has."""
    uploads = []
    for file in files:
        name = document_name(document_name(f"{folder.strip('/ ')}/{file.name}".lstrip("/"))[-LONGEST_NAME:])
        upload = Upload(collection=collection, name=name, user=actor)
        try:
            check_size(file.size or 0)
            upload.content = file.read()
        except Unreadable as problem:
            upload.status, upload.problem = Upload.Status.FAILED, str(problem)
        upload.save()
        upload.content = b""
        wake("retrieval.read_upload", Queue.INGESTION, upload.pk)
        uploads.append(upload)
    if readers is not None:
        names = [upload.name for upload in uploads if upload.status == Upload.Status.WAITING]
        restrict_ahead(collection=collection, names=names, readers=readers, actor=actor)
    return uploads


def unclaimed() -> QuerySet[Upload]:
    return Upload.objects.filter(~leases.held(Upload), status__in=OPEN)


def postpone(collection: Collection, name: str, content: bytes) -> None:
    """Keep a file that is to be read again when no open action cites its document."""
    state = {"status": Upload.Status.POSTPONED, "problem": POSTPONED}
    collection.uploads.filter(name=name, user=None, **state).delete()
    collection.uploads.create(name=name, content=content, **state)


def resume_postponed() -> None:
    if not (postponed := Upload.objects.filter(status=Upload.Status.POSTPONED)).exists():
        return
    cited = Document.objects.filter(
        pk__in=cited_by_open_actions(), collection=OuterRef("collection"), name=OuterRef("name")
    )
    free = postponed.filter(~Exists(cited))
    free.update(status=Upload.Status.WAITING, was_postponed=True, attempts=0, problem="")  # The sweep finds them.


def read_upload(upload_id: int) -> None:
    # A slow file must not be stored after, and so in the place of, a later one of its name.
    earlier = Upload.objects.filter(
        leases.held(Upload), status__in=OPEN, collection=OuterRef("collection"), name=OuterRef("name"), pk__lt=upload_id
    )
    waiting = Upload.objects.filter(~Exists(earlier), pk=upload_id, status__in=OPEN)
    if ticket := leases.take(waiting, _LEASE_SECONDS, status=Upload.Status.READING, attempts=F("attempts") + 1):
        with ticket.renewing():
            _read(upload_id)
        ticket.drop()


def _read(upload_id: int) -> None:
    live.announce("knowledge")
    upload = Upload.objects.select_related("collection", "user").get(pk=upload_id)
    status, problem = str(Upload.Status.FAILED), f"Reading it stopped a worker {_MOST_ATTEMPTS} times."
    row, warnings = Upload.objects.filter(pk=upload_id), list[str]()
    newer = upload.collection.uploads.filter(name=upload.name, pk__gt=upload.pk)
    if newer.exclude(status__in=[Upload.Status.FAILED, Upload.Status.EMPTY]).exists():
        status, problem = Upload.Status.UNCHANGED, "A later upload of the same name takes its place."
    elif upload.attempts <= _MOST_ATTEMPTS:
        file = Incoming(upload.name, lambda: bytes(upload.content))
        [outcome] = ingest(
            collection=upload.collection,
            files=[file],
            actor=upload.user,
            rereads_only=upload.was_postponed,
            progress=progress.stored_in(row),
        )
        status, problem, warnings = outcome.result, outcome.remarks, list(outcome.warnings)
    content = F("content") if status == Upload.Status.POSTPONED else b""
    row.update(status=status, problem=problem, warnings=warnings, progress="", content=content)
    live.announce("knowledge")
