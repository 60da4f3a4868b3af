"""Reading passages as hits."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Q, QuerySet

from agentdesk.core.prepared import among, prepared
from retrieval.models import Passage
from retrieval.search.results import Hit

_COLUMNS = {
    **{name: name for name in ("version_id", "heading", "page", "text", "position")},
    "passage_id": "pk",
    "title": "version__title",
    "document_id": "version__document",
    "document": "version__document__name",
    "checked_at": "version__document__checked_at",
    "collection": "version__document__collection__name",
    "language": "version__document__collection__language",
}


def hits_of(which: Q) -> list[Hit]:
    """In reading order, and not yet scored. The caller must apply the reader's rights."""
    return [_hit(row) for row in _rows(which)]


def hits_by_id(passage_ids: Iterable[int]) -> list[Hit]:
    return [_hit(row) for row in _rows_by_id(list(passage_ids))]


def _rows(which: Q) -> QuerySet[Passage, tuple[Any, ...]]:
    return Passage.objects.filter(which).order_by("version", "position").values_list(*_COLUMNS.values())


@prepared
def _rows_by_id(passage_ids: list[int]) -> QuerySet[Passage, tuple[Any, ...]]:
    return _rows(Q(among("pk", passage_ids)))


def _hit(row: tuple[Any, ...]) -> Hit:
    return Hit(**dict(zip(_COLUMNS, row, strict=True)), score=0.0)


def widened(hits: Sequence[Hit], reach: int) -> list[Hit]:
    """The same hits, with the text of the passages on either side."""
    around = Q(pk=0)
    for hit in hits:
        around |= Q(version=hit.version_id, position__range=(hit.position - reach, hit.position + reach))
    rows = Passage.objects.filter(around).values_list("version", "position", "text")
    texts = {(version, position): text for version, position, text in rows}

    def joined(hit: Hit, offsets: range) -> str:
        return "\n".join(filter(None, (texts.get((hit.version_id, hit.position + offset)) for offset in offsets)))

    return [replace(hit, before=joined(hit, range(-reach, 0)), after=joined(hit, range(1, reach + 1))) for hit in hits]
