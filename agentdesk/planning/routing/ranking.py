"""How near a request is to each tool, by the meaning and the words of its name, description and examples."""

import math
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.words import respelled, spaced, stems, without_values, words
from retrieval import embedding
from retrieval.embedding import EmbedderConfig, Vectors

# How many catalogues have their tables ready. Making them again needs no embedding, and takes a few milliseconds.
KEPT_CATALOGUES = 16
_LONGEST = 400
_KEYWORDS = 0.2
_embedding = threading.Lock()

Phrases = tuple[str, ...]
Places = NDArray[np.intp]


def nearness(text: str, catalogue: Catalogue) -> Vectors:
    """A score for each capability, in the catalogue's order: about 0.3 for a loose match and 0.7 for a close one."""
    if not catalogue.all:
        return np.zeros(0, dtype=np.float32)
    typed = without_values(text)[:_LONGEST]
    corrected = respelled(typed, _keywords(catalogue)[0])
    scores = _by_words(corrected, catalogue)
    try:
        if typed:
            scores = (1 - _KEYWORDS) * _by_meaning(typed, corrected, catalogue) + _KEYWORDS * scores
    except embedding.EmbedderUnavailable:
        scores = 0.8 * scores
    return scores


def nearest(text: str, catalogue: Catalogue, most: int) -> list[tuple[Capability, float]]:
    scores = nearness(text, catalogue)
    return [(catalogue.all[place], float(scores[place])) for place in best_first(scores)[:most]]


def best_first(scores: Vectors) -> Places:
    return np.argsort(-scores, kind="stable")


def places_by_key(keys_of_each: Iterable[Iterable[Hashable]]) -> dict[Hashable, Places]:
    found = defaultdict(list)
    for place, keys in enumerate(keys_of_each):
        for key in keys:
            found[key].append(place)
    return {key: np.array(places) for key, places in found.items()}


def _phrases_in(catalogue: Catalogue) -> list[Phrases]:
    return [_phrases(each.name, each.description, each.examples) for each in catalogue.all]


@lru_cache(maxsize=8192)
def _phrases(name: str, description: str, examples: Phrases) -> Phrases:
    found = (without_values(text)[:_LONGEST] for text in (description, *examples))
    return tuple(dict.fromkeys([spaced(name) or name, *filter(None, found)]))


@lru_cache(maxsize=8192)
def _words_and_stems(phrases: Phrases) -> tuple[list[str], set[str]]:
    return words(" ".join(phrases)), stems(" ".join(phrases))


@lru_cache(maxsize=KEPT_CATALOGUES)
def _keywords(catalogue: Catalogue) -> tuple[frozenset[str], dict[Hashable, Places]]:
    """Its vocabulary, and which tools have each stem."""
    each = [_words_and_stems(phrases) for phrases in _phrases_in(catalogue)]
    return frozenset(word for said, _ in each for word in said), places_by_key(found for _, found in each)


def _by_words(text: str, catalogue: Catalogue) -> Vectors:
    """The share of the request's words that each tool has. Words that few tools have count more."""
    having, shares, total = _keywords(catalogue)[1], np.zeros(len(catalogue.all)), 0.0
    for stem in stems(text):
        weight = 0.7
        if stem in having:
            weight = math.log(1 + len(shares) / len(having[stem]))
            shares[having[stem]] += weight
        total += weight
    return (shares / (total or 1)).astype(np.float32)


def _by_meaning(typed: str, corrected: str, catalogue: Catalogue) -> Vectors:
    """The nearest phrase catches an unusual wording, and the centre of all phrases evens out a misleading one."""
    config = embedding.configured()
    # A correction can be wrong, so what was typed keeps a say.
    query = _unit(_query(config, typed) + 2 * _query(config, corrected))
    with _embedding:  # Many threads that start together would each embed the whole catalogue.
        rows, starts, centres = _matrices(config, catalogue)
    # Unlike `@`, this rounds equal rows equally, so tools that are worded alike keep their order.
    by_phrase, by_centre = (np.einsum("ij,j->i", matrix, query) for matrix in (rows, centres))
    return np.asarray((np.maximum.reduceat(by_phrase, starts) + 2 * by_centre) / 3, dtype=np.float32)


@lru_cache(maxsize=KEPT_CATALOGUES)
def _matrices(config: EmbedderConfig, catalogue: Catalogue) -> tuple[Vectors, Places, Vectors]:
    """A row for each phrase, where each tool's rows start, and a row for each tool's centre."""
    rows, centres = zip(*(_vectors(config, phrases) for phrases in _phrases_in(catalogue)), strict=True)
    return np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])]), np.stack(centres)


@lru_cache(maxsize=512)
def _query(config: EmbedderConfig, text: str) -> Vectors:
    return np.asarray(embedding.load(config).embed([text])[0])


@lru_cache(maxsize=8192)
def _vectors(config: EmbedderConfig, phrases: Phrases) -> tuple[Vectors, Vectors]:
    rows = embedding.load(config).embed(phrases)
    return rows, _unit(rows.mean(axis=0))


def _unit(vector: Vectors) -> Vectors:
    return vector / (float(np.linalg.norm(vector)) or 1)
