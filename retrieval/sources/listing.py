"""What a kind of source is given. Its function yields all the source's files, or notes a gap, or refuses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from django.db.models import QuerySet

from retrieval.files import is_document, is_litter
from retrieval.models import DocumentVersion


@dataclass(frozen=True)
class Listing:
    trusted: bool
    """The operator named this source, so it may be an internal address or any folder."""
    markers: Mapping[str, str]
    """Each known document's marker. A file listed with the same one is not fetched, unless that is empty."""
    versions: QuerySet[DocumentVersion]
    """What each known document says now."""
    keep_alive: Callable[[], None]
    """To be called during long work that yields no file."""
    gaps: list[str] = field(default_factory=list)
    """Add a sentence for each part that could not be listed. The rest is indexed, and nothing is removed."""
    skipped: list[str] = field(default_factory=list)
    """The names of the files that are of no kind that can be read."""

    def takes(self, name: str) -> bool:
        """Whether a file is a document. One that is not is noted, unless it is litter or a folder."""
        if not is_document(name) and not is_litter(name) and name.rpartition("/")[2]:
            self.skipped.append(name)
        return is_document(name)
