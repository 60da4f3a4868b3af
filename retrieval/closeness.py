"""How close short texts are to a question: by meaning and by shared words, or by words alone with no embedder."""

from collections.abc import Sequence

from retrieval import embedding
from retrieval.embedding.likeness import likeness
from retrieval.text.terms import terms

_WORDS_COUNTED = 2
_A_WORD, _A_WORD_ALONE = 0.05, 0.3


def closeness(question: str, texts: Sequence[str], language: str) -> list[float]:
    """About 0 for an unrelated text, and 0.5 or more for one on the same subject."""
    asked = set(terms(question, language))
    shared = [min(len(asked.intersection(terms(text, language))), _WORDS_COUNTED) for text in texts]
    try:
        meanings = likeness(embedding.configured(), question, texts)
    except embedding.EmbedderUnavailable:
        return [_A_WORD_ALONE * words for words in shared]
    return [meaning + _A_WORD * words for meaning, words in zip(meanings, shared, strict=True)]
