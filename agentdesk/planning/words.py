"""Words as the planners compare them."""

import re
from collections.abc import Collection
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from retrieval.text.stopwords import STOP_WORDS
from retrieval.text.terms import terms

_WORD = re.compile(r"[^\W\d_]+")
_VALUE = re.compile(r"\S*[\d@]\S*")
_SHORTEST_TYPO = 4
_LONGEST_PHRASE = 200


@lru_cache(maxsize=4096)
def spaced(name: str) -> str:
    """`getOrder`, `get_order` and `get-order` as "get order"."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def stems(text: str) -> set[str]:
    return set(_stems_of_phrase(text) if len(text) <= _LONGEST_PHRASE else _stems(text))


def _stems(text: str) -> list[str]:
    return terms(text.replace("_", " "), "english")


_stems_of_phrase = lru_cache(maxsize=8192)(_stems)


def without_values(text: str) -> str:
    """Ids, amounts and addresses say which record is meant, and only blur what is wanted."""
    return " ".join(_VALUE.sub(" ", text).split())


def respelled(text: str, known: Collection[str]) -> str:
    """The text with each word that is one slip away from a known word put right."""

    def nearest(found: re.Match[str]) -> str:
        word = found[0].lower()
        if len(word) < _SHORTEST_TYPO or word in known or word in STOP_WORDS["english"]:
            return found[0]
        close = process.extract(word, known, scorer=OSA.distance, score_cutoff=1 + (len(word) > 8), limit=None)
        # Short words are one letter from many others: only a dropped or swapped letter counts there.
        fitting = [
            (distance, other)
            for other, distance, _ in close
            if len(word) > 5 or sorted(word) == sorted(other) or (len(other) > len(word) and other[0] == word[0])
        ]
        return min(fitting)[1] if fitting else found[0]

    return _WORD.sub(nearest, text)
