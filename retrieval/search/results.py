"""What a search returns: hits, and the statements in each."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from connectors.names import shown_name
from retrieval.index.splitting import with_context
from retrieval.models import Collection
from retrieval.text.outline import Line, read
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
    nearness: float | None = None
    """To the question in meaning, from 0 to 1. None if vectors were not searched."""

    @property
    def collection_title(self) -> str:
        return shown_name(Collection, self.collection)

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
    searched: int = 0
    """How many passages there were to choose from."""


@dataclass(frozen=True)
class Statement:
    """A sentence or table row of a hit, which is what supports an answer and what is quoted."""

    hit: Hit
    start: int
    end: int
    line: Line

    @property
    def text(self) -> str:
        return self.hit.text[self.start : self.end]

    @property
    def conditions(self) -> str:
        """The sentences that introduce it."""
        return " ".join(
            sentences(line.text)[-1]
            for line in self.line.above
            if line.opens or line.style or line.is_label or line.indent < self.line.indent
        )

    @property
    def with_heading(self) -> str:
        heading = (self.hit.heading.rpartition(" › ")[2] or self.hit.title)[:120]
        return " ".join(filter(None, [f"{heading}.", self.conditions[-200:], self.text[:400]]))


def statements(hit: Hit) -> list[Statement]:
    return [Statement(hit, *each) for each in _split(hit.text)]


@lru_cache(maxsize=256)
def _split(passage: str) -> tuple[tuple[int, int, Line], ...]:
    """A reply reads the same passages again to judge, to score and to quote them."""
    found, end = [], 0
    for line in read(passage):
        for text in [line.text] if line.is_row else sentences(line.text):
            start = passage.index(text, end)
            end = start + len(text)
            found.append((start, end, line))
    return tuple(found)
