"""The terms that BM25 counts."""

import re
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache

import Stemmer

from retrieval.text.stopwords import STOP_WORDS
from retrieval.text.tokens import has_digit, is_unspaced, parts, tokens

WHOLE_CODE = "#"
NO_STEMMING = "other"
LANGUAGES = (*(name for name in Stemmer.algorithms() if "porter" not in name), NO_STEMMING)

_LONGEST = 80
_ACRONYM = re.compile(r"(?<![A-Z] )\b(?:IT|US|WHO)\b(?! [A-Z]{2})")
_stemming = threading.Lock()


def terms(text: str, language: str) -> list[str]:
    found = [term for token in tokens(text) for term in _terms_of(token, language)]
    # Capitals turn these stop words into names.
    return found + _ACRONYM.findall(text)


def stems(words: Iterable[str], language: str) -> dict[str, str]:
    """The term of each plain lower-case word that has one. Made-up words would only crowd what `terms` remembers."""
    kept = [word for word in words if word not in STOP_WORDS.get(language, ())]
    with _stemming:
        return dict(zip(kept, kept if language == NO_STEMMING else _stemmer(language).stemWords(kept), strict=True))


@lru_cache(maxsize=50_000)
def _terms_of(token: str, language: str) -> tuple[str, ...]:
    return tuple(term[:_LONGEST] for term in _expand(token, language))


def _expand(token: str, language: str) -> Iterator[str]:
    if is_unspaced(token):
        yield from (token[start : start + 2] for start in range(max(1, len(token) - 1)))
        return
    pieces = parts(token)
    if len(pieces) > 1 and has_digit(token):
        yield WHOLE_CODE + "-".join(pieces)  # One term for a code, however it was punctuated.
    for piece in pieces:
        if has_digit(piece):
            yield piece
        elif piece not in STOP_WORDS.get(language, ()):
            yield _stem(piece, language)


def _stem(word: str, language: str) -> str:
    if language == NO_STEMMING:
        return word
    with _stemming:  # A Snowball stemmer keeps state between calls.
        return str(_stemmer(language).stemWord(word))


@lru_cache
def _stemmer(language: str) -> "Stemmer.Stemmer":
    return Stemmer.Stemmer(language, 0)
