"""Correcting a question's typos to words that the reader's documents have."""

import re
import string
from collections.abc import Iterator, Mapping

from agentdesk.core.sentences import is_worded, say
from retrieval.embedding import configured, load
from retrieval.search import bm25
from retrieval.search.corpus import Corpus
from retrieval.text.terms import stems, terms

# A capital may start a name, and the nearest other name is the wrong person.
_WORD = re.compile(r"(?<![\w@./-])[a-z]{5,20}(?![\w@/-])")
_MOST_WORDS = 3


def corrections(corpus: Corpus, query: str, frequencies: Mapping[str, int]) -> dict[str, str]:
    """Each word that no document has, and the commonest one that is a single slip away."""
    language = corpus.collections[0].language
    unknown = [
        word for word in _WORD.findall(query) if any(frequencies.get(term) == 0 for term in terms(word, language))
    ]
    suspects = [word for word in unknown if not _is_ordinary(word)][:_MOST_WORDS]
    return {word: meant for word in suspects if (meant := _meant(corpus, word, language))}


def corrected(query: str, found: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: found.get(word[0], word[0]), query)


def notes_on(found: Mapping[str, str]) -> list[str]:
    return [say("note.spelling", typed=typed, meant=meant) for typed, meant in found.items()]


def is_note(text: str) -> bool:
    """Runs store a search's notes as plain sentences, and these are the ones that call for no care."""
    return is_worded(text, "note.spelling")


def _meant(corpus: Corpus, word: str, language: str) -> str:
    stem_of = stems(_slips(word), language)
    counts = bm25.frequencies(corpus, set(stem_of.values()))
    known = [option for option, stem in stem_of.items() if counts[stem]]
    return max(known, key=lambda option: (counts[stem_of[option]], _is_ordinary(option)), default="")


def _is_ordinary(word: str) -> bool:
    """The embedder's vocabulary serves as a dictionary: "stock" is no typo for "stick", even if no document has it."""
    config = configured()
    return bool(config.url) or load(config).count_tokens(word) == 1


def _slips(word: str) -> Iterator[str]:
    """People seldom mistype a word's first letter."""
    for place in range(1, len(word) + 1):
        start, rest = word[:place], word[place:]
        yield start + rest[1:]
        yield start + rest[1:2] + rest[:1] + rest[2:]
        for letter in string.ascii_lowercase:
            yield start + letter + rest
            yield start + letter + rest[1:]
