"""How alike a question and some sentences are, on a scale that means much the same for every embedder."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache

from retrieval.embedding import EmbedderConfig, Vectors, embed_passages, embed_query

_REMEMBERED = 10_000
_UNRELATED_QUESTIONS = ("When does the library open?", "How do I renew a parking permit?")
_UNRELATED_ANSWERS = ("Copper conducts heat well.", "The soup needs more salt.", "Whales migrate in the autumn.")

_remembering = threading.Lock()
_recent: OrderedDict[tuple[EmbedderConfig, str], Vectors] = OrderedDict()


def likeness(config: EmbedderConfig, query: str, texts: Sequence[str]) -> list[float]:
    with _remembering:
        vectors = {text: _recent[config, text] for text in texts if (config, text) in _recent}
    if missing := [text for text in dict.fromkeys(texts) if text not in vectors]:
        vectors |= dict(zip(missing, embed_passages(config, missing), strict=True))
    with _remembering:
        for text, vector in vectors.items():
            _recent[config, text] = vector
            _recent.move_to_end((config, text))
        while len(_recent) > _REMEMBERED:
            _recent.popitem(last=False)
    asked = embed_query(config, query)
    return [rescaled(config, float(vectors[text] @ asked)) for text in texts]


def rescaled(config: EmbedderConfig, cosine: float) -> float:
    """0 for unrelated texts and 1 for the same. Some models give unrelated texts a cosine of 0.7."""
    floor = _floor(config)
    return (cosine - floor) / (1 - floor)


@lru_cache(maxsize=4)
def _floor(config: EmbedderConfig) -> float:
    answers = embed_passages(config, _UNRELATED_ANSWERS)
    cosines = [float((answers @ embed_query(config, question)).mean()) for question in _UNRELATED_QUESTIONS]
    return min(max(sum(cosines) / len(cosines), 0.0), 0.95)
