"""Gives the test run its own home folder, PostgreSQL and Redis."""

import gc
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from agentdesk.cli import collect_less_often
from agentdesk.stack import backing
from agentdesk.stack.supervisor import Supervisor

pytest_plugins = ["tests.support.stack", "tests.support.browser", "tests.support.grouping"]

EMBEDDED_DATABASE = "AGENTDESK_TEST_EMBEDDED_DATABASE"
_EMBEDDED_REDIS = "AGENTDESK_TEST_EMBEDDED_REDIS"


def pytest_addoption(parser):
    parser.addoption("--shared-data", default="../shared/data", help="A folder of public data sets.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    """Runs before Django reads its settings. An xdist worker inherits the servers that the first process started."""
    collect_less_often()
    sys.dont_write_bytecode = False  # Or pytest rewrites the asserts of every module again on each run.
    resources = ExitStack()
    early_config.add_cleanup(resources.close)
    home = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="agentdesk-tests-")))
    os.environ["AGENTDESK_HOME"] = str(home)
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        if _EMBEDDED_REDIS in os.environ:
            os.environ["REDIS_URL"] = f"{os.environ['REDIS_URL'].rpartition('/')[0]}/{int(worker[2:]) % 16}"
        return
    if not os.environ.get("REDIS_URL"):
        os.environ[_EMBEDDED_REDIS] = "1"
    if not os.environ.get("DATABASE_URL"):
        os.environ[EMBEDDED_DATABASE] = "1"
    supervisor = resources.enter_context(Supervisor(home))
    services = backing.start(supervisor, home, print, {"fsync": "off", "full_page_writes": "off"})
    services.wait(supervisor)
    services.export()


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data(pytestconfig):
    folder = (pytestconfig.rootpath / pytestconfig.getoption("--shared-data")).resolve()
    if not folder.is_dir():
        pytest.skip(f"There are no public data sets in {folder}; name their folder with --shared-data.")
    return folder
