import pytest
from django.contrib.auth import authenticate

from agentdesk.chat.models import Embed
from agentdesk.core.errors import Conflict
from agentdesk.core.models import User
from agentdesk.demo import install
from agentdesk.workspace.applying import apply_data
from approvals.models import Action, Decision
from connectors.models import Tool
from retrieval.models import Document

pytestmark = pytest.mark.usefixtures("running_store", "db")


def start():
    printed = []
    install.install("http://store", printed.append)
    return dict(line.split()[:2] for line in printed if line.startswith("  "))


def test_an_interrupted_first_run_is_finished_and_later_ones_keep_what_was_edited(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        seed = install.seed_inbox

        def seed_and_die():
            seed()
            raise KeyboardInterrupt

        patch.setattr(install, "seed_inbox", seed_and_die)
        start()

    passwords = start()
    assert list(passwords) == ["requester", "reviewer", "reviewer2", "auditor", "admin"]
    assert all(authenticate(username=name, password=password) for name, password in passwords.items())
    assert list(Action.objects.values_list("status", flat=True)) == ["awaiting_review"] * len(install.REQUESTS)
    assert Decision.objects.count() == 1
    assert Document.objects.count() == len(list(install.DOCUMENTS.glob("*/*.md")))

    apply_data({"tools": [{"name": "get_order", "description": "Edited."}]})
    admin = User.objects.get(username="admin")
    admin.set_password("another one")
    admin.save()
    assert start() == {**passwords, "admin": "(changed)"}
    assert Tool.objects.get(name="get_order").description == "Edited."


def test_a_real_account_is_never_taken_over(admin):
    with pytest.raises(Conflict, match="already has: admin"):
        start()

    admin.refresh_from_db()
    assert (admin.attributes, admin.check_password("correct horse"), Tool.objects.count()) == ({}, True, 0)


@pytest.fixture
def without_a_shop(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(install, "_add_shop", lambda report: False)
        start()


def test_a_demo_from_before_the_shop_gains_it_and_keeps_what_was_edited(without_a_shop):
    apply_data({"tools": [{"name": "get_order", "description": "Edited."}]})
    start()

    assert Embed.objects.get().agent.collections.get().documents.count() == 2
    assert Tool.objects.get(name="get_order").description == "Edited."


@pytest.mark.parametrize("own", [{"groups": ["customers"]}, {"agents": [{"name": "shop"}]}])
def test_the_shop_takes_over_nothing_and_the_demo_starts_without_it(without_a_shop, own):
    apply_data(own)
    printed = []
    install.install("http://store", printed.append)

    assert printed[0].startswith("The sample shop has no chat. It would take over")
    assert not Embed.objects.exists() and not Tool.objects.filter(name="return_item").exists()
