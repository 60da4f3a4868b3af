"""Cited passages: whether they still stand, and what a viewer may see of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from django.utils import timezone

from agentdesk.core.hooks import Hook
from agentdesk.core.models import User
from agentdesk.core.rows import query
from retrieval.models import Passage
from retrieval.rights import VERSION_TODAY
from retrieval.search.hits import readable_hits
from retrieval.search.results import Hit

# `readings` are all the versions that were made from the file that holds today.
_STANDING = f"""
    SELECT id, CASE
        WHEN version_id = today THEN 'current'
        WHEN version_id = ANY(readings) THEN 'reread'
        WHEN text IN (SELECT text FROM retrieval_passage WHERE version_id = ANY(readings)) THEN 'document_changed'
        ELSE 'gone'
    END FROM (
        SELECT id, version_id, text, (
            SELECT {VERSION_TODAY} FROM retrieval_document document
            WHERE id = (SELECT document_id FROM retrieval_documentversion WHERE id = passage.version_id)
        ) AS today
        FROM retrieval_passage passage WHERE id = ANY(%(ids)s::bigint[]) OFFSET 0
    ) cited, LATERAL (
        SELECT array_agg(reading.id) AS readings
        FROM retrieval_documentversion held JOIN retrieval_documentversion reading USING (document_id, content_hash)
        WHERE held.id = today
    ) same_file
"""

open_citations_wanted: Hook[set[int]] = Hook()
"""Receivers add the passages that open actions cite."""


class Standing(StrEnum):
    CURRENT = "current"
    REREAD = "reread"
    """The very same file holds today, in a later reading whose passages may differ."""
    DOCUMENT_CHANGED = "document_changed"
    """The same text still stands in a newer version."""
    GONE = "gone"
    """Its text changed, or its document was deleted or is not in force."""


@dataclass(frozen=True)
class Shown:
    passage_id: int
    withheld: bool
    document: str = ""
    title: str = ""
    heading: str = ""
    page: int | None = None
    text: str = ""
    version: int | None = None
    url: str = ""
    collection: str = ""
    ocr: bool = False
    partly_read: bool = False

    @property
    def section(self) -> str:
        """The last of its headings."""
        return self.heading.rpartition(" › ")[2]


def cited_by_open_actions() -> set[int]:
    """The ids of the documents, whichever of their versions is cited."""
    passage_ids: set[int] = set()
    open_citations_wanted.fire(passage_ids)
    return set(Passage.objects.filter(pk__in=passage_ids).values_list("version__document", flat=True))


def standing(passage_ids: Iterable[int]) -> dict[int, Standing]:
    found = dict.fromkeys(passage_ids, Standing.GONE)
    if found:
        rows = query(_STANDING, {"ids": list(found), "today": timezone.localdate()})
        found |= {pk: Standing(word) for pk, word in rows}
    return found


def show(*, viewer: User, passage_ids: Iterable[int]) -> list[Shown]:
    """The passages as they were cited, under the viewer's rights of today."""
    hits = readable_hits(viewer, ids := list(passage_ids))
    return [_shown(hits[pk]) if pk in hits else Shown(pk, withheld=True) for pk in ids]


def _shown(hit: Hit) -> Shown:
    return Shown(
        passage_id=hit.passage_id,
        withheld=False,
        document=hit.document,
        title=hit.title,
        heading=hit.heading,
        page=hit.page,
        text=hit.text,
        version=hit.version_number,
        url=Passage(pk=hit.passage_id).get_absolute_url(),
        collection=hit.collection,
        ocr=hit.ocr,
        partly_read=hit.partly_read,
    )
