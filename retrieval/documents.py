"""Reading a whole document, and changing who may read it, when it holds and whether it exists."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import audit
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.models import User
from agentdesk.core.sentences import say
from retrieval import rights
from retrieval.cautions import PARTLY_READ, SCAN
from retrieval.index import postings, succession
from retrieval.ingestion import document_name
from retrieval.models import Collection, Document, DocumentVersion
from retrieval.restrictions import Readers, record_moves, restrict
from retrieval.search.hits import hits_of
from retrieval.search.results import Hit
from retrieval.text.outline import without_repeats


@dataclass(frozen=True)
class WholeDocument:
    document: str
    title: str
    hits: tuple[Hit, ...]
    """Every passage, in order, so that any of them can be cited."""

    @property
    def text(self) -> str:
        """Cautions are written as headings, so that nothing quotes them as the document's words."""
        lines, heading = [f"# {PARTLY_READ}"] if self.hits[0].partly_read else [], ""
        for previous, hit in zip((None, *self.hits), self.hits, strict=False):
            above = ([] if hit.heading in (heading, "") else [hit.heading]) + [SCAN] * hit.ocr
            goes_on = hit.heading == heading and not hit.ocr
            text = without_repeats(previous.text, hit.text) if previous and goes_on else hit.text
            lines.append("\n".join([*(f"## {line}" for line in above), text]))
            heading = hit.heading
        return "\n\n".join(lines)


def read_document(*, reader: User, collections: Sequence[Collection], name: str) -> WholeDocument:
    """Find a document by its path, file name or title. One that the reader may not see is not found."""
    name = document_name(name)
    usable = rights.in_force() & ~rights.too_old(collections)
    documents = rights.readable_documents(reader).filter(usable, collection__in=collections)
    close = documents.filter(
        Q(name__icontains=name) | Q(current__title__iexact=name) | Q(previous__title__iexact=name)
    ).select_related("current", "previous")
    matches = list(documents.filter(name=name)) or [each for each in close if name.casefold() in _names_of(each)]
    if not matches:
        raise NotFound(say("problem.no_such_document", name=name))
    if len(matches) > 1:
        choices = ", ".join(f"{each.name} in {each.collection}" for each in matches[:5])
        raise InvalidInput(say("problem.several_documents", name=name, places=choices))
    hits = hits_of(matches[0].previous_id if matches[0].has_waiting_version else matches[0].current_id)
    return WholeDocument(matches[0].name, hits[0].title, tuple(hits))


def _names_of(document: Document) -> set[str]:
    path = PurePosixPath(document.name)
    title = document.version_today.title if document.version_today else ""
    return {name.casefold() for name in (document.name, path.name, path.stem, title)}


@transaction.atomic
def delete_documents(*, documents: QuerySet[Document], actor: User | None) -> int:
    """Take documents out of search. Their versions stay, for the answers and actions that cited them."""
    now = timezone.now()
    Collection.objects.filter(pk__in=documents.values("collection")).update(changed_at=now)
    doomed = list(documents.filter(deleted_at=None).select_for_update(no_key=True))
    postings.remove(document.pk for document in doomed)
    emptied = {"current": None, "passage_count": 0, "term_count": 0, "marker": "", "problem": ""}
    emptied |= {"failed_hash": "", "reread_problem": "", "retry_at": None}
    emptied |= {"previous": None, "previous_passage_count": 0, "previous_term_count": 0}
    Document.objects.filter(pk__in=[document.pk for document in doomed]).update(deleted_at=now, **emptied)
    last = DocumentVersion.objects.filter(pk__in=[document.current_id for document in doomed])
    for collection_id in {document.collection_id for document in doomed}:
        record_moves(collection_id, set(last.values_list("content_hash", flat=True)))
    for document in doomed:
        audit.record("document.deleted", actor=actor, refs=[audit.ref(document)])
    return len(doomed)


@transaction.atomic
def set_readers(
    *,
    document: Document,
    restricted: bool,
    groups: Iterable[Group] = (),
    users: Iterable[User] = (),
    actor: User | None,
) -> None:
    """A restricted document is read by those who may read its collection and are also named here."""
    restrict(document, Readers(frozenset(groups), frozenset(users)) if restricted else None, actor=actor)


@transaction.atomic
def set_dates(*, document: Document, effective_on: date | None, expires_on: date | None, actor: User | None) -> None:
    if effective_on and expires_on and expires_on <= effective_on:
        raise InvalidInput("A document must expire after it takes effect.")
    dates = {"effective_on": effective_on, "expires_on": expires_on}
    Collection.objects.filter(pk=document.collection_id).update(changed_at=timezone.now())
    Document.objects.filter(pk=document.pk).update(**dates)
    succession.settle(document)
    audit.record("document.dates_set", actor=actor, payload=dates, refs=[audit.ref(document)])
