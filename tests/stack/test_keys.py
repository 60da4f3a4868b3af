import pytest
from django.core.management import CommandError, call_command

from agentdesk import home
from agentdesk.accounts.models import Authenticator
from agentdesk.core import audit, encryption
from agentdesk.core.audit import sealing
from agentdesk.core.work import Queue
from agentdesk.stack import doctor, health


@pytest.fixture
def restart(settings, tmp_path):
    settings.HOME = tmp_path

    def load_keys():
        settings.ENCRYPTION_KEYS = home.load_secrets(tmp_path)["encryption_keys"].split(",")
        health.report_alive(Queue.UPKEEP)
        return settings.ENCRYPTION_KEYS

    load_keys()
    yield load_keys
    health.broker().delete("agentdesk.alive.upkeep")


@pytest.fixture
def stored(restart, requester):
    Authenticator.objects.create(user=requester, secret=encryption.encrypt("hush"), last_step=0, recovery_hashes=[])
    return lambda: Authenticator.objects.get().secret


def test_after_rotation_the_old_key_is_gone_and_secrets_still_read(restart, stored):
    [old] = restart()
    call_command("keys", "new")
    restart()
    call_command("keys", "rotate")
    assert old not in restart() and encryption.decrypt(stored()) == "hush"


def test_rotation_waits_for_workers_to_have_the_new_key(settings, stored):
    before = stored()
    settings.ENCRYPTION_KEYS = [home.new_encryption_key(), *settings.ENCRYPTION_KEYS]
    with pytest.raises(CommandError, match="Restart every process"):
        call_command("keys", "rotate")
    assert stored() == before


def test_a_lost_key_is_named_by_rotation_and_by_the_doctor(settings, stored, capsys):
    settings.ENCRYPTION_KEYS = [home.new_encryption_key()]
    health.report_alive(Queue.UPKEEP)
    with pytest.raises(CommandError, match=r"accounts\.Authenticator\.secret"):
        call_command("keys", "rotate")
    with pytest.raises(CommandError, match="to mend"):
        call_command("doctor")
    report = capsys.readouterr().out
    assert "Put the old key back" in report and "Run `agentdesk worker planning`" in report


def test_the_doctor_names_a_changed_audit_key(db, settings):
    def problems():
        return " ".join(finding.problem for finding in dict(doctor.examine())["Keys"])

    audit.record("backup.started", actor=None)
    sealing.seal()
    assert "audit key" not in problems()
    settings.AUDIT_KEY = "another"
    assert "audit key" in problems()
