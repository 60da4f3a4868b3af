"""The passages that one search may see, as a filter that goes inside each of its queries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.utils import timezone
from numpy.typing import NDArray

from agentdesk.core.models import User
from retrieval import rights
from retrieval.index.spaces import EXACT_UP_TO, active_space
from retrieval.models import Collection, Document, Passage, Space
from retrieval.search.memory import Memory

# One pass over the documents gives the sizes that BM25 needs, and the ids of those that count.
_SURVEY = """
    SELECT
        coalesce(sum(passage_count) FILTER (WHERE usable), 0),
        coalesce(sum(term_count) FILTER (WHERE usable), 0),
        count(*) FILTER (WHERE readable AND old),
        CASE WHEN NOT bool_and(usable) THEN string_agg(int8send(id), '') FILTER (WHERE usable) END,
        array_agg(idle_version) FILTER (WHERE usable AND has_two)
    FROM (
        SELECT *, readable AND NOT old AS usable
        FROM ({documents} OFFSET 0) given (id, passage_count, term_count, readable, old, has_two, idle_version)
    ) documents
"""
_IN_LIST = "document_id = ANY(%(documents)s::bigint[])"
_IN_BITMAP = """CASE WHEN document_id BETWEEN %(first)s AND %(last)s
    THEN get_bit(%(bitmap)s::bytea, document_id - %(first)s) <> 0 ELSE false END"""
_SPARSEST = 200


@dataclass(frozen=True)
class Corpus:
    collections: Sequence[Collection] = ()
    space: Space | None = None
    where: str = "false"
    indexable_where: str = "false"
    """The same, in a form by which an index can find the rows of a small corpus."""
    parameters: dict[str, Any] = field(default_factory=dict)
    # Counted over permitted documents only, so that not even a score depends on what the reader may not see.
    passages: int = 0
    terms: int = 0
    too_old: int = 0
    common_terms: dict[str, int] = field(default_factory=dict)
    """Frequencies that were slow to count, which searches add as they meet them."""


_corpora: Memory[Corpus] = Memory(size=200)
_has_restricted: Memory[bool] = Memory(size=200)


def corpus_for(collections: Sequence[Collection], reader: User | None) -> Corpus:
    if reader is not None:
        granted = rights.readable_collection_ids(reader)
        collections = [collection for collection in collections if collection.pk in granted]
    if not collections:
        return Corpus()
    names, ids = [each.name for each in collections], tuple(each.pk for each in collections)
    if reader is not None and not _has_restricted.get(names, None, _any_restricted):
        reader = None  # All who may read these collections share one corpus.
    return _corpora.get(
        names,
        (ids, reader and reader.pk),
        lambda current: _survey([each for each in current if each.pk in ids], reader),
    )


def _any_restricted(collections: Sequence[Collection]) -> bool:
    return Document.objects.filter(collection__in=collections, restricted=True, current__isnull=False).exists()


def _survey(collections: Sequence[Collection], reader: User | None) -> Corpus:
    if not collections:
        return Corpus()
    sql, values = _documents(collections, reader).query.sql_with_params()
    [(passages, terms, too_old, packed_ids, idle_versions)] = unprepared(_SURVEY.format(documents=sql), values)
    if not passages:
        return Corpus(collections, too_old=too_old)
    where = indexable = "collection_id = ANY(%(collections)s::bigint[])"
    parameters: dict[str, Any] = {"collections": [each.pk for each in collections]}
    if idle_versions:  # A version that waits for its day is in the index beside today's.
        where = indexable = f"{where} AND passage_id <> ALL(%(idle)s::bigint[])"
        parameters["idle"] = array_of(Passage.objects.filter(version__in=idle_versions).values_list("pk", flat=True))
    if packed_ids:
        ids = np.frombuffer(packed_ids, ">i8")
        bitmap = _bitmap(ids)
        is_listed = passages <= EXACT_UP_TO or not bitmap
        parameters |= bitmap | ({"documents": array_of(ids.tolist())} if is_listed else {})
        where += f" AND {_IN_BITMAP if bitmap else _IN_LIST}"
        indexable += f" AND {_IN_LIST if is_listed else _IN_BITMAP}"
    return Corpus(collections, active_space(), where, indexable, parameters, passages, terms, too_old)


def _documents(collections: Sequence[Collection], reader: User | None) -> QuerySet[Document, Any]:
    today = timezone.localdate()
    readable = rights.in_force_on(today) & (rights.open_to(reader) if reader else Q())
    columns = {
        "passages": rights.as_of(today, current="passage_count", previous="previous_passage_count"),
        "terms": rights.as_of(today, current="term_count", previous="previous_term_count"),
        "readable": ExpressionWrapper(readable, BooleanField()),
        "old": ExpressionWrapper(rights.too_old(collections), BooleanField()),
        "has_two": ExpressionWrapper(Q(previous_passage_count__gt=0) | Q(effective_on__gt=today), BooleanField()),
        "idle_version": rights.as_of(today, current="previous", previous="current"),
    }
    documents = Document.objects.filter(collection__in=collections, current__isnull=False).annotate(**columns)
    return documents.values_list("pk", *columns)


def _bitmap(ids: NDArray[np.int64]) -> dict[str, Any]:
    """A long list of ids costs more to plan than a query does to run. Nothing, where the list would be shorter."""
    first, last = int(ids.min()), int(ids.max())
    if last - first > _SPARSEST * len(ids):
        return {}
    bits = np.zeros(last - first + 1, dtype=bool)
    bits[ids - first] = True
    return {"first": first, "last": last, "bitmap": np.packbits(bits, bitorder="little").tobytes()}


def unprepared(statement: str, values: Sequence[Any] | Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """PostgreSQL hashes a list of ids only if it is a constant. As a parameter, it is read through for each row."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall())


def array_of(ids: Iterable[int]) -> str:
    return f"{{{','.join(map(str, ids))}}}"
