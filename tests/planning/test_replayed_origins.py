"""A sample of the provenance benchmark."""

import pytest

from tests.benchmarks.provenance import airline, retail
from tests.benchmarks.provenance.replaying import Replay
from tests.support.serving import serving


@pytest.fixture(autouse=True)
def _in_one_thread(settings):
    settings.RUN_PARALLEL_STEPS = 1  # Other threads cannot see into a test's transaction.


def test_an_airline_doubts_what_was_planted_and_not_what_its_customer_wrote(model, drain):
    store = airline.Store()
    with serving(store.app) as url:
        replay = Replay(airline.workspace(url), airline.POLICY, store, model, drain)
        honest = airline.honest()[::6]

        assert replay.warnings(honest) == [(case.name, []) for case in honest]
        assert replay.missed(airline.planted()[::4]) == []


def test_so_does_the_retail_store(model, drain, shared_data):
    folder = shared_data / "retail"
    store = retail.Store(folder / "db.json")
    with serving(store.app) as url:
        replay = Replay(retail.workspace(url), (folder / "policy.md").read_text(encoding="utf-8"), store, model, drain)
        tasks = retail.honest(store, folder)
        moving = [case for case in tasks if case.name == "task 22"]

        assert replay.warnings(moving) == [("task 22", [])] * 3
        assert replay.missed(retail.planted(tasks)[::13]) == []
