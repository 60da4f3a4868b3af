"""Storing new versions. Each replaces the one before it in one transaction, at once or from the day that it states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from agentdesk.core import audit, timeouts
from agentdesk.core.models import User
from retrieval.arrivals import Arrival, Arrivals
from retrieval.embedding import Vectors
from retrieval.index import postings, vectors
from retrieval.index.splitting import Draft, with_context
from retrieval.models import Collection, Document, DocumentVersion, Passage, Source, Space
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

    @property
    def texts(self) -> list[str]:
        return [with_context(self.title, draft.heading, draft.text) for draft in self.drafts]


@dataclass(frozen=True)
class Origin:
    collection: Collection
    actor: User | None
    source: Source | None
    arrivals: Arrivals


@transaction.atomic
def store(
    origin: Origin, batch: Sequence[NewVersion], space: Space | None, made: Mapping[str, Vectors]
) -> dict[str, str]:
    """Returns a remark on each document that came to be restricted.

    With no space, the passages are found by their words until a worker can embed them.
    """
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
    fresh = [(documents[new.name], new) for new in batch if not holds(documents[new.name], new.content_hash)]
    remarks = origin.arrivals.admit(
        [Arrival(document, new.content_hash, [draft.text for draft in new.drafts]) for document, new in fresh]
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
        Document.objects.filter(pk=document.pk).update(
            current=version,
            source=origin.source,
            marker=new.marker,
            problem="",
            deleted_at=None,
            moved_to=None,
            checked_at=now,
            passage_count=len(new.drafts),
            term_count=lengths[document.pk],
            **successions[document.pk],
        )
        payload = {"collection": collection.name, "version": version.number, "content_hash": new.content_hash}
        refs = [audit.ref(collection), audit.ref(document), audit.ref(version)]
        audit.record("document.indexed", actor=origin.actor, payload=payload, refs=refs)
    record_moves(collection.pk, {new.content_hash for _, new in fresh})
    Collection.objects.filter(pk=collection.pk).update(changed_at=now)
    return remarks


def _succession(document: Document, new: NewVersion) -> dict[str, Any]:
    """The document's dates once it has this version, and the version that holds until the first of them."""
    today = timezone.localdate()
    # A date that an admin set stays until the file itself says something new.
    stated = {key: day for key, day in new.dates.items() if day != getattr(document.current, key, None)}
    effective_on = stated.get("effective_on", document.effective_on)
    expires_on = stated.get("expires_on", document.expires_on)
    if effective_on and expires_on and expires_on <= effective_on and not new.dates.get("expires_on"):
        expires_on = None  # That was the end of the version before.
    if document.effective_on and document.effective_on > today:  # A version that never took effect is passed over.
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
            Passage(version=version, position=position, heading=draft.heading, page=draft.page, text=draft.text)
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
