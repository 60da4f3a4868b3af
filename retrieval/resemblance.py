"""How much of a file's text comes from a known document."""

import heapq
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache

from retrieval.models import Passage
from retrieval.text.shingles import shingles
from retrieval.text.terms import terms
from retrieval.text.tokens import has_digit

_SAMPLE = 512
_SHORT = 60
"""In a text with no more runs of words than this, a few small edits can break most of them."""


class Text:
    def __init__(self, passages: Sequence[str], language: str, *, known: Sequence[str] = ()) -> None:
        """What is `known` already, such as the file's own last version, is no sign of where the rest comes from."""
        whole = _shingles(passages)
        self.size, self.novel = len(whole), whole - _shingles(known)
        self.language = language
        self.words = _words(passages, language) if self.size <= _SHORT else frozenset()
        self.novel_words = self.words and self.words - _words(known, language)

    def share_with(self, version_id: int, content_hash: str) -> float:
        """How much of the shorter of the two is in the other. For a long document it is estimated from a sample."""
        size, sample = _sample(version_id, content_hash)
        if not (sample and self.size):
            return 0
        return len(self.novel.intersection(sample)) * size / len(sample) / min(size, self.size)

    def words_shared_with(self, version_id: int, content_hash: str, *, at_least: int) -> float:
        """The same by single words, in any order and whatever the figures. It is 0 unless both texts are short."""
        if not (self.words and (theirs := _words_if_short(version_id, content_hash, self.language))):
            return 0
        shared, (fewer, more) = len(self.novel_words & theirs), sorted([len(self.words), len(theirs)])
        return shared / fewer if shared >= min(at_least, more) else 0


def passages_of(version_id: int | None) -> list[str]:
    return list(Passage.objects.filter(version=version_id).values_list("text", flat=True)) if version_id else []


@lru_cache(maxsize=10_000)
def _sample(version_id: int, content_hash: str) -> tuple[int, Sequence[int]]:
    """Versions never change. The hash is in the key since a restore can give an id to another version."""
    whole = _shingles(passages_of(version_id))
    return len(whole), array("I", heapq.nsmallest(_SAMPLE, whole))


@lru_cache(maxsize=10_000)
def _words_if_short(version_id: int, content_hash: str, language: str) -> frozenset[str]:
    is_short = _sample(version_id, content_hash)[0] <= _SHORT
    return _words(passages_of(version_id) if is_short else [], language)


def _words(passages: Iterable[str], language: str) -> frozenset[str]:
    return frozenset(term for text in passages for term in terms(text, language) if not has_digit(term))


def _shingles(passages: Iterable[str]) -> set[int]:
    return set[int]().union(*map(shingles, passages))
