"""What kind of message a text is, told from the examples that it resembles. No rule here knows any grammar.

A kernel ridge regression weighs the examples. Likeness is part meaning, from the embedder, and part wording, since
"refund it" and "was it refunded?" mean nearly the same to an embedder.
"""

import re
import threading
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum, auto
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from agentdesk.planning.routing.ranking import places_by_key
from agentdesk.planning.words import respelled
from retrieval import embedding
from retrieval.embedding import EmbedderConfig, Vectors
from retrieval.embedding.base import normalised

_LONGEST = 300
_RIDGE = 0.3
_BY_MEANING = 3
_COMMON = 8
_TOKEN = re.compile(r"[\w$-]+|[^\w\s.,!;\"()]")
_ID = re.compile(r"#?\b[^\W\d]+[-_]?\d[\w-]*|#\d+")
_AMOUNT = re.compile(r"[$€£¥]\s?\d[\d.,]*")
_NAME = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]+|(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)+\b")
_CONTRACTED = re.compile(r"\b(what|where|when|who|how|that)'?s\b")
_learning = threading.Lock()


class Intent(StrEnum):
    REQUEST = auto()
    LOOKUP = auto()
    QUESTION = auto()
    REMARK = auto()
    FORBID = auto()
    # The acts on the conversation itself.
    CORRECT = auto()
    WITHDRAW = auto()
    KEEP = auto()
    UNDO = auto()
    STATUS = auto()
    AGREE = auto()
    DECLINE = auto()
    TELL_REVIEWER = auto()
    PERSON = auto()
    THANK = auto()
    GREET = auto()


def recognise(text: str) -> dict[Intent, float]:
    """Each intent's score, best first: near 1 for a text just like its examples, and near 0 for one unlike them."""
    try:
        return _recognised(embedding.configured(), text[:_LONGEST])
    except embedding.EmbedderUnavailable:
        return _recognised(None, text[:_LONGEST])


@lru_cache(maxsize=1024)
def _recognised(config: EmbedderConfig | None, text: str) -> dict[Intent, float]:
    with _learning:
        examples = _examples(config)
    scores = examples.likeness(text) @ examples.weights
    return dict(sorted(zip(Intent, map(float, scores), strict=True), key=lambda each: -each[1]))


class _Examples:
    def __init__(self, config: EmbedderConfig | None) -> None:
        intents, texts = zip(*_labelled(), strict=True)
        self._config, plain = config, [_plain(text) for text in texts]
        self._counts = Counter(word for text in plain for word in _words(text))
        self._vocabulary = frozenset(word for word, count in self._counts.items() if count > 2)
        self._having = places_by_key(map(self._features, plain))
        self._lengths = np.sqrt([sum(map(self._weight, self._features(text))) for text in plain])
        likeness = np.stack([self._by_wording(text) for text in plain])
        if config:
            vectors = embedding.load(config).embed(plain)
            self._centre = vectors.mean(axis=0)
            self._vectors = normalised(vectors - self._centre)
            likeness += self._by_meaning(vectors)
        labels = np.array([[intent is each for each in Intent] for intent in intents])
        self.weights = np.linalg.solve(likeness + _RIDGE * np.eye(len(plain)), labels)

    def likeness(self, text: str) -> Vectors:
        plain = respelled(_plain(text), self._vocabulary)
        found = self._by_wording(plain)
        return found + self._by_meaning(embedding.load(self._config).embed([plain]))[0] if self._config else found

    def _by_meaning(self, vectors: Vectors) -> Vectors:
        cosines = normalised(vectors - self._centre) @ self._vectors.T
        return np.asarray(_BY_MEANING * np.exp(2 * (cosines - 1)))

    def _by_wording(self, text: str) -> Vectors:
        shared, features = np.zeros(len(self._lengths), dtype=np.float32), self._features(text)
        for feature in features & self._having.keys():
            shared[self._having[feature]] += self._weight(feature)
        return np.asarray(shared / self._lengths / sum(map(self._weight, features)) ** 0.5, dtype=np.float32)

    def _features(self, text: str) -> set[str]:
        """Its words and pairs of words, and the same with all but the common ones blanked, as in "can you _ my"."""
        said = ["^", *_words(text), "$"]
        shape = [word if self._counts[word] >= _COMMON or word in "^$" else "_" for word in said]
        pairs = (" ".join(pair) for each in (said, shape) for pair in pairwise(each))
        return {*said[1:-1], *pairs, " ".join(shape[:3]), " ".join(shape[:4])}

    def _weight(self, feature: str) -> float:
        return 3 if feature.startswith("^") else 1


_examples = lru_cache(maxsize=2)(_Examples)


def _labelled() -> Iterable[tuple[Intent, str]]:
    listed = (files(__package__) / "examples.txt").read_text("utf-8")
    for name, lines in re.findall(r"^\[(\w+)\]\n([^\[]+)", listed, re.MULTILINE):
        yield from ((Intent(name), line) for line in lines.strip().splitlines())


def _plain(text: str) -> str:
    plain = _AMOUNT.sub("$20", _ID.sub("a-12", _NAME.sub("acme", text).lower()))
    return _CONTRACTED.sub(r"\1 is", plain)


def _words(text: str) -> list[str]:
    return ["0" if word.isdigit() else word for word in _TOKEN.findall(text.replace("'", ""))]
