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
from retrieval.models import Collection, Document

# One pass over the documents gives the sizes that BM25 needs, and whichever list of ids is shorter.
_SURVEY = """
    SELECT
        coalesce(sum(passage_count) FILTER (WHERE usable), 0),
        coalesce(sum(term_count) FILTER (WHERE usable), 0),
        count(*) FILTER (WHERE readable AND old),
        count(*) FILTER (WHERE usable) * 2 < count(*),
        CASE WHEN count(*) FILTER (WHERE usable) * 2 < count(*)
            THEN array_agg(id) FILTER (WHERE usable) ELSE array_agg(id) FILTER (WHERE NOT usable) END::text
    FROM (
        SELECT *, readable AND NOT old AS usable
        FROM ({documents} OFFSET 0) given (id, passage_count, term_count, readable, old)
    ) documents
"""


@dataclass(frozen=True)
class Scope:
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
        rows = _in_force(list(document_ids), [each.pk for each in self.collections], timezone.localdate()).all()
        if self.reader is None or not any(restricted for _, restricted in rows):
            return {version for version, _ in rows}
        documents = Document.objects.filter(pk__in=document_ids)
        granted = set(access.permitted(self.reader, rights.READ_DOCUMENT, documents).values_list("current", flat=True))
        return {version for version, restricted in rows if not restricted or version in granted}


@prepared
def _in_force(document_ids: list[int], collection_ids: list[int], today: date) -> QuerySet[Document, tuple[Any, bool]]:
    documents = Document.objects.filter(among("pk", document_ids), among("collection", collection_ids))
    return documents.filter(rights.in_force_on(today)).values_list("current", "restricted")


def scope_for(collections: Sequence[Collection], reader: User | None) -> Scope:
    if reader is not None:
        granted = access.granted_ids(reader, rights.READ_COLLECTION, Collection)
        collections = [collection for collection in collections if collection.pk in granted]
    if not collections:
        return Scope((), reader)
    readable = rights.in_force() & (rights.open_to(reader) if reader else Q())
    sql, values = _documents(tuple(each.pk for each in collections), readable, rights.too_old(collections))
    with connection.cursor() as cursor:
        cursor.execute(_SURVEY.format(documents=sql), values)
        passages, terms, too_old, lists_usable, ids = cursor.fetchone()
    where = "collection_id = ANY(%(collections)s::bigint[])"
    if ids:
        where += f" AND document_id {'= ANY' if lists_usable else '<> ALL'}(%(documents)s::bigint[])"
    parameters = {"collections": [collection.pk for collection in collections], "documents": ids}
    return Scope(collections, reader, where, parameters, passages, terms, too_old)


@lru_cache(maxsize=16)
def _documents(collection_ids: tuple[int, ...], readable: Q, old: Q) -> tuple[str, tuple[Any, ...]]:
    """Only the SQL is kept. The conditions hold today's date and the reader's grants, so a change is another key."""
    documents = Document.objects.filter(collection__in=collection_ids, current__isnull=False).annotate(
        readable=ExpressionWrapper(readable, BooleanField()), old=ExpressionWrapper(old, BooleanField())
    )
    return documents.values_list("pk", "passage_count", "term_count", "readable", "old").query.sql_with_params()
