"""Scores for one ranking of documents."""

import math
from collections.abc import Collection, Sequence


def recall(ranked: Sequence[str], relevant: Collection[str], depth: int) -> float:
    return len(set(ranked[:depth]) & set(relevant)) / len(set(relevant))


def ndcg(ranked: Sequence[str], relevant: Collection[str], depth: int = 10) -> float:
    gained = sum(1 / math.log2(rank + 1) for rank, name in enumerate(ranked[:depth], 1) if name in relevant)
    return gained / sum(1 / math.log2(rank + 1) for rank in range(1, min(len(set(relevant)), depth) + 1))
