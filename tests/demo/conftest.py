import pytest

from agentdesk.demo.install import install
from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from agentdesk.demo.store.sample import sample_state
from tests.support.lasting import lasting_rows
from tests.support.serving import serving


@pytest.fixture(scope="module")
def running_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    database = Database(folder / "store")
    with serving(create_app(database)) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTDESK_DEMO_STORE_URL", url)
        patch.setenv("AGENTDESK_HOME", str(folder))
        yield database
    database.close()


@pytest.fixture(scope="module")
def installed(running_store, django_db_setup, django_db_blocker):
    """What the first start printed."""
    printed = []
    with lasting_rows(django_db_blocker, lambda: install("http://store", printed.append)):
        yield printed


@pytest.fixture
def records(running_store, installed, db):
    """The store's records, as they are at the start, behind an installed demo."""
    running_store.reset(sample_state())
    return running_store
