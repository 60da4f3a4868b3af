"""A restriction follows its file to another name.

A file that has a restricted document's content, much of its text or its file name gets that document's readers, in
the transaction that stores it. A file can also be moved and rewritten at once. So where restricted documents come from
a listing, its other new files are closed until the listing ends, and opened then if no restricted one has vanished.
"""

from collections.abc import Collection as Names
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import reduce
from operator import and_

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from retrieval.models import Collection, Document, DocumentVersion, Passage
from retrieval.notices import Notice, notice_given
from retrieval.resemblance import Text, file_name, passages_of
from retrieval.restrictions import Readers, lock_collection, restrict

PATIENCE = timedelta(days=1)
"""For this long after a restricted file has vanished, any new file may be that one."""

_ON_HOLD = "It is closed until its folder or source has been listed to the end, in case it is a restricted file."
_ALIKE = 0.5
_ALIKE_IF_SUSPECT = 0.2
"""Enough where there is another sign: the restricted file has vanished, or has a like name."""
_SAME_WORDS = 2 / 3
_SAME_WORDS_IF_SUSPECT = 1 / 3


@dataclass(frozen=True)
class Arrival:
    document: Document
    """As it is before the file is stored."""
    content_hash: str = ""
    passages: Sequence[str] = ()
    """Neither is known of a file that could not be read."""


@dataclass(frozen=True)
class _Original:
    document: Document
    version_id: int | None
    content_hash: str


class Arrivals:
    """The files of one upload, ingest or sync."""

    def __init__(self, collection: Collection, *, listed_before: Q | None = None, are_records: bool = False) -> None:
        """`listed_before` picks the documents that these files' folder or source has given so far.

        Records are named by their keys, resemble each other and come and go, so only an exact copy of one is followed.
        """
        self.collection, self.are_records = collection, are_records
        self.listed_before = None if are_records else listed_before
        self.found: set[int] = set()

    def admit(self, arrivals: Sequence[Arrival]) -> dict[str, str]:
        """Call it under the collection's lock, before the files are stored. Returns a remark on each that it limits."""
        if not (originals := self._originals()):
            return {}
        holds = self._listed_restricted().exists()
        remarks, doubtful = {}, []
        for arrival in arrivals:
            document = arrival.document
            history = set(document.versions.values_list("content_hash", flat=True))
            is_new = document.current_id is None and arrival.content_hash not in history and not self._is_open(arrival)
            is_own = arrival.content_hash in history and not (document.restricted and document.moved)
            others = [each for each in originals if each.document.pk != document.pk]
            sources, why = ([], "") if is_own else self._origins(arrival, others, is_new)
            if sources and (readers := _inherited(document, sources, has_history=bool(history))) is not None:
                remarks[document.name] = f"It is restricted like {sources[0].name}{why}."
                is_sure = not why and self._all_agree(arrival, sources, readers)
                restrict(document, readers, actor=None, precaution="" if is_sure else remarks[document.name])
                doubtful += [] if is_sure else [document.name]
            elif is_new and holds and not document.restricted:
                restrict(document, Readers(), actor=None, precaution=_ON_HOLD, on_hold=True)
        self._tell(doubtful)
        return remarks

    @transaction.atomic
    def finish(self, listed: Names[str], *, is_whole: bool = True, patience: timedelta = PATIENCE) -> list[str]:
        """Open the files that were on hold, unless one may be a restricted file. Returns those that stay closed."""
        lock_collection(self.collection)
        documents, now = self.collection.documents, timezone.now()
        waiting = [each for each in documents.filter(on_hold=True) if each.name in listed]
        back = documents.filter(Q(moved=True) | Q(vanished_at__isnull=False), deleted_at=None)
        back.filter(pk__in=[each.pk for each in back if each.name in listed]).update(moved=False, vanished_at=None)
        unlisted = [each for each in self._listed_restricted() if each.name not in listed]
        lost = [each for each in unlisted if each.pk not in self.found]
        if is_whole:
            documents.filter(pk__in={each.pk for each in unlisted} & self.found).update(moved=True, vanished_at=None)
            documents.filter(pk__in=[each.pk for each in lost], vanished_at=None).update(vanished_at=now)
        if not (recent := [each.name for each in lost if now - (each.vanished_at or now) < patience]):
            for document in waiting:
                restrict(document, None, actor=None)
            return []
        if is_whole:
            why = f"Nobody may read it yet: it may be the restricted {min(recent)}, which has vanished."
            for document in waiting:
                restrict(document, Readers(), actor=None, precaution=why)
            self._tell([document.name for document in waiting])
        return [document.name for document in waiting]

    def _restricted(self) -> QuerySet[Document]:
        """Not one that was found under another name: the document of that name speaks for it now."""
        return self.collection.documents.filter(restricted=True, on_hold=False, moved=False)

    def _listed_restricted(self) -> QuerySet[Document]:
        is_expected = Q(deleted_at=None) | Q(vanished_at__isnull=False)
        return self._restricted().filter(is_expected, self.listed_before or Q(pk=0))

    def _originals(self) -> list[_Original]:
        newest = DocumentVersion.objects.filter(document=OuterRef("pk")).order_by("-number")[:1]
        rows = self._restricted().annotate(
            newest=Subquery(newest.values("pk")), content_hash=Subquery(newest.values("content_hash"))
        )
        return [_Original(row, row.newest, row.content_hash) for row in rows.order_by("name")]

    def _origins(self, arrival: Arrival, originals: Sequence[_Original], is_new: bool) -> tuple[list[Document], str]:
        """The restricted documents that a file seems to come from, and how it shows unless it is an exact copy."""
        versions = DocumentVersion.objects.filter(
            document__collection=self.collection, document__restricted=True, content_hash=arrival.content_hash
        )
        ids = set(versions.values_list("document", flat=True))
        if same := [each.document for each in originals if each.document.pk in ids]:
            self.found |= {each.pk for each in same}
            return [each for each in same if not each.deleted_at] or same, ""
        if self.are_records:
            return [], ""
        known = [] if arrival.document.moved else passages_of(arrival.document.current_id)
        name, language = file_name(arrival.document.name), self.collection.language
        like_named = [
            each for each in originals if is_new and file_name(each.document.name).unnumbered == name.unnumbered
        ]
        # Text that open documents have too, such as a footer, says nothing. Finding it is slow, so it comes second.
        if alike := _alike(Text(arrival.passages, language, known=known), originals, like_named):
            known += self._open_among(arrival.passages)
            alike = _alike(Text(arrival.passages, language, known=known), originals, like_named)
        if alike and alike[0][0] >= _ALIKE:
            self.found.add(alike[0][1].pk)
            return [document for _, document in alike], ", since it has much of its text"
        # A slight likeness to one document must not let a file escape the readers of another, whose name it has.
        namesakes = [each.document for each in originals if is_new and _is_named_after(arrival.document, each.document)]
        why = ", since it has its file name" if namesakes else ", since it has some of its text"
        return [*namesakes, *(document for _, document in alike)], why

    def _is_open(self, arrival: Arrival) -> bool:
        """Whether the whole collection has been given this very file, so that it cannot be a restricted one."""
        documents = self.collection.documents.filter(restricted=False).exclude(moved_to__restricted=True)
        not_withdrawn = Q(deleted_at=None) | Q(source__isnull=False)
        return documents.filter(not_withdrawn, versions__content_hash=arrival.content_hash).exists()

    def _all_agree(self, arrival: Arrival, sources: Sequence[Document], readers: Readers) -> bool:
        """Whether every document with this content has these readers, so that nobody needs to be asked."""
        twins = self.collection.documents.filter(restricted=False, current__content_hash=arrival.content_hash)
        return all(Readers.of(each) == readers for each in sources) and not twins.exists()

    def _open_among(self, passages: Sequence[str]) -> list[str]:
        documents = self.collection.documents.filter(restricted=False)
        rows = Passage.objects.filter(version__document__in=documents, version__document__current=F("version"))
        return list(rows.filter(text__in=passages).values_list("text", flat=True).distinct())

    def _tell(self, names: Sequence[str]) -> None:
        if names:
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            text = f"{names[0]}{more} may be a restricted file under another name. Say who may read it."
            path = reverse("retrieval:precautions", args=[self.collection.pk])
            notice_given.fire(Notice(f"New files in {self.collection} were restricted as a precaution", text, path))


def _alike(text: Text, originals: Sequence[_Original], like_named: Sequence[_Original]) -> list[tuple[float, Document]]:
    """The most alike first."""
    alike = []
    for each in originals:
        if each.version_id is None:
            continue
        is_suspect = bool(each.document.vanished_at) or each in like_named
        enough, enough_words = (_ALIKE_IF_SUSPECT, _SAME_WORDS_IF_SUSPECT) if is_suspect else (_ALIKE, _SAME_WORDS)
        share = text.share_with(each.version_id, each.content_hash)
        words = text.words_shared_with(each.version_id, each.content_hash, at_least=2 if is_suspect else 3)
        if each.document.has_old_reading or each.document.reread_problem:  # Today's readers may word it otherwise.
            words = max(words, text.vocabulary_shared_with(each.version_id, each.content_hash))
        if share >= enough or words >= enough_words:
            alike.append((share, each.document))
    return sorted(alike, key=lambda pair: -pair[0])


def _is_named_after(document: Document, original: Document) -> bool:
    """Many folders have a README, so in another folder a name alone counts only once the original is gone."""
    name, theirs = file_name(document.name), file_name(original.name)
    is_gone = bool(original.deleted_at or original.vanished_at)
    return name.is_taken_from(theirs) and (is_gone or name.folder == theirs.folder)


def _inherited(document: Document, sources: Sequence[Document], *, has_history: bool) -> Readers | None:
    """Only those who may read every source. None if the document's own readers already do."""
    readers = reduce(and_, map(Readers.of, sources))
    if not document.restricted or document.on_hold or document.moved or (document.precaution and not has_history):
        return readers
    if not has_history:  # Its readers were named for this very file.
        return None
    own = Readers.of(document)
    return None if own & readers == own else own & readers
