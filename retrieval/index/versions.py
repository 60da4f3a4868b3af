"""Storing new versions. Each replaces the one before it in one transaction, at once or from the day that it states."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from agentdesk.core import audit, timeouts
from agentdesk.core.models import User
from retrieval.arrivals import Arrival, Arrivals
from retrieval.citations import cited_by_open_actions
from retrieval.embedding import Vectors
from retrieval.index import postings, vectors
from retrieval.index.splitting import Draft, with_context
from retrieval.models import Collection, Document, DocumentVersion, Passage, Source, Space
from retrieval.parsing import editions
from retrieval.restrictions import lock_collection, record_moves


@dataclass(frozen=True)
class NewVersion:
    name: str
    title: str
    content_hash: str
    size: int
    drafts: Sequence[Draft]
    marker: str = ""
    warnings: Sequence[str] = ()
    dates: Mapping[str, date | None] = field(default_factory=dict)
    time_limit: float | None = None
    """The seconds that ran out before the file's end."""
    after: DocumentVersion | None = None
    """The version that was current when the reading began."""

    @property
    def is_reread(self) -> bool:
        return self.after is not None and self.after.content_hash == self.content_hash

    @property
    def reading(self) -> dict[str, Any]:
        """What its document keeps of how it was read."""
        cleared = {"reread_problem": "", "retry_at": None, "sought_at": None}
        return {"edition": editions.EDITION, "time_limit": self.time_limit, **cleared}

    def says_the_same_as(self, version: DocumentVersion) -> bool:
        if self.title != version.title or any(day != getattr(version, key) for key, day in self.dates.items()):
            return False
        stored = version.passages.order_by("position").values_list("heading", "page", "text", "ocr")
        return list(stored) == [(draft.heading, draft.page, draft.text, draft.ocr) for draft in self.drafts]

    @property
    def texts(self) -> list[str]:
        return [with_context(self.title, draft.heading, draft.text) for draft in self.drafts]

    def stops_before_the_end_of(self, version: DocumentVersion) -> bool:
        """Whether it has less text, or lacks a page that the version has."""
        stored = list(version.passages.values_list("page", "text"))
        lost_pages = {page for page, _ in stored} - {draft.page for draft in self.drafts}
        return bool(lost_pages) or sum(len(each.text) for each in self.drafts) < sum(len(text) for _, text in stored)


@dataclass(frozen=True)
class Origin:
    collection: Collection
    actor: User | None
    source: Source | None
    arrivals: Arrivals
    rereads_only: bool = False
    """Nobody has handed these files in anew, so they replace no other content, and make no document younger."""


@dataclass(frozen=True)
class Stored:
    remarks: Mapping[str, str]
    """On each document that came to be restricted."""
    postponed: Set[str]
    """Not stored, since an open action has come to cite the earlier reading."""
    overtaken: Set[str]
    """Not stored, since the document was replaced or deleted while it was being read again."""


@transaction.atomic
def store(origin: Origin, batch: Sequence[NewVersion], space: Space | None, made: Mapping[str, Vectors]) -> Stored:
    """With no space, the passages are found by their words until a worker can embed them."""
    now = timezone.now()
    timeouts.allow_long_transaction()
    collection = lock_collection(origin.collection)  # It also keeps the language still.
    names = [new.name for new in batch]
    blanks = [Document(collection=collection, name=name, checked_at=now) for name in names]
    Document.objects.bulk_create(blanks, ignore_conflicts=True)
    rows = (
        collection.documents.filter(name__in=names)
        .select_related("current")
        .select_for_update(of=["self"], no_key=True)
    )
    documents = {document.name: document for document in rows}
    overtaken = {new.name for new in batch if _is_overtaken(origin, documents[new.name], new)}
    rereads = {new.name for new in batch if new.is_reread} - overtaken
    cited = cited_by_open_actions() if rereads else set()
    postponed = {name for name in rereads if documents[name].pk in cited}
    wanted = [(documents[new.name], new) for new in batch if new.name not in overtaken | postponed]
    fresh = [(document, new) for document, new in wanted if new.is_reread or not holds(document, new.content_hash)]
    remarks = origin.arrivals.admit(
        [
            Arrival(document, new.content_hash, [draft.text for draft in new.drafts])
            for document, new in fresh
            if not new.is_reread
        ]
    )
    successions = {document.pk: _succession(document, new) for document, new in fresh}
    still_holding = [each["previous_id"] for each in successions.values() if each["previous_passage_count"]]
    postings.remove((document.pk for document, _ in fresh if document.current_id), but=still_holding)
    versions = _add_versions(origin, fresh)
    entries = _add_passages(fresh, versions)
    lengths = postings.add(collection, entries)
    if space is not None and Space.objects.filter(pk=space.pk).exists():
        vectors.add(space, entries, made)
    for (document, new), version in zip(fresh, versions, strict=True):
        arrived: dict[str, Any] = {"problem": "", "failed_hash": "", "deleted_at": None, "moved_to": None}
        if not origin.rereads_only:
            arrived |= {"source": origin.source, "marker": new.marker, "checked_at": now}
        Document.objects.filter(pk=document.pk).update(
            current=version,
            passage_count=len(new.drafts),
            term_count=lengths[document.pk],
            **({} if new.is_reread else arrived),
            **new.reading,
            **successions[document.pk],
        )
        payload = {"collection": collection.name, "version": version.number, "content_hash": new.content_hash}
        payload |= {"edition": version.edition, "reread": new.is_reread}
        refs = [audit.ref(collection), audit.ref(document), audit.ref(version)]
        audit.record("document.indexed", actor=origin.actor, payload=payload, refs=refs)
    record_moves(collection.pk, {new.content_hash for _, new in fresh})
    Collection.objects.filter(pk=collection.pk).update(changed_at=now)
    return Stored(remarks, postponed, overtaken)


def _is_overtaken(origin: Origin, document: Document, new: NewVersion) -> bool:
    return (new.is_reread or origin.rereads_only) and (document.current != new.after or bool(document.deleted_at))


def _succession(document: Document, new: NewVersion) -> dict[str, Any]:
    """The document's dates once it has this version, and the version that holds until the first of them."""
    today = timezone.localdate()
    # A date that an admin set stays until the file itself says something new.
    stated = {key: day for key, day in new.dates.items() if day != getattr(document.current, key, None)}
    if new.is_reread:  # The file has said nothing new, even if a date in it is read differently.
        stated = {key: day for key, day in stated.items() if getattr(document, key) == getattr(document.current, key)}
    effective_on = stated.get("effective_on", document.effective_on)
    expires_on = stated.get("expires_on", document.expires_on)
    if effective_on and expires_on and expires_on <= effective_on and not new.dates.get("expires_on"):
        expires_on = None  # That was the end of the version before.
    # A version that never took effect is passed over, and so is an earlier reading of the same file.
    if new.is_reread or (document.effective_on and document.effective_on > today):
        held = (document.previous_id, document.previous_expires_on)
        sizes = (document.previous_passage_count, document.previous_term_count)
    else:
        held, sizes = (document.current_id, document.expires_on), (document.passage_count, document.term_count)
    if not (effective_on and effective_on > today):
        sizes = (0, 0)
    return {
        "effective_on": effective_on,
        "expires_on": expires_on,
        "previous_id": held[0],
        "previous_expires_on": held[1],
        "previous_passage_count": sizes[0],
        "previous_term_count": sizes[1],
    }


def holds(document: Document, content_hash: str) -> bool:
    return document.current is not None and document.current.content_hash == content_hash


def _add_versions(origin: Origin, fresh: Sequence[tuple[Document, NewVersion]]) -> list[DocumentVersion]:
    earlier = DocumentVersion.objects.filter(document__in=[document for document, _ in fresh])
    numbers = dict(earlier.values_list("document").annotate(Max("number")))
    return DocumentVersion.objects.bulk_create(
        DocumentVersion(
            document=document,
            number=numbers.get(document.pk, 0) + 1,
            title=new.title,
            content_hash=new.content_hash,
            size=new.size,
            warnings=list(new.warnings),
            edition=editions.EDITION,
            is_reread=new.is_reread,
            has_ocr=any(draft.ocr for draft in new.drafts),
            added_by=str(origin.source or origin.actor or ""),
            **new.dates,
        )
        for document, new in fresh
    )


def _add_passages(
    fresh: Sequence[tuple[Document, NewVersion]], versions: Sequence[DocumentVersion]
) -> list[postings.Entry]:
    passages = Passage.objects.bulk_create(
        (
            Passage(
                version=version,
                position=position,
                heading=draft.heading,
                page=draft.page,
                text=draft.text,
                ocr=draft.ocr,
            )
            for (_, new), version in zip(fresh, versions, strict=True)
            for position, draft in enumerate(new.drafts)
        ),
        batch_size=1000,
    )
    texts = (text for _, new in fresh for text in new.texts)
    return [
        postings.Entry(passage.pk, passage.version.document_id, text)
        for passage, text in zip(passages, texts, strict=True)
    ]
