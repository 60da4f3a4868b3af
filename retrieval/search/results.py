"""What a search returns: hits, and the statements in each."""

from dataclasses import dataclass
from datetime import datetime

from retrieval.index.splitting import with_context
from retrieval.text.sentences import sentences


@dataclass(frozen=True)
class Hit:
    passage_id: int
    version_id: int
    document_id: int
    collection: str
    document: str
    """The file's name, or its path relative to the folder that was ingested."""
    title: str
    heading: str
    page: int | None
    text: str
    score: float
    """From 0 to 1, and comparable only within one search."""
    checked_at: datetime
    position: int = 0
    language: str = "english"
    version_number: int = 1
    ocr: bool = False
    """Its text, or `before` or `after`, was read from a picture."""
    partly_read: bool = False
    """Something else in its file could not be read."""
    before: str = ""
    after: str = ""
    """`before` and `after` hold the neighbouring passages, if the search asked for them."""

    @property
    def text_with_context(self) -> str:
        return with_context(self.title, self.heading, self.text)


@dataclass(frozen=True)
class Results:
    hits: tuple[Hit, ...] = ()
    sufficient: bool = False
    strength: float = 0.0
    """From 0 to 1: how well the best passages support the question."""
    notes: tuple[str, ...] = ()
    """Sentences for the person who asked, about anything that weakened the search."""
    embedder_failed: bool = False
    """The same search may do better in a moment."""


@dataclass(frozen=True)
class Statement:
    """A sentence or table row of a hit, which is what supports an answer and what is quoted."""

    hit: Hit
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.hit.text[self.start : self.end]

    @property
    def with_heading(self) -> str:
        return f"{(self.hit.heading.rpartition(' › ')[2] or self.hit.title)[:120]}. {self.text[:400]}"


def statements(hit: Hit) -> list[Statement]:
    found, end = [], 0
    for line in hit.text.split("\n"):
        for text in [line] if " | " in line else sentences(line):
            if (start := hit.text.find(text, end)) >= 0:
                end = start + len(text)
                found.append(Statement(hit, start, end))
    return found
