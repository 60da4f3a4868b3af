"""The passages that one search may see, as a filter that goes inside each of its queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from agentdesk.core import access
from agentdesk.core.models import User
from retrieval import rights
from retrieval.models import Collection, Document


@dataclass(frozen=True)
class Scope:
    collections: Sequence[Collection]
    documents: QuerySet[Document]
    where: str
    parameters: dict[str, Any]
    # Counted over permitted documents only, so that not even a score depends on what the reader may not see.
    passages: int
    terms: int
    too_old: int


def scope_for(collections: Sequence[Collection], reader: User | None) -> Scope:
    if reader is not None:
        granted = access.granted_ids(reader, rights.READ_COLLECTION, Collection)
        collections = [collection for collection in collections if collection.pk in granted]
    indexed = Document.objects.filter(collection__in=collections, current__isnull=False)
    readable = rights.in_force() & (rights.open_to(reader) if reader else Q())
    old = rights.too_old(collections)
    usable = readable & ~old
    counts = indexed.aggregate(
        indexed=Count("pk"),
        usable=Count("pk", filter=usable),
        old=Count("pk", filter=readable & old),
        passages=Sum("passage_count", filter=usable, default=0),
        terms=Sum("term_count", filter=usable, default=0),
    )
    where = "collection_id = ANY(%(collections)s::bigint[])"
    parameters: dict[str, Any] = {"collections": [collection.pk for collection in collections]}
    if 0 < counts["usable"] < counts["indexed"]:
        few = counts["usable"] * 2 < counts["indexed"]
        where += f" AND document_id {'= ANY' if few else '<> ALL'}(%(documents)s::bigint[])"
        parameters["documents"] = list(
            (indexed.filter if few else indexed.exclude)(usable).values_list("pk", flat=True)
        )
    documents = indexed.filter(usable)
    return Scope(collections, documents, where, parameters, counts["passages"], counts["terms"], counts["old"])
