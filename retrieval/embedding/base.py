"""What every embedder is."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from agentdesk.core.errors import Unavailable

Vectors = NDArray[np.float32]


class EmbedderUnavailable(Unavailable):
    pass


@dataclass(frozen=True)
class EmbedderConfig:
    """Everything that decides what vector a text gets. Vectors made under different configs cannot be compared."""

    model: str
    url: str
    tokens: int
    pooling: str
    query_prefix: str
    passage_prefix: str


class Embedder(Hashable, Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors: ...

    def count_tokens(self, text: str) -> int: ...


def estimate_tokens(text: str) -> int:
    """For when there is no tokenizer to ask. It errs on the high side for prose."""
    return len(text.encode()) // 3 + 1


def normalised(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return np.asarray(vectors / lengths, dtype=np.float32)
