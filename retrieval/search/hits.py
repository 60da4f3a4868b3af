"""Reading passages as hits, in SQL: every answer and every page with a citation comes this way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q
from django.utils import timezone

from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.core.rows import query
from retrieval import rights
from retrieval.models import Document, Passage
from retrieval.search.results import Hit
from retrieval.text.outline import without_repeats

# After the first three, the columns are the fields of a hit.
_PASSAGES = f"""
    SELECT collection.id, {rights.RESTRICTED_BY}, version.id = {rights.VERSION_TODAY},
        passage.id, version.id, document.id, collection.name, document.name, version.title, passage.heading,
        passage.page, passage.text, 0::float8, document.checked_at, passage.position, collection.language,
        version.number, passage.ocr, version.warnings <> '[]'
    FROM retrieval_passage passage
    JOIN retrieval_documentversion version ON version.id = passage.version_id
    JOIN retrieval_document document ON document.id = version.document_id
    JOIN retrieval_collection collection ON collection.id = document.collection_id
    WHERE {{which}} ORDER BY passage.version_id, passage.position
"""
_BY_ID = _PASSAGES.format(which="passage.id = ANY(%(ids)s::bigint[])")
_BY_VERSION = _PASSAGES.format(which="passage.version_id = %(version)s")


@dataclass(frozen=True)
class _Row:
    collection_id: int
    restricted_by: int | None
    is_in_force: bool
    hit: Hit


def hits_of(version_id: int | None) -> list[Hit]:
    """In reading order. The caller must apply the reader's rights."""
    return [row.hit for row in _read(_BY_VERSION, version=version_id)]


def readable_hits(reader: User, passage_ids: Iterable[int]) -> dict[int, Hit]:
    """The passages as they were cited, without those that the reader may not read today."""
    if not (ids := list(passage_ids)):
        return {}
    collection_ids = rights.readable_collection_ids(reader)
    return _open_to(reader, [row for row in _read(_BY_ID, ids=ids) if row.collection_id in collection_ids])


def current_hits(reader: User | None, passage_ids: Iterable[int]) -> dict[int, Hit]:
    """What a search found, checked again, since a document may have been restricted or replaced meanwhile."""
    return _open_to(reader, [row for row in _read(_BY_ID, ids=list(passage_ids)) if row.is_in_force])


def _read(statement: str, **values: Any) -> list[_Row]:
    rows = query(statement, {"today": timezone.localdate(), **values})
    return [_Row(row[0], row[1], row[2], Hit(*row[3:])) for row in rows]


def _open_to(reader: User | None, rows: Sequence[_Row]) -> dict[int, Hit]:
    closed = {row.restricted_by for row in rows if row.restricted_by and reader}
    if reader and closed:
        closed -= access.granted_among(reader, rights.READ_DOCUMENT, Document, closed)
    return {row.hit.passage_id: row.hit for row in rows if row.restricted_by not in closed}


def widened(hits: Sequence[Hit], reach: int) -> list[Hit]:
    """The same hits, with the text of the passages on either side."""
    around = Q(pk=0)
    for hit in hits:
        around |= Q(version=hit.version_id, position__range=(hit.position - reach, hit.position + reach))
    rows = Passage.objects.filter(around).values_list("version", "position", "text", "ocr")
    texts = {(version, position): text for version, position, text, _ in rows}
    scanned = {(version, position) for version, position, _, ocr in rows if ocr}

    def joined(hit: Hit, offsets: range) -> str:
        found = [text for offset in offsets if (text := texts.get((hit.version_id, hit.position + offset)))]
        return "\n".join(map(without_repeats, ["", *found], found))

    return [
        replace(
            hit,
            before=joined(hit, range(-reach, 0)),
            after=joined(hit, range(1, reach + 1)),
            ocr=any((hit.version_id, hit.position + offset) in scanned for offset in range(-reach, reach + 1)),
        )
        for hit in hits
    ]
