from functools import cache

import pytest
from celery import current_app
from django.contrib.auth.models import Group
from django.db import connection
from rest_framework.test import APIClient

from agentdesk.core import work
from agentdesk.core.models import User
from agentdesk.core.tokens import issue_token
from connectors import bulkhead
from retrieval.embedding.local import LocalEmbedder
from tests.support import replay
from tests.support.customers import Shop
from tests.support.database import django_db_setup  # noqa: F401
from tests.support.desk import Desk
from tests.support.loopback import at_the_same_address
from tests.support.slack import slack  # noqa: F401
from tests.support.target import Target


@pytest.fixture(autouse=True, scope="session")
def _embed_each_text_once():
    """The vectors are the real model's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LocalEmbedder, "_embed_one", cache(LocalEmbedder._embed_one))
        yield


@pytest.fixture
def db(db):
    bulkhead._loads.clear()  # It goes by connectors' ids, which replayed rows bring back.
    with replay.watching():
        yield


@pytest.fixture
def make_user(db):
    def create(username, groups, fields):
        user = User.objects.create_user(username, password="correct horse", **fields)
        user.groups.set([Group.objects.get_or_create(name=name)[0] for name in groups])
        return user

    def make(username, *groups, **fields):
        return replay.replayed_in_fixtures(("user", username, groups, fields), lambda: create(username, groups, fields))

    return make


@pytest.fixture
def requester(make_user):
    return make_user("requester", "support")


@pytest.fixture
def reviewer(make_user):
    return make_user("reviewer", "finance")


@pytest.fixture
def second_reviewer(make_user):
    return make_user("second_reviewer", "finance")


@pytest.fixture
def outsider(make_user):
    return make_user("outsider")


@pytest.fixture
def admin(make_user):
    return make_user("admin", is_superuser=True)


@pytest.fixture
def desk(requester, reviewer, second_reviewer):
    with at_the_same_address("store", Target) as target:
        yield Desk(target, requester, reviewer, second_reviewer)


@pytest.fixture
def shop(desk):
    return Shop(desk)


@pytest.fixture
def api(db):
    """`api(user, "use", "decide")` is a JSON client that carries a new token with those scopes."""

    def client_for(user, *scopes, agent_id=None):
        client = APIClient()
        client.default_format = "json"
        secret = issue_token(user=user, actor=None, scopes=scopes or ["use"], agent_id=agent_id)
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")
        return client

    return client_for


@pytest.fixture
def drain(db, monkeypatch):
    """`drain()` runs every job woken so far, and those that they wake, in this process. `drain.lose()` drops them."""
    woken = []
    monkeypatch.setattr(work, "publish", lambda name, queue, arguments: woken.append((name, arguments)))
    monkeypatch.setattr(work, "waiting", lambda queue: (set(), work.MOST_WAITING))
    current_app.loader.import_default_modules()

    def commit():
        while connection.run_on_commit:  # A test's own transaction never commits, so its hooks are run here.
            connection.run_on_commit.pop(0)[1]()

    def run():
        commit()
        while woken:
            name, arguments = woken.pop(0)
            current_app.tasks[name].run(*arguments)
            commit()

    def lose():
        commit()
        woken.clear()

    run.woken, run.lose = woken, lose
    return run
