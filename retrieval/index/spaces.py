"""Keeping every passage embedded, and moving to another embedder while search goes on."""

from dataclasses import asdict

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentdesk.core import audit, timeouts
from agentdesk.core.locks import lock
from retrieval import embedding
from retrieval.index import vectors
from retrieval.index.postings import Entry
from retrieval.index.splitting import with_context
from retrieval.models import Collection, Embedding, IndexedPassage, Space

EXACT_UP_TO = 5000
"""Up to this many passages, comparing with every one is as fast as HNSW, and misses nothing."""

_BATCH = 128
_MOST_INDEXABLE_DIMENSIONS = 4000


def active_space() -> Space | None:
    return Space.objects.filter(active=True).first()


def configured_space() -> Space:
    """The space of the embedder that the settings name. The first one ever is active at once."""
    config = embedding.configured()
    if space := Space.objects.filter(embedder=asdict(config)).first():
        return space
    dimensions = len(embedding.embed_query(config, "dimensions"))
    with transaction.atomic():
        lock(["retrieval.spaces"])
        defaults = {"dimensions": dimensions, "active": active_space() is None}
        return Space.objects.get_or_create(embedder=asdict(config), defaults=defaults)[0]


def unembedded(space: Space) -> QuerySet[IndexedPassage]:
    return IndexedPassage.objects.exclude(embeddings__space=space)


def progress() -> tuple[int, int]:
    """How many passages have a vector from the configured embedder, and how many there are."""
    made = Embedding.objects.filter(space__embedder=asdict(embedding.configured()))
    return made.count(), IndexedPassage.objects.count()


def fill(space: Space, *, after: int = 0) -> int | None:
    """Embed the next passages that lack a vector. Return where to go on, or None when there were none."""
    columns = ("pk", "document_id", "passage__version__title", "passage__heading", "passage__text")
    rows = unembedded(space).filter(pk__gt=after).order_by("pk").values_list(*columns)[:_BATCH]
    entries = [Entry(pk, document, with_context(title, heading, text)) for pk, document, title, heading, text in rows]
    if not entries:
        return None
    texts = [entry.text for entry in entries]
    vectors.add(space, entries, vectors.complete(space, texts, vectors.known(space, texts)))
    return entries[-1].passage_id


def activate(space: Space) -> None:
    """Search a filled space from now on, and drop the others."""
    build_graph(space)
    with transaction.atomic():
        lock(["retrieval.spaces"])
        if Space.objects.filter(active=True).exclude(pk=space.pk).update(active=False):
            Space.objects.filter(pk=space.pk).update(active=True)
            Collection.objects.update(changed_at=timezone.now())
            audit.record("embedder.changed", actor=None, payload={"model": str(space)})
    for old in Space.objects.filter(active=False):
        _alter_index(f"DROP INDEX {{concurrently}} IF EXISTS {_graph_name(old)}")
        old.delete()


def build_graph(space: Space) -> None:
    """Give a space its HNSW index once it is large enough to need one."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)", [_graph_name(space)])
        if cursor.fetchone() == (True,) or space.dimensions > _MOST_INDEXABLE_DIMENSIONS:
            return
        if space.embeddings.count() <= EXACT_UP_TO:
            return
        _alter_index(f"DROP INDEX {{concurrently}} IF EXISTS {_graph_name(space)}")  # A build that was cut short.
        # Parallel builds can overflow before pgvector 0.8.2.
        cursor.execute("SET maintenance_work_mem = '256MB'; SET max_parallel_maintenance_workers = 0")
        _alter_index(
            f"CREATE INDEX {{concurrently}} {_graph_name(space)} ON retrieval_embedding "
            f"USING hnsw ((vector::halfvec({space.dimensions})) halfvec_ip_ops) WHERE space_id = {space.pk}"
        )
        cursor.execute(
            "RESET maintenance_work_mem; RESET max_parallel_maintenance_workers; ANALYZE retrieval_embedding"
        )


def _graph_name(space: Space) -> str:
    return f"retrieval_hnsw_{space.pk}"


def _alter_index(statement: str) -> None:
    with timeouts.lifted(), connection.cursor() as cursor:
        if connection.in_atomic_block:
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")
        cursor.execute(statement.format(concurrently="" if connection.in_atomic_block else "CONCURRENTLY"))
