"""Cited passages: whether they still stand, and what a viewer may see of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from django.utils import timezone

from agentdesk.core.models import User
from agentdesk.core.sql import rows_of
from retrieval.models import Passage
from retrieval.rights import readable_documents

_STANDING = """
    SELECT cited.id, cited.version_id = today.version_id
    FROM retrieval_passage cited
    JOIN retrieval_documentversion version ON version.id = cited.version_id
    JOIN retrieval_document document ON document.id = version.document_id,
    LATERAL (SELECT coalesce(document.effective_on > %s, false) AS is_early) newest,
    LATERAL (SELECT
        CASE WHEN is_early THEN document.previous_id ELSE document.current_id END AS version_id,
        CASE WHEN is_early THEN document.previous_expires_on ELSE document.expires_on END AS expires_on
    ) today
    WHERE cited.id = ANY(%s) AND coalesce(today.expires_on > %s, true)
        AND (cited.version_id = today.version_id OR EXISTS (
            SELECT FROM retrieval_passage WHERE version_id = today.version_id AND text = cited.text
        ))
"""


class Standing(StrEnum):
    CURRENT = "current"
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


def standing(passage_ids: Iterable[int]) -> dict[int, Standing]:
    found = dict.fromkeys(passage_ids, Standing.GONE)
    if found:
        today = timezone.localdate()
        rows = rows_of(_STANDING, today, list(found), today)
        found |= {pk: Standing.CURRENT if same else Standing.DOCUMENT_CHANGED for pk, same in rows}
    return found


def show(*, viewer: User, passage_ids: Iterable[int]) -> list[Shown]:
    """The passages as they were cited, under the viewer's rights of today."""
    if not (ids := list(passage_ids)):
        return []
    readable = Passage.objects.filter(version__document__in=readable_documents(viewer))
    passages = readable.select_related("version__document__collection").in_bulk(ids)
    return [_shown(passages[pk]) if pk in passages else Shown(pk, withheld=True) for pk in ids]


def _shown(passage: Passage) -> Shown:
    version = passage.version
    return Shown(
        passage_id=passage.pk,
        withheld=False,
        document=version.document.name,
        title=version.title,
        heading=passage.heading,
        page=passage.page,
        text=passage.text,
        version=version.number,
        url=passage.get_absolute_url(),
        collection=version.document.collection.name,
    )
