"""Which function lists which kind of source."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from retrieval.ingestion import Incoming


@dataclass(frozen=True)
class Listing:
    trusted: bool
    """The operator named this source, so it may be an internal address or any folder."""
    markers: Mapping[str, str]
    """Each known document's marker. A file listed with the same one is not read again."""


Lister = Callable[[Any, Listing], Iterable[Incoming]]

listers: dict[str, Lister] = {}


def lists(kind: str) -> Callable[[Lister], Lister]:
    """Register a function that yields all of a source's files, or raises a refusal if it cannot."""

    def register(lister: Lister) -> Lister:
        listers[kind] = lister
        return lister

    return register
