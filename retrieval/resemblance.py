"""How much of a file's text comes from a known document."""

import heapq
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache

from retrieval.models import Passage
from retrieval.text.shingles import shingles

_SAMPLE = 512


class Text:
    def __init__(self, passages: Iterable[str], *, known: Iterable[str] = ()) -> None:
        """What is `known` already, such as the file's own last version, is no sign of where the rest comes from."""
        whole = _shingles(passages)
        self.size, self.novel = len(whole), whole - _shingles(known)

    def share_with(self, version_id: int, content_hash: str) -> float:
        """How much of the shorter of the two is in the other. For a long document it is estimated from a sample."""
        size, sample = _sample(version_id, content_hash)
        if not (sample and self.size):
            return 0
        return len(self.novel.intersection(sample)) * size / len(sample) / min(size, self.size)


def passages_of(version_id: int | None) -> list[str]:
    return list(Passage.objects.filter(version=version_id).values_list("text", flat=True)) if version_id else []


@lru_cache(maxsize=10_000)
def _sample(version_id: int, content_hash: str) -> tuple[int, Sequence[int]]:
    """Versions never change. The hash is in the key since a restore can give an id to another version."""
    whole = _shingles(passages_of(version_id))
    return len(whole), array("I", heapq.nsmallest(_SAMPLE, whole))


def _shingles(passages: Iterable[str]) -> set[int]:
    return set[int]().union(*map(shingles, passages))
