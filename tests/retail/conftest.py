import json
from pathlib import Path

import pytest
from django.contrib.auth.models import Group

from agentdesk.core.models import User
from agentdesk.workspace.applying import apply_file
from retrieval.models import Collection
from tests.retail.store import RetailStore
from tests.support.documents import add_document
from tests.support.lasting import lasting_rows
from tests.support.proposing import propose
from tests.support.serving import serving

WORKSPACE = Path(__file__).parents[2] / "docs/examples/retail.yaml"


@pytest.fixture(scope="session")
def store_server(shared_data):
    store = RetailStore(shared_data / "retail/db.json")
    with serving(store.app) as store.url:
        yield store


@pytest.fixture(scope="module")
def running_store(store_server):
    store_server.reset()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RETAIL_URL", store_server.url)
        yield store_server


@pytest.fixture(scope="module")
def workspace(running_store, shared_data, django_db_setup, django_db_blocker):
    def make():
        apply_file(WORKSPACE)
        policy = (shared_data / "retail/policy.md").read_bytes()
        add_document(collection=Collection.objects.get(), name="policy.md", content=policy, actor=None)
        users = [User(username=name, attributes={"customer_id": name}) for name in running_store.users]
        Group.objects.get(name="customers").user_set.set(User.objects.bulk_create(users))
        Group.objects.get(name="staff").user_set.add(User.objects.create(username="clerk"))

    with lasting_rows(django_db_blocker, ("retail", running_store.url), make):
        yield


@pytest.fixture
def store(running_store, workspace, db):
    """The store on its starting data. Each of its customers has an account of the same name."""
    running_store.reset()
    return running_store


@pytest.fixture
def ask(store):
    """`ask(customer, tool, arguments)` is the action that the gate makes of a customer's request."""
    return lambda customer, tool, arguments: propose(customer, "shop", tool, arguments)


@pytest.fixture(scope="module")
def gold(shared_data):
    """Every gold call of the tasks: its id, tool and arguments."""
    tasks = json.loads((shared_data / "retail/tasks.json").read_text(encoding="utf-8"))
    calls = [call for task in tasks for call in task["evaluation_criteria"]["actions"]]
    return [(call["action_id"], call["name"], call["arguments"]) for call in calls]
