"""From a file's bytes to searchable passages: parse, split, embed, store."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePosixPath

from django.conf import settings
from django.db.models import Exists

from agentdesk.core.errors import Refusal
from agentdesk.core.models import User
from agentdesk.core.values import clean_text
from retrieval import attempts, embedding, parsing
from retrieval.arrivals import Arrivals
from retrieval.citations import cited_by_open_actions
from retrieval.embedding.base import estimate_tokens
from retrieval.index import spaces, vectors, versions
from retrieval.index.splitting import split
from retrieval.index.versions import NewVersion, Origin
from retrieval.models import Collection, Document, DocumentVersion, Source, Space
from retrieval.outcomes import POSTPONED, Outcome, Result
from retrieval.parsing import editions
from retrieval.progress import Progress

_BATCH_PASSAGES = 128
_LONGEST_UNSTORED_SECONDS = 10
LONGEST_NAME = 500
_SAME = "It was read again and gave the same passages, so it has no new version."
_OVERTAKEN = "The document was changed or deleted meanwhile, so this file was not read again."


@dataclass(frozen=True)
class Incoming:
    name: str
    read: Callable[[], bytes]
    """Called once, when the file's turn comes. A refusal that it raises fails this file only."""
    marker: str = ""
    suffix: str = ""
    """The format, such as ".html", where the name does not tell."""

    @classmethod
    def failing(cls, name: str, problem: Refusal) -> "Incoming":
        def read() -> bytes:
            raise problem

        return cls(name, read)


_Batch = list[tuple[NewVersion, Outcome]]


def ingest(
    *,
    collection: Collection,
    files: Iterable[Incoming],
    actor: User | None,
    source: Source | None = None,
    arrivals: Arrivals | None = None,
    rereads_only: bool = False,
    progress: Progress = lambda name, sentence: None,
) -> Iterator[Outcome]:
    """Yield each file's outcome once it is searchable. A file that fails does not stop the others.

    A caller that lists a folder or a source gives its own `arrivals`, and finishes them afterwards.
    """
    origin = Origin(collection, actor, source, arrivals or Arrivals(collection), rereads_only)
    with ThreadPoolExecutor(1) as background:
        run = _Run(origin, background, progress)
        for part in _restricted_first(collection, files):
            for file in part:
                run.add(file)
                yield from run.finished()
            run.flush()
            yield from run.finished()


def _restricted_first(collection: Collection, files: Iterable[Incoming]) -> Iterator[Iterable[Incoming]]:
    """A copy of a restricted file that could not be read is known as one only once that file has been stored."""
    unread = collection.documents.filter(current=None, deleted_at=None)
    may_be_copies = unread.filter(Exists(unread.filter(restricted=True)), restricted=False)
    names, later = set(may_be_copies.values_list("name", flat=True)), []

    def others() -> Iterator[Incoming]:
        for file in files:
            if document_name(file.name) in names:
                later.append(file)
            else:
                yield file

    yield others()
    yield later


def document_name(name: str) -> str:
    """One spelling for a name, whichever system it came from."""
    return re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", clean_text(name))).strip()


class _Run:
    """While one batch is being embedded, the one before it is stored and the next is parsed."""

    def __init__(self, origin: Origin, background: ThreadPoolExecutor, progress: Progress) -> None:
        self.origin, self.background, self.progress = origin, background, progress
        self.space: Space | None = None
        self.keywords_only = ""
        self.count_tokens: Callable[[str], int] = estimate_tokens
        self.limit = embedding.configured().tokens
        self.batch: _Batch = []
        self.embedding: tuple[_Batch, Future[dict[str, embedding.Vectors]] | None] = ([], None)
        self.advanced_at = time.monotonic()
        self.unstored: set[str] = set()
        self.outcomes: list[Outcome] = []

    def add(self, file: Incoming) -> None:
        new, outcome = self._prepare(file)
        if new is None:
            self.outcomes.append(outcome)
        else:
            self.batch.append((new, outcome))
            self.unstored.add(new.name)
        if time.monotonic() - self.advanced_at > _LONGEST_UNSTORED_SECONDS:
            self.flush()
        elif sum(len(waiting.drafts) for waiting, _ in self.batch) >= _BATCH_PASSAGES:
            self._advance()

    def flush(self) -> None:
        self._advance()
        self._advance()

    def finished(self) -> list[Outcome]:
        outcomes, self.outcomes = self.outcomes, []
        return outcomes

    def _prepare(self, file: Incoming) -> tuple[NewVersion | None, Outcome]:
        name = document_name(file.name)
        if not 0 < len(name) <= LONGEST_NAME:
            return None, Outcome(name, Result.FAILED, f"Its name must have 1 to {LONGEST_NAME} characters.")
        document = self.origin.collection.documents.filter(name=name).select_related("current", "source").first()
        if clash := self._clash(name, document):
            return None, Outcome(name, Result.FAILED, clash)
        try:
            content = file.read()
        except Refusal as problem:
            if not self.origin.rereads_only:
                attempts.note_failure(self.origin, name, clean_text(str(problem)))
            return None, Outcome.of_failure(name, clean_text(str(problem)))
        content_hash = hashlib.sha256(content).hexdigest()
        if document and document.current and document.current.content_hash == content_hash:
            return self._reread(document, document.current, file, content)
        if document and document.problem and document.failed_hash == content_hash:
            is_old = document.failed_edition < editions.EDITION
            if not is_old and (document.is_empty or not attempts.may_retry(self.origin, document)):
                Document.objects.filter(pk=document.pk).update(marker=file.marker)
                return None, Outcome.of_failure(name, document.problem)
        elif self.origin.rereads_only and not (document and document.has_unknown_file):
            return None, Outcome(name, Result.UNCHANGED, note=_OVERTAKEN)
        try:
            new = self._read(name, file, content, content_hash, document.current if document else None)
        except Refusal as problem:
            cause = clean_text(str(problem))
            attempts.note_failure(self.origin, name, cause, content_hash=content_hash, marker=file.marker)
            return None, Outcome.of_failure(name, cause)
        return new, Outcome.of_reading(new, Result.UPDATED if new.after else Result.ADDED)

    def _reread(
        self, document: Document, version: DocumentVersion, file: Incoming, content: bytes
    ) -> tuple[NewVersion | None, Outcome]:
        """The file is the current version's, so it is read only if that may give more."""
        attempts.note_present(self.origin, document, file.marker)
        kept = Outcome(document.name, Result.UNCHANGED, "", tuple(version.warnings), document.passage_count)
        if not (document.has_old_reading or (document.reread_problem and attempts.may_retry(self.origin, document))):
            return None, kept
        if document.pk in cited_by_open_actions():
            return None, replace(kept, result=Result.POSTPONED, note=POSTPONED)
        try:
            new = self._read(document.name, file, content, version.content_hash, version)
        except Refusal as problem:
            return None, self._keep(document, kept, clean_text(str(problem)))
        if new.says_the_same_as(version):
            attempts.note_same_reading(self.origin, document, version, new)
            return None, replace(Outcome.of_reading(new, Result.REREAD), note=_SAME)
        if new.time_limit and new.stops_before_the_end_of(version):
            cause = f"In {new.time_limit:g} seconds, less of it was read than before."
            return None, self._keep(document, kept, cause, ran_out_of_time=True)
        return new, Outcome.of_reading(new, Result.REREAD)

    def _keep(self, document: Document, kept: Outcome, cause: str, *, ran_out_of_time: bool = False) -> Outcome:
        """A source is as current as it was, so only a person who handed the file in gets a failure."""
        problem = f"It could not be read again, so the earlier reading stays in search. {cause}"
        attempts.note_failed_rereading(document, problem, ran_out_of_time=ran_out_of_time)
        return kept if self.origin.source else replace(kept, result=Result.FAILED, problem=problem)

    def _read(
        self, name: str, file: Incoming, content: bytes, content_hash: str, after: DocumentVersion | None
    ) -> NewVersion:
        def report(sentence: str) -> None:
            self.progress(name, sentence)
            self.flush()  # This file may take minutes, and the process may be stopped before its end.

        parsed = parsing.parse(name + file.suffix, content, progress=report)
        self._load_embedder()
        title = parsed.title[:500] or re.sub(r"[-_]+", " ", PurePosixPath(name).stem)
        stated = {"effective_on": parsed.effective_on, "expires_on": parsed.expires_on}
        return NewVersion(
            name=name,
            title=title,
            content_hash=content_hash,
            size=len(content),
            drafts=split(parsed, title=title, limit=self.limit, count=self.count_tokens),
            marker=file.marker,
            warnings=list(map(clean_text, parsed.warnings)),
            dates={key: date.fromisoformat(day) if day else None for key, day in stated.items()},
            time_limit=settings.PARSE_SECONDS if parsed.is_cut_short else None,
            after=after,
        )

    def _advance(self) -> None:
        """Start embedding the batch, and store the one before it."""
        (ready, made), batch, self.batch = self.embedding, self.batch, []
        self.embedding = (batch, None)
        if batch and self.space:
            texts = [text for new, _ in batch for text in new.texts]
            known = vectors.known(self.space, texts)
            self.embedding = (batch, self.background.submit(vectors.complete, self.space, texts, known))
        if ready:
            self._store(ready, made)
        self.advanced_at = time.monotonic()

    def _store(self, ready: _Batch, made: Future[dict[str, embedding.Vectors]] | None) -> None:
        try:
            found = made.result() if made else {}
        except embedding.EmbedderUnavailable as error:
            found, self.space, self.keywords_only = {}, None, str(error)
        stored = versions.store(self.origin, [new for new, _ in ready], self.space, found)
        for new, outcome in ready:
            self.unstored.remove(new.name)
            if new.name in stored.postponed:
                self.outcomes.append(Outcome(new.name, Result.POSTPONED, note=POSTPONED))
            elif new.name in stored.overtaken:
                self.outcomes.append(Outcome(new.name, Result.UNCHANGED, note=_OVERTAKEN))
            else:
                remark = stored.remarks.get(new.name, "")
                self.outcomes.append(replace(outcome, keywords_only=self.keywords_only, restriction=remark))

    def _load_embedder(self) -> None:
        if self.space or self.keywords_only:
            return
        try:
            space = spaces.active_space() or spaces.configured_space()
            config = embedding.EmbedderConfig(**space.embedder)
            self.count_tokens = embedding.load(config).count_tokens
            self.space, self.limit = space, min(self.limit, config.tokens)
        except embedding.EmbedderUnavailable as error:
            self.keywords_only = str(error)

    def _clash(self, name: str, document: Document | None) -> str:
        if name in self.unstored:
            return "Another file in this run has the same name."
        if document and not document.deleted_at and document.source not in (None, self.origin.source):
            return f"The source “{document.source}” keeps a document of this name. Change it there."
        return ""
