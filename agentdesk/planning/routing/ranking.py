"""How near a request is to each tool, by the meaning and the words of its name, description and examples."""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.words import respelled, spaced, stems, without_values, words
from retrieval import embedding
from retrieval.embedding import EmbedderConfig, Vectors

_LONGEST = 400
_KEYWORDS = 0.2
_embedding = threading.Lock()

Phrases = tuple[str, ...]


@dataclass(frozen=True)
class Ranked:
    capability: Capability
    score: float
    """About 0.3 for a loose match and 0.7 for a close one."""


def rank(text: str, capabilities: Sequence[Capability]) -> list[Ranked]:
    if not capabilities:
        return []
    catalogue = tuple(_phrases(each.name, each.description, each.examples) for each in capabilities)
    typed = without_values(text)[:_LONGEST]
    corrected = respelled(typed, _vocabulary(catalogue))
    scores = _by_words(corrected, catalogue)
    try:
        if typed:
            scores = (1 - _KEYWORDS) * _by_meaning(typed, corrected, catalogue) + _KEYWORDS * scores
    except embedding.EmbedderUnavailable:
        scores = 0.8 * scores
    ranked = [Ranked(each, float(score)) for each, score in zip(capabilities, scores, strict=True)]
    return sorted(ranked, key=lambda each: -each.score)


@lru_cache(maxsize=8192)
def _phrases(name: str, description: str, examples: Phrases) -> Phrases:
    found = (without_values(text)[:_LONGEST] for text in (description, *examples))
    return tuple(dict.fromkeys([spaced(name) or name, *filter(None, found)]))


@lru_cache(maxsize=64)
def _vocabulary(catalogue: tuple[Phrases, ...]) -> frozenset[str]:
    return frozenset(word for phrases in catalogue for phrase in phrases for word in words(phrase))


@lru_cache(maxsize=64)
def _keywords(catalogue: tuple[Phrases, ...]) -> tuple[list[set[str]], Counter[str]]:
    each = [stems(" ".join(phrases)) for phrases in catalogue]
    return each, Counter(stem for found in each for stem in found)


def _by_words(text: str, catalogue: tuple[Phrases, ...]) -> Vectors:
    """The share of the request's words that each tool has. Words that few tools have count more."""
    each, frequencies = _keywords(catalogue)
    weights = {
        stem: math.log(1 + len(each) / frequencies[stem]) if stem in frequencies else 0.7 for stem in stems(text)
    }
    total = sum(weights.values()) or 1
    return np.array([sum(weights[stem] for stem in found & weights.keys()) / total for found in each], dtype=np.float32)


def _by_meaning(typed: str, corrected: str, catalogue: tuple[Phrases, ...]) -> Vectors:
    """The nearest phrase catches an unusual wording, and the centre of all phrases evens out a misleading one."""
    config = embedding.configured()
    # A correction can be wrong, so what was typed keeps a say.
    query = _unit(_query(config, typed) + 2 * _query(config, corrected))
    with _embedding:  # Many threads that start together would each embed the whole catalogue.
        matrices = [_vectors(config, phrases) for phrases in catalogue]
    return np.array([((rows @ query).max() + 2 * centre @ query) / 3 for rows, centre in matrices], dtype=np.float32)


@lru_cache(maxsize=512)
def _query(config: EmbedderConfig, text: str) -> Vectors:
    return np.asarray(embedding.load(config).embed([text])[0])


@lru_cache(maxsize=8192)
def _vectors(config: EmbedderConfig, phrases: Phrases) -> tuple[Vectors, Vectors]:
    rows = embedding.load(config).embed(phrases)
    return rows, _unit(rows.mean(axis=0))


def _unit(vector: Vectors) -> Vectors:
    return vector / (float(np.linalg.norm(vector)) or 1)
