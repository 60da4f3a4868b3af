"""One ranking from several."""

from collections import defaultdict
from collections.abc import Mapping, Sequence


def fuse(rankings: Sequence[tuple[float, Mapping[int, float]]]) -> dict[int, float]:
    """The weighted mean of each ranking's min-max scaled scores, best first."""
    used = [(weight, scores) for weight, scores in rankings if scores]
    total = sum(weight for weight, _ in used)
    fused: dict[int, float] = defaultdict(float)
    for weight, scores in used:
        lowest, highest = min(scores.values()), max(scores.values())
        for passage_id, score in scores.items():
            fused[passage_id] += weight / total * ((score - lowest) / (highest - lowest) if highest > lowest else 1)
    return dict(sorted(fused.items(), key=lambda item: (-item[1], item[0])))
