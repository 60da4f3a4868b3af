"""What a collection says today that it did not say at an earlier moment, passage by passage."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime, time
from itertools import product

from django.db.models import Max, Q
from django.db.models.functions import Greatest, TruncDate
from django.utils import timezone
from rapidfuzz.fuzz import ratio

from agentdesk.core.rows import query
from retrieval import rights
from retrieval.models import Collection, Document, DocumentVersion
from retrieval.search import ranked
from retrieval.search.hits import hits_of
from retrieval.search.results import Hit, statements

_ALIKE = 60
_MOST_DORMANT = 50
_MOST_PASSAGES = 30

# Each document whose file is not the one that held then: both versions, and the passages that the later one brings.
# A file that another document held then was only renamed or copied.
_REVISED = f"""
    WITH dormant AS (SELECT * FROM unnest(%(dormant)s::bigint[], %(held)s::bigint[]) AS given (id, held)),
    versions AS (
        SELECT {rights.VERSION_TODAY} AS today, CASE WHEN dormant.id IS NOT NULL THEN held ELSE (
            SELECT max(id) FROM retrieval_documentversion WHERE document_id = document.id AND created_at <= %(at)s
        ) END AS earlier
        FROM retrieval_document document LEFT JOIN dormant USING (id)
        WHERE collection_id = %(collection)s AND (dormant.id IS NOT NULL
            OR current_id IN (SELECT id FROM retrieval_documentversion WHERE created_at > %(at)s))
    )
    SELECT today, earlier, ARRAY(
        SELECT id FROM retrieval_passage WHERE version_id = today
        AND (heading, text) NOT IN (SELECT heading, text FROM retrieval_passage WHERE version_id = earlier)
    )
    FROM versions JOIN retrieval_documentversion new ON new.id = today
    LEFT JOIN retrieval_documentversion old ON old.id = earlier
    WHERE new.content_hash IS DISTINCT FROM old.content_hash AND (earlier IS NOT NULL OR new.content_hash NOT IN (
        SELECT content_hash FROM retrieval_documentversion version
        JOIN retrieval_document other ON other.id = document_id
        WHERE collection_id = %(collection)s AND version.created_at <= %(at)s AND other.id <> ALL(%(dormant)s::bigint[])
    ))
"""


@dataclass(frozen=True)
class Moment:
    """Which versions of a collection's documents were in force."""

    at: datetime
    """When its newest version was stored. The time of day would pass over one that was still being stored."""
    dormant: tuple[tuple[int, int | None], ...] = ()
    """Documents whose newest version was not in force, each with the version that was, if any."""


@dataclass(frozen=True)
class Revision:
    earlier_version: int | None
    old: Hit | None
    new: Hit | None
    came: tuple[str, ...]
    went: tuple[str, ...]
    """Sentences, each after its heading."""


def moment_of(collections: Sequence[Collection]) -> Moment:
    documents = Document.objects.filter(collection__in=collections)
    newest = documents.aggregate(at=Max("versions__created_at"))
    idle = documents.filter(~rights.in_force() | Q(effective_on__gt=timezone.localdate()), versions__isnull=False)
    latest = idle.distinct().order_by(Greatest("effective_on", "expires_on", TruncDate("deleted_at")).desc(), "pk")
    dormant = [(each.pk, None if each.lapse else each.previous_id) for each in latest[:_MOST_DORMANT]]
    return Moment(newest["at"] or datetime.fromtimestamp(0, UTC), tuple(dormant))


def since(moment: Moment, collection: Collection, *, about: str, versions: Set[int]) -> list[Revision]:
    """All that differs from these versions. Of the other new passages, if they are many, those nearest to `about`."""
    values = {"dormant": [pk for pk, _ in moment.dormant], "held": [held for _, held in moment.dormant]}
    rows = query(_REVISED, {**values, "at": moment.at, "collection": collection.pk, "today": timezone.localdate()})
    wanted = {pk for _, _, brought in rows for pk in brought}
    if len(wanted) > _MOST_PASSAGES:
        wanted = {
            hit.passage_id for hit in ranked(query=about, collection=collection, among=wanted, limit=_MOST_PASSAGES)
        }
    return [
        each
        for today, earlier, brought in sorted(rows)
        if earlier in versions or wanted.intersection(brought)
        for each in _revisions(earlier, today)
        if earlier in versions or (each.new and each.new.passage_id in wanted)
    ]


def successors(passage_ids: Sequence[int]) -> Mapping[int, int | None]:
    """What holds today in the place of each passage, if anything does: in its document, or in its file if renamed."""
    found: dict[int, int | None] = dict.fromkeys(passage_ids)
    for version in DocumentVersion.objects.filter(passages__in=passage_ids).select_related("document").distinct():
        in_force = Document.objects.filter(rights.in_force(), collection=version.document.collection_id)
        document = (
            in_force.filter(pk=version.document.moved_to_id or version.document_id).first()
            or in_force.filter(current__content_hash=version.content_hash).first()
        )
        if today := document and document.version_today:
            pairs = _pairs(hits_of(version.pk), hits_of(today.pk))
            found |= {old.passage_id: new.passage_id for old, new in pairs if old.passage_id in found}
    return found


def last_change(passage_ids: Sequence[int]) -> datetime | None:
    """When the last of their documents came to say what it says today."""
    moments = []
    for document in Document.objects.filter(versions__passages__in=passage_ids).select_related("current").distinct():
        if version := document.version_today:
            moments.append(version.created_at)
        if document.effective_on and not document.has_waiting_version:
            moments.append(timezone.make_aware(datetime.combine(document.effective_on, time.min)))
    return max(moments, default=None)


def _revisions(earlier: int | None, today: int) -> list[Revision]:
    """Sentences are compared, so text that is only split or wrapped in another way has not changed."""
    before, after = hits_of(earlier), hits_of(today)
    pairs = _pairs(before, after)
    replaced, kept = {new: old for old, new in pairs}, {old for old, _ in pairs}
    said, says = _sentences(before), _sentences(after)
    found = []
    for old, new in [*((replaced.get(new), new) for new in after), *((old, None) for old in before if old not in kept)]:
        came = [text for key, text in _sentences([new] if new else []).items() if key not in said]
        went = [text for key, text in _sentences([old] if old else []).items() if key not in says]
        if came or went:
            found.append(Revision(earlier, old, new, tuple(came), tuple(went)))
    return found


def _sentences(hits: Iterable[Hit]) -> dict[tuple[str, ...], str]:
    return {
        (hit.heading.rpartition(" › ")[2], *each.text.split()): each.with_heading
        for hit in hits
        for each in statements(hit)
    }


def _pairs(before: Sequence[Hit], after: Sequence[Hit]) -> list[tuple[Hit, Hit]]:
    """Each passage with its likeliest counterpart: the same, or one under the same heading, or one that reads alike."""
    same = {(new.heading, new.text): new for new in after}
    pairs = {old: same[old.heading, old.text] for old in before if (old.heading, old.text) in same}
    taken = set(pairs.values())
    rest = product([old for old in before if old not in pairs], [new for new in after if new not in taken])
    scored = [(ratio(old.text, new.text) + _ALIKE * (old.heading == new.heading), old, new) for old, new in rest]
    for score, old, new in sorted(scored, key=lambda each: -each[0]):
        if score >= _ALIKE and old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return list(pairs.items())
