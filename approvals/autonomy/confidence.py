"""An upper bound on an error rate that stays valid however often it is looked at.

An ordinary confidence interval, looked at daily, will dip under any tolerance sooner or later. This uses a test
martingale instead: the likelihood ratio of a few lower error rates against the tolerated one. If the true rate is the
tolerated one or worse, Ville's inequality says that the ratio ever reaches 1/alpha with probability alpha at most.
Alpha is split evenly among the slices.
"""

import math

ALPHA = 0.05
FEWEST_SLICES = 20
# Lower rates, as shares of the tolerated one, and their weights. Most weight is on a flawless slice.
_ALTERNATIVES = ((0.0, 0.4), (0.25, 0.2), (0.5, 0.2), (0.75, 0.2))
_FARTHEST = 100_000


def is_under(rate: float, *, errors: int, trials: int, slices: int) -> bool:
    """Whether the record shows that the true error rate is under `rate`."""
    logs = [
        math.log(weight)
        + (errors * math.log(share) if errors else 0)
        + (trials - errors) * math.log((1 - share * rate) / (1 - rate))
        for share, weight in _ALTERNATIVES
        if share or not errors
    ]
    largest = max(logs)
    ratio = largest + math.log(sum(math.exp(each - largest) for each in logs))
    # Slices come and go as data arrives, so even a tool with few pays for a fair number.
    return ratio >= math.log(max(slices, FEWEST_SLICES) / ALPHA)


def upper_bound(*, errors: int, trials: int, slices: int) -> float:
    low, high = errors / trials if trials else 1.0, 1.0
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (low, middle) if is_under(middle, errors=errors, trials=trials, slices=slices) else (middle, high)
    return high


def more_needed(rate: float, *, errors: int, trials: int, slices: int) -> int | None:
    """How many further flawless decisions would bring the bound under `rate`, or None if it is out of reach."""
    if not is_under(rate, errors=errors, trials=trials + _FARTHEST, slices=slices):
        return None
    low, high = -1, _FARTHEST
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if is_under(rate, errors=errors, trials=trials + middle, slices=slices) else (middle, high)
        )
    return high
