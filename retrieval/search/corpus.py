"""The passages that one search may see, as a filter that goes inside each of its queries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.utils import timezone

from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.core.prepared import among, prepared
from retrieval import rights
from retrieval.models import Collection, Document, Passage

# One pass over the documents gives the sizes that BM25 needs, and whichever list of ids is shorter.
_SURVEY = """
    SELECT
        coalesce(sum(passage_count) FILTER (WHERE usable), 0),
        coalesce(sum(term_count) FILTER (WHERE usable), 0),
        count(*) FILTER (WHERE readable AND old),
        count(*) FILTER (WHERE usable) * 2 < count(*),
        CASE WHEN count(*) FILTER (WHERE usable) * 2 < count(*)
            THEN array_agg(id) FILTER (WHERE usable) ELSE array_agg(id) FILTER (WHERE NOT usable) END::text,
        array_agg(idle_version) FILTER (WHERE usable AND has_two)
    FROM (
        SELECT *, readable AND NOT old AS usable
        FROM ({documents} OFFSET 0) given (id, passage_count, term_count, readable, old, has_two, idle_version)
    ) documents
"""


@dataclass(frozen=True)
class Corpus:
    collections: Sequence[Collection]
    reader: User | None
    where: str = "false"
    parameters: dict[str, Any] = field(default_factory=dict)
    # Counted over permitted documents only, so that not even a score depends on what the reader may not see.
    passages: int = 0
    terms: int = 0
    too_old: int = 0

    def current_versions(self, document_ids: set[int]) -> set[int]:
        """Ask again for a few documents, since one may have been restricted or replaced during the search."""
        today = timezone.localdate()
        rows = _in_force(list(document_ids), [each.pk for each in self.collections], today).all()
        versions = {pk: previous if day and day > today else current for pk, _, day, previous, current in rows}
        if self.reader is not None and (restricted := {pk for pk, is_restricted, *_ in rows if is_restricted}):
            granted = access.permitted(self.reader, rights.READ_DOCUMENT, Document.objects.filter(pk__in=restricted))
            for pk in restricted.difference(granted.values_list("pk", flat=True)):
                del versions[pk]
        return set(versions.values())


@prepared
def _in_force(document_ids: list[int], collection_ids: list[int], today: date) -> QuerySet[Document, tuple[Any, ...]]:
    documents = Document.objects.filter(among("pk", document_ids), among("collection", collection_ids))
    return documents.filter(rights.in_force_on(today)).values_list(
        "pk", "restricted", "effective_on", "previous", "current"
    )


def corpus_for(collections: Sequence[Collection], reader: User | None) -> Corpus:
    if reader is not None:
        granted = access.granted_ids(reader, rights.READ_COLLECTION, Collection)
        collections = [collection for collection in collections if collection.pk in granted]
    if not collections:
        return Corpus((), reader)
    today = timezone.localdate()
    readable = rights.in_force_on(today) & (rights.open_to(reader) if reader else Q())
    collection_ids = tuple(each.pk for each in collections)
    sql, values = _documents(collection_ids, readable, rights.too_old(collections), today)
    with connection.cursor() as cursor:
        cursor.execute(_SURVEY.format(documents=sql), values)
        passages, terms, too_old, lists_usable, ids, idle_versions = cursor.fetchone()
    where = "collection_id = ANY(%(collections)s::bigint[])"
    if ids:
        where += f" AND document_id {'= ANY' if lists_usable else '<> ALL'}(%(documents)s::bigint[])"
    parameters = {"collections": list(collection_ids), "documents": ids}
    if idle_versions:  # A version that waits for its day is in the index beside today's.
        idle = Passage.objects.filter(version__in=idle_versions).values_list("pk", flat=True)
        where += " AND passage_id <> ALL(%(idle)s::bigint[])"
        parameters["idle"] = f"{{{','.join(map(str, idle))}}}"
    return Corpus(collections, reader, where, parameters, passages, terms, too_old)


@lru_cache(maxsize=16)
def _documents(collection_ids: tuple[int, ...], readable: Q, old: Q, today: date) -> tuple[str, tuple[Any, ...]]:
    """Only the SQL is kept. The conditions hold today's date and the reader's grants, so a change is another key."""
    columns = {
        "passages": rights.as_of(today, current="passage_count", previous="previous_passage_count"),
        "terms": rights.as_of(today, current="term_count", previous="previous_term_count"),
        "readable": ExpressionWrapper(readable, BooleanField()),
        "old": ExpressionWrapper(old, BooleanField()),
        "has_two": ExpressionWrapper(Q(previous_passage_count__gt=0) | Q(effective_on__gt=today), BooleanField()),
        "idle_version": rights.as_of(today, current="previous", previous="current"),
    }
    documents = Document.objects.filter(collection__in=collection_ids, current__isnull=False).annotate(**columns)
    return documents.values_list("pk", *columns).query.sql_with_params()
