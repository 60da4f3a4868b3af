"""Reading passages as hits."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import F, Q

from retrieval.models import Passage
from retrieval.search.results import Hit


def hits_of(which: Q) -> list[Hit]:
    """In reading order, and not yet scored. The caller must apply the reader's rights."""
    rows = (
        Passage.objects.filter(which)
        .order_by("version", "position")
        .values(
            "version_id",
            "heading",
            "page",
            "text",
            "position",
            passage_id=F("pk"),
            title=F("version__title"),
            document_id=F("version__document"),
            document=F("version__document__name"),
            checked_at=F("version__document__checked_at"),
            collection=F("version__document__collection__name"),
            language=F("version__document__collection__language"),
        )
    )
    return [Hit(**row, score=0.0) for row in rows]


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
