"""Telling a text's names, code words and figures from its other words, and a respelling from a new word."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from rapidfuzz.distance import OSA

from approvals.gate.disclosure.words import telling, words_of

_WORD = re.compile(r"[^\W\d_]+")
_MID_SENTENCE = re.compile(r"(?<=[\w,:])[ \t]+[(\"'“‘*_]*([^\W\d_]+)")
_CODE_WORD = re.compile(
    r"\b(?:pass ?(?:word|phrase|code)|code[ -]?(?:name|word)d?)((?:[^\w.\n]+\w+){1,3})", re.IGNORECASE
)
_LETTERS_PER_SLIP = 6


def secrets_in(text: str, source: str) -> frozenset[str]:
    """The terms of the text that the source has as a name, a code word or a figure."""
    shared = telling(words_of(text).terms) & words_of(source).terms
    if not shared:
        return shared
    names = _terms(word for word in _MID_SENTENCE.findall(f"{source}\n{text}") if not word.islower())
    figures = {term for term in shared if re.search(r"\d", term)}
    return shared & ((names - _lower_case(source)) | _terms(_CODE_WORD.findall(source)) | figures)


def respellings(text: str, own: str) -> Iterator[str]:
    """The words of the text that only correct, join or split some of `own`."""
    words, typed = _WORD.findall(text.lower()), _WORD.findall(own.lower())
    whole, joined = _terms(typed), _terms(map("".join, pairwise(typed)))
    for word in set(words):
        slips = min(2, len(word) // _LETTERS_PER_SLIP)
        if _terms([word]) & joined or any(OSA.distance(word, each, score_cutoff=slips) <= slips for each in set(typed)):
            yield word
    for pair in pairwise(words):
        yield from pair if _terms(["".join(pair)]) & whole else ()


def _terms(words: Iterable[str]) -> frozenset[str]:
    return words_of(" ".join(words)).terms


def _lower_case(source: str) -> frozenset[str]:
    """An address writes a name in lower case too, so it shows nothing."""
    prose = [piece for piece in source.split() if not re.search(r"\w[@./_]\w", piece)]
    return _terms(word for word in _WORD.findall(" ".join(prose)) if word.islower())
