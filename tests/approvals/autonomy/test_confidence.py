import random

import pytest

from approvals.autonomy.confidence import is_under, more_needed, upper_bound
from tests.approvals.autonomy.simulation import first_recommended, share_of_runs_misled, wilson_is_under


def test_daily_looks_at_many_slices_rarely_mislead_where_an_ordinary_bound_would():
    assert share_of_runs_misled(0.051, runs=100, days=60) <= 0.05
    assert share_of_runs_misled(0.051, runs=20, days=60, is_under=wilson_is_under) > 0.5


def test_a_clean_slice_is_found_within_a_few_hundred_decisions():
    assert first_recommended(0, random.Random(1), days=300, per_day=1) < 200


@pytest.mark.parametrize(("errors", "trials"), [(0, 0), (0, 100), (3, 200), (30, 200), (200, 200), (1000, 20_000)])
def test_the_bound_and_the_count_needed_agree_with_the_test(errors, trials):
    counts = {"errors": errors, "slices": 20}
    bound, more = upper_bound(trials=trials, **counts), more_needed(0.05, trials=trials, **counts)
    assert (errors / trials if trials else 0) <= bound <= 1
    assert bound == 1 or is_under(bound, trials=trials, **counts)
    assert [is_under(0.05, trials=trials + extra, **counts) for extra in (more - 1, more)] == [False, True]


def test_more_slices_ask_for_more_evidence():
    assert more_needed(0.05, errors=0, trials=0, slices=60) > more_needed(0.05, errors=0, trials=0, slices=20)
