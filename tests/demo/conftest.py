import pytest

from agentdesk.demo import SHOP_SECRET
from agentdesk.demo.install import install
from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from agentdesk.demo.store.sample import sample_state
from tests.support.lasting import lasting_rows
from tests.support.serving import serving


@pytest.fixture(scope="session")
def store_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    database = Database(folder / "store")
    with serving(create_app(database)) as url:
        yield folder, database, url
    database.close()


@pytest.fixture(scope="module")
def running_store(store_server):
    folder, database, url = store_server
    database.reset(sample_state())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTDESK_DEMO_STORE_URL", url)
        patch.setenv(SHOP_SECRET, "a secret for these tests only")
        patch.setenv("AGENTDESK_HOME", str(folder))
        yield database


@pytest.fixture(scope="module")
def installed(running_store, django_db_setup, django_db_blocker):
    with lasting_rows(django_db_blocker, "demo", lambda: install("http://store", print)):
        yield


@pytest.fixture
def records(running_store, installed, db):
    """The store's records, as they are at the start, behind an installed demo."""
    running_store.reset(sample_state())
    return running_store
