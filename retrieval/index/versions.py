"""Storing new versions. Each replaces the one before it, in the index too, in one transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from agentdesk.core import audit, timeouts
from agentdesk.core.models import User
from retrieval.embedding import Vectors
from retrieval.index import postings, vectors
from retrieval.index.splitting import Draft, with_context
from retrieval.models import Collection, Document, DocumentVersion, Passage, Source, Space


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
    source: Source | None = None


@transaction.atomic
def store(origin: Origin, batch: Sequence[NewVersion], space: Space | None, made: Mapping[str, Vectors]) -> None:
    """With no space, the passages are found by their words until a worker can embed them."""
    now = timezone.now()
    timeouts.allow_long_transaction()
    # This row lock orders the writers of one collection, and keeps its language still meanwhile.
    collection = Collection.objects.select_for_update(no_key=True).get(pk=origin.collection.pk)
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
    postings.remove(document.pk for document, _ in fresh if document.current_id)
    versions = _add_versions(origin, fresh)
    entries = _add_passages(fresh, versions)
    lengths = postings.add(collection, entries)
    if space is not None and Space.objects.filter(pk=space.pk).exists():
        vectors.add(space, entries, made)
    for (document, new), version in zip(fresh, versions, strict=True):
        # A date that an admin set stays until the file itself says something new.
        dates = {key: day for key, day in new.dates.items() if day != getattr(document.current, key, None)}
        Document.objects.filter(pk=document.pk).update(
            current=version,
            source=origin.source,
            marker=new.marker,
            problem="",
            deleted_at=None,
            checked_at=now,
            passage_count=len(new.drafts),
            term_count=lengths[document.pk],
            **dates,
        )
        payload = {"collection": collection.name, "version": version.number, "content_hash": new.content_hash}
        refs = [audit.ref(collection), audit.ref(document), audit.ref(version)]
        audit.record("document.indexed", actor=origin.actor, payload=payload, refs=refs)
    Collection.objects.filter(pk=collection.pk).update(changed_at=now)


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
