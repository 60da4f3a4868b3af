"""Whether a file comes from a known document, by its text or by its name."""

import heapq
import re
import zlib
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from django.utils.functional import cached_property

from retrieval.models import Passage
from retrieval.text.shingles import shingles
from retrieval.text.terms import terms
from retrieval.text.tokens import fold, has_digit

_SAMPLE = 512
_SHORT = 60
"""In a text with no more runs of words than this, a few small edits can break most of them."""
_COPY = fold("(?:copy|kopie|kopia|kopi|kopio|copie|copia|копия|コピー|副本|복사본)")
_MARKS = re.compile(
    rf"^{_COPY}(?: \(\d+\))?(?: (?:of|von|van|de|di|av|af))? "  # Copy of pay
    rf"|[ _-]+(?:の)?{_COPY}(?:[ _-]?\d+)?$|(?:の{_COPY}|副本)(?: ?\d+)?$"  # pay - Copy, pay copy 2
    rf"| ?[(\[](?:\d{{1,3}}|[^()]*\b{_COPY}\b[^()]*)[)\]]$"  # pay (1), pay (Ann's conflicted copy)
    r"|\.sync-conflict-.*$"
)
_NUMBER = re.compile(r"[ _-]\d{1,2}$")


class Text:
    def __init__(self, passages: Sequence[str], language: str, *, known: Sequence[str] = ()) -> None:
        """What is `known` already, such as the file's own last version, is no sign of where the rest comes from."""
        whole = _shingles(passages)
        self.size, self.novel = len(whole), whole - _shingles(known)
        self.passages, self.known, self.language = passages, known, language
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

    def vocabulary_shared_with(self, version_id: int, content_hash: str) -> float:
        """How many of the larger one's words both have. It outlasts a change in how rows and figures are written."""
        (size, novel), theirs = self._vocabulary, _vocabulary_of(version_id, content_hash, self.language)
        return len(novel.intersection(theirs)) / max(size, len(theirs), 1)

    @cached_property
    def _vocabulary(self) -> tuple[int, set[int]]:
        whole = _hashed_words(self.passages, self.language)
        return len(whole), whole - _hashed_words(self.known, self.language)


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


@lru_cache(maxsize=10_000)
def _vocabulary_of(version_id: int, content_hash: str, language: str) -> Sequence[int]:
    return array("I", _hashed_words(passages_of(version_id), language))


def _hashed_words(passages: Iterable[str], language: str) -> set[int]:
    return {zlib.crc32(word.encode()) for word in _words(passages, language)}


def _words(passages: Iterable[str], language: str) -> frozenset[str]:
    return frozenset(term for text in passages for term in terms(text, language) if not has_digit(term))


def _shingles(passages: Iterable[str]) -> set[int]:
    return set[int]().union(*map(shingles, passages))


@dataclass(frozen=True)
class FileName:
    """A name, seen through the marks that browsers, file managers and sync clients give to a copy."""

    folder: str
    base: str
    """Without its extension, its case and whatever marks it as a copy."""
    unnumbered: str
    """`pay-2` may be a copy of `pay`, but is just as likely the next after `pay-1`."""

    def is_taken_from(self, original: "FileName") -> bool:
        return original.base in (self.base, self.unnumbered)


@lru_cache(maxsize=10_000)
def file_name(name: str) -> FileName:
    path = PurePosixPath(fold(name))
    base = path.stem
    while (shorter := _MARKS.sub("", base, count=1)) not in (base, ""):
        base = shorter
    return FileName(str(path.parent), base, _NUMBER.sub("", base) or base)
