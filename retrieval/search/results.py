"""What a search returns."""

from dataclasses import dataclass
from datetime import datetime

from retrieval.index.splitting import with_context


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
