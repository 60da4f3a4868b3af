import pytest
from django.contrib.auth import authenticate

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
