"""Writing and removing the rows that BM25 reads."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import connection, transaction

from agentdesk.core import timeouts
from retrieval.index.splitting import with_context
from retrieval.models import Collection, Document, Passage
from retrieval.text.terms import terms

_REMOVE_POSTINGS = """
    DELETE FROM retrieval_posting posting USING (
        SELECT unnest(terms) COLLATE "C" AS term, collection_id, passage_id
        FROM retrieval_indexedpassage WHERE document_id = ANY(%(ids)s) AND passage_id <> ALL(%(kept)s::bigint[])
    ) old
    WHERE (posting.term, posting.collection_id, posting.passage_id) = (old.term, old.collection_id, old.passage_id)
"""
# Terms hold no spaces, so each passage travels as two short strings and the server makes the rows.
_ADD = """
    WITH new AS (
        SELECT passage_id, document_id, length,
            string_to_array(terms, ' ') AS terms, string_to_array(counts, ' ')::smallint[] AS counts
        FROM unnest(%s::bigint[], %s::bigint[], %s::int[], %s::text[], %s::text[])
            AS given (passage_id, document_id, length, terms, counts)
    ), indexed AS (
        INSERT INTO retrieval_indexedpassage (passage_id, collection_id, document_id, terms)
        SELECT passage_id, {collection}, document_id, terms FROM new
        ON CONFLICT (passage_id) DO UPDATE SET terms = excluded.terms
    )
    INSERT INTO retrieval_posting (term, collection_id, passage_id, document_id, count, length)
    SELECT term, {collection}, passage_id, document_id, count, length
    FROM new, unnest(terms, counts) AS one (term, count)
"""
_BATCH = 1000


@dataclass(frozen=True)
class Entry:
    passage_id: int
    document_id: int
    text: str


def add(collection: Collection, entries: Sequence[Entry]) -> Counter[int]:
    """Index passages, and return how many terms each of their documents gained."""
    lengths: Counter[int] = Counter()
    for start in range(0, len(entries), _BATCH):
        rows = []
        for entry in entries[start : start + _BATCH]:
            counts = Counter(terms(entry.text, collection.language))
            lengths[entry.document_id] += counts.total()
            spelled = (" ".join(counts), " ".join(map(str, counts.values())))
            rows.append((entry.passage_id, entry.document_id, counts.total(), *spelled))
        with connection.cursor() as cursor:
            cursor.execute(_ADD.format(collection=collection.pk), [list(column) for column in zip(*rows, strict=True)])
    return lengths


def remove(document_ids: Iterable[int], *, but: Iterable[int | None] = ()) -> None:
    """Take documents out of the index, vectors included, `but` for some of their versions. Their passages stay."""
    if ids := list(document_ids):
        kept = list(Passage.objects.filter(version__in=list(but)).values_list("pk", flat=True))
        which = "document_id = ANY(%(ids)s) AND passage_id <> ALL(%(kept)s::bigint[])"
        with connection.cursor() as cursor:
            cursor.execute(
                f"""{_REMOVE_POSTINGS};
                DELETE FROM retrieval_embedding WHERE {which};
                DELETE FROM retrieval_indexedpassage WHERE {which}""",
                {"ids": ids, "kept": kept},
            )


def entries_of(document: Document, version_id: int | None) -> list[Entry]:
    passages = Passage.objects.filter(version=version_id).values_list("pk", "version__title", "heading", "text")
    return [Entry(pk, document.pk, with_context(*texts)) for pk, *texts in passages]


@transaction.atomic
def rebuild(collection: Collection) -> None:
    """Count the terms again, as is needed when the collection's language changes."""
    timeouts.allow_long_transaction()
    for document in collection.documents.exclude(current=None).iterator():
        with connection.cursor() as cursor:
            cursor.execute(_REMOVE_POSTINGS, {"ids": [document.pk], "kept": []})
        previous = entries_of(document, document.previous_id) if document.previous_passage_count else []
        Document.objects.filter(pk=document.pk).update(
            term_count=add(collection, entries_of(document, document.current_id)).total(),
            previous_term_count=add(collection, previous).total(),
        )
