"""From a file's bytes to searchable passages: parse, split, embed, store."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.utils import timezone

from agentdesk.core.errors import Refusal
from agentdesk.core.models import User
from agentdesk.core.values import clean_text
from retrieval import embedding, parsing
from retrieval.arrivals import Arrival, Arrivals
from retrieval.embedding.base import estimate_tokens
from retrieval.index import spaces, vectors, versions
from retrieval.index.splitting import split
from retrieval.index.versions import NewVersion, Origin
from retrieval.models import Collection, Document, Source, Space
from retrieval.parsing.blocks import NO_TEXT
from retrieval.restrictions import lock_collection

_BATCH_PASSAGES = 128
LONGEST_NAME = 500


class Result(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    EMPTY = "empty"
    FAILED = "failed"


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


@dataclass(frozen=True)
class Outcome:
    name: str
    result: Result
    problem: str = ""
    warnings: tuple[str, ...] = ()
    passages: int = 0
    keywords_only: str = ""
    """Why its passages have no vectors yet."""
    restriction: str = ""
    """Why it was restricted, though nobody asked for that."""

    @property
    def remarks(self) -> str:
        return " ".join(filter(None, [self.problem, *self.warnings, self.restriction]))


_Batch = list[tuple[NewVersion, Outcome]]


def ingest(
    *,
    collection: Collection,
    files: Iterable[Incoming],
    actor: User | None,
    source: Source | None = None,
    arrivals: Arrivals | None = None,
) -> Iterator[Outcome]:
    """Yield each file's outcome once it is searchable. A file that fails does not stop the others.

    A caller that lists a folder or a source gives its own `arrivals`, and finishes them afterwards.
    """
    run = _Run(Origin(collection, actor, source, arrivals or Arrivals(collection)))
    batch: _Batch = []
    with ThreadPoolExecutor(1) as background:
        for file in files:
            new, outcome = run.prepare(file)
            if new is None:
                yield outcome
                continue
            batch.append((new, outcome))
            if sum(len(waiting.drafts) for waiting, _ in batch) >= _BATCH_PASSAGES:
                yield from run.advance(batch, background)
                batch = []
        yield from run.advance(batch, background)
        yield from run.advance([], background)


def tally(results: Mapping[Any, int]) -> str:
    """Counts in words, such as: 3 added, 1 failed."""
    return ", ".join(f"{count} {result}" for result, count in results.items() if count)


def document_name(name: str) -> str:
    """One spelling for a name, whichever system it came from."""
    return re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", clean_text(name))).strip()


class _Run:
    """While one batch is being embedded, the one before it is stored and the next is parsed."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.space: Space | None = None
        self.keywords_only = ""
        self.count_tokens: Callable[[str], int] = estimate_tokens
        self.limit = embedding.configured().tokens
        self.embedding: tuple[_Batch, Future[dict[str, embedding.Vectors]] | None] = ([], None)
        self.unstored: set[str] = set()

    def prepare(self, file: Incoming) -> tuple[NewVersion | None, Outcome]:
        name = document_name(file.name)
        if not 0 < len(name) <= LONGEST_NAME:
            return None, Outcome(name, Result.FAILED, f"Its name must have 1 to {LONGEST_NAME} characters.")
        document = self.origin.collection.documents.filter(name=name).select_related("current", "source").first()
        if clash := self._clash(name, document):
            return None, Outcome(name, Result.FAILED, clash)
        try:
            content = file.read()
            content_hash = hashlib.sha256(content).hexdigest()
            if document and versions.holds(document, content_hash):
                changes = {"checked_at": timezone.now(), "marker": file.marker, "source": self.origin.source}
                Document.objects.filter(pk=document.pk).update(problem="", **changes)
                return None, Outcome(name, Result.UNCHANGED, passages=document.passage_count)
            parsed = parsing.parse(name + file.suffix, content)
        except Refusal as problem:
            self._note_failure(name, cause := clean_text(str(problem)))
            return None, Outcome(name, Result.EMPTY if cause == NO_TEXT else Result.FAILED, cause)
        self._load_embedder()
        title = parsed.title[:500] or re.sub(r"[-_]+", " ", PurePosixPath(name).stem)
        stated = {"effective_on": parsed.effective_on, "expires_on": parsed.expires_on}
        dates = {key: date.fromisoformat(day) if day else None for key, day in stated.items()}
        drafts = split(parsed, title=title, limit=self.limit, count=self.count_tokens)
        new = NewVersion(name, title, content_hash, len(content), drafts, file.marker, parsed.warnings, dates)
        self.unstored.add(name)
        result = Result.UPDATED if document and document.current_id else Result.ADDED
        return new, Outcome(name, result, warnings=tuple(parsed.warnings), passages=len(drafts))

    def advance(self, batch: _Batch, background: ThreadPoolExecutor) -> Sequence[Outcome]:
        """Start embedding this batch, and store the one before it."""
        (ready, made), self.embedding = self.embedding, (batch, None)
        if batch and self.space:
            texts = [text for new, _ in batch for text in new.texts]
            known = vectors.known(self.space, texts)
            self.embedding = (batch, background.submit(vectors.complete, self.space, texts, known))
        if not ready:
            return []
        try:
            found = made.result() if made else {}
        except embedding.EmbedderUnavailable as error:
            found, self.space, self.keywords_only = {}, None, str(error)
        remarks = versions.store(self.origin, [new for new, _ in ready], self.space, found)
        self.unstored -= {new.name for new, _ in ready}
        return [
            replace(outcome, keywords_only=self.keywords_only, restriction=remarks.get(outcome.name, ""))
            for _, outcome in ready
        ]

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

    @transaction.atomic
    def _note_failure(self, name: str, problem: str) -> None:
        """An earlier version stays in search, but is no longer known to be current."""
        first = {"source": self.origin.source, "checked_at": timezone.now()}
        document, is_new = lock_collection(self.origin.collection).documents.get_or_create(name=name, defaults=first)
        if is_new or document.deleted_at:  # Its name alone may say what is restricted.
            self.origin.arrivals.admit([Arrival(document)])
        Document.objects.filter(pk=document.pk).update(problem=problem, marker="", deleted_at=None, moved_to=None)
        Collection.objects.filter(pk=self.origin.collection.pk).update(changed_at=timezone.now())
