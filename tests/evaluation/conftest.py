import pytest

from agentdesk.core.serving import served
from agentdesk.demo.scratch import ScratchStore
from agentdesk.evaluation import playing, running, scratch, suites
from agentdesk.evaluation.judging import judge
from tests.support.lasting import lasting_rows


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    target = ScratchStore(tmp_path_factory.mktemp("store"))
    with served(target.app) as url:
        yield target, url
    target.close()


@pytest.fixture(scope="module")
def prepared(store, django_db_setup, django_db_blocker):
    suite = suites.load("dialogues")
    with lasting_rows(
        django_db_blocker, "dialogues", lambda: running.prepare(suite, scratch.disarmed(suite.workspace, store[1]))
    ):
        yield


@pytest.fixture
def play(store, prepared, drain, settings):
    """`play(task)` tries it on the demo, in this process, and returns the judge's failure and what was seen."""
    settings.RUN_PARALLEL_STEPS = 1  # Other threads cannot see into a test's transaction.

    def run(task):
        seen = playing.play(task, store[0], seconds=120, let_workers_work=drain)
        return judge(task, seen), seen

    return run
