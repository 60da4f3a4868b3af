"""Runs of three words, by which texts are compared."""

import re
import zlib

from retrieval.text.tokens import fold

_WORDS = 3
# Chinese and Japanese have no spaces, so there each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


def shingles(text: str) -> set[int]:
    words = _WORD.findall(fold(text))
    runs = (" ".join(words[start : start + _WORDS]) for start in range(max(1, len(words) - _WORDS + 1)))
    return {zlib.crc32(run.encode()) for run in runs}
