"""Ingestion's background work. Each job finds what is to be done in the database."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from agentdesk.core.locks import lock_id
from agentdesk.core.work import Queue, job, wake, wake_again
from retrieval import rereading, uploads
from retrieval.audit.running import awaiting_audit, run_audit
from retrieval.embedding import EmbedderUnavailable
from retrieval.index import spaces, succession
from retrieval.models import IndexedPassage, Upload
from retrieval.sources import scheduling, syncing

logger = logging.getLogger(__name__)

_TURN_SECONDS = 20


@job("retrieval.sync", Queue.INGESTION)
def sync(source_id: int) -> None:
    if syncing.sync(source_id):
        wake("retrieval.audit", Queue.INGESTION)
        if scheduling.due().filter(pk=source_id).exists():
            wake("retrieval.sync", Queue.INGESTION, source_id)


@job("retrieval.read_upload", Queue.INGESTION)
def read_upload(upload_id: int) -> None:
    uploads.read_upload(upload_id)


@job("retrieval.sweep", Queue.UPKEEP, every=5)
def sweep() -> None:
    wake_again("retrieval.sync", Queue.INGESTION, scheduling.due().values_list("pk", flat=True))
    wake_again(
        "retrieval.read_upload", Queue.INGESTION, uploads.unclaimed().order_by("pk").values_list("pk", flat=True)
    )
    finished = Upload.objects.exclude(status__in=Upload.WITH_CONTENT)
    finished.filter(created_at__lt=timezone.now() - timedelta(days=7)).delete()


@job("retrieval.reread", Queue.INGESTION, every=30)
def reread() -> None:
    with _alone("retrieval.reread") as is_alone:
        has_more = is_alone and rereading.take_turn()
    if has_more:
        wake("retrieval.reread", Queue.INGESTION)


@job("retrieval.settle_versions", Queue.INGESTION, every=60)
def settle_versions() -> None:
    succession.settle_all()


@job("retrieval.audit", Queue.INGESTION, every=60)
def audit() -> None:
    with _alone("retrieval.audit") as is_alone:
        for collection in awaiting_audit() if is_alone else ():
            run_audit(collection=collection)


@job("retrieval.embed", Queue.INGESTION, every=60)
def embed() -> None:
    """Embed what has no vector from the configured embedder, in turns, so that uploads and syncs get theirs."""
    with _alone("retrieval.embed") as is_alone:
        if not is_alone or not IndexedPassage.objects.exists():
            return
        try:
            space, turn_ends, after = spaces.configured_space(), time.monotonic() + _TURN_SECONDS, 0
            while (reached := spaces.fill(space, after=after)) is not None:
                after = reached
                if time.monotonic() > turn_ends:
                    break
            else:
                spaces.activate(space)
                return
        except EmbedderUnavailable as error:
            logger.debug("Passages wait for the embedder: %s", error)
            return
    wake("retrieval.embed", Queue.INGESTION)


@contextmanager
def _alone(name: str) -> Iterator[bool]:
    """A session lock, since the work spans many transactions. It ends with the worker's connection."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [lock_id(name)])
        held = cursor.fetchone()[0]
        try:
            yield held
        finally:
            if held:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [lock_id(name)])
