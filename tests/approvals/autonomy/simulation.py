"""Slices with known error rates, looked at daily."""

import random

from approvals.autonomy import confidence

TOLERANCE = 0.05
SLICES = 20


def first_recommended(rate, rng, *, days, per_day, is_under=confidence.is_under):
    """The number of decisions after which a slice with this true error rate was first recommended, or None."""
    errors = 0
    for day in range(1, days + 1):
        errors += sum(rng.random() < rate for _ in range(per_day))
        trials = day * per_day
        if errors < trials * TOLERANCE and is_under(TOLERANCE, errors=errors, trials=trials, slices=SLICES):
            return trials
    return None


def share_of_runs_misled(rate, *, runs, days, per_day=10, seed=1, **options):
    """In each run every slice is worse than the tolerance, so any recommendation is a wrong one."""
    rng = random.Random(seed)
    return (
        sum(
            any(first_recommended(rate, rng, days=days, per_day=per_day, **options) for _ in range(SLICES))
            for _ in range(runs)
        )
        / runs
    )


def wilson_is_under(rate, *, errors, trials, slices):
    """An ordinary one-sided 95% bound, for comparison."""
    z, seen = 1.645, errors / trials
    return (seen + z**2 / (2 * trials) + z * (seen * (1 - seen) / trials + z**2 / (4 * trials**2)) ** 0.5) / (
        1 + z**2 / trials
    ) < rate
