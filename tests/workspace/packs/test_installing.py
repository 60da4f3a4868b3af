from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agentdesk.core.errors import InvalidInput
from agentdesk.workspace.applying import apply_text
from agentdesk.workspace.packs.installing import install_pack
from agentdesk.workspace.packs.library import find_pack
from approvals.models import Agent
from connectors.models import Connector, Tool
from tests.connectors.mail import mail_server

GITEA = ["--set", "url=https://git.example/", "--set", "repository=acme/support"]


def command(*arguments):
    call_command(*arguments, stdout=(printed := StringIO()), stderr=printed)
    return printed.getvalue()


def test_one_command_installs_a_pack_and_a_second_run_changes_nothing(office):
    arguments = ["pack", "gitea", *GITEA, "--used-by", "support", "--reviewed-by", "finance", "--agent", "desk"]
    assert "+ tool gitea_close_issue" in command(*arguments, "--check") and not Tool.objects.exists()
    command(*arguments)
    assert Connector.objects.get().settings["base_url"] == "https://git.example/api/v1/repos/acme/support"
    assert Agent.objects.get().tools.count() == len(find_pack("gitea").tools)
    assert command(*arguments) == "Nothing to change.\n"


def test_under_another_name_its_tools_refer_to_each_other(office):
    command("pack", "gitea", *GITEA, "--name", "bugs")
    contract = Tool.objects.get(name="bugs_close_issue", connector__name="bugs").contract
    assert (contract["state"]["ticket"]["tool"], contract["undo"]["tool"]) == ("bugs_get_issue", "bugs_reopen_issue")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["jira"], "There are: email, files, gitea, intercom"),
        (["gitea", "--set", "url=https://git.example"], "needs: repository"),
        (["gitea", *GITEA, "--set", "colour=red"], "no setting `colour`"),
        (["gitea", *GITEA, "--agent", "nobody"], "no agent called nobody"),
        (["gitea", *GITEA, "--used-by", "suport"], "suport"),
        (["absent.yaml"], "cannot be read"),
    ],
)
def test_a_wrong_installation_says_why_and_changes_nothing(office, arguments, words):
    with pytest.raises(CommandError, match=words):
        command("pack", *arguments)
    assert not Connector.objects.exists()


def test_a_pack_that_runs_a_program_cannot_be_installed_from_the_web(office, admin):
    with pytest.raises(InvalidInput, match="command to run"):
        install_pack(pack=find_pack("files"), answers={"folder": "/srv/files"}, actor=admin, from_web=True)
    assert office.install("files", folder="/srv/files").is_applied


def test_installed_packs_survive_an_export(office):
    command("pack", "gitea", *GITEA)
    command("pack", "intercom", "--env", "token=INTERCOM_TOKEN")
    command(
        "pack",
        "email",
        "--set=host=smtp.example",
        "--set=sender=a@example.com",
        "--set=username=a",
        "--set=password=hunter22",
    )
    exported = command("export")
    assert "hunter22" not in exported and "INTERCOM_TOKEN" in exported
    assert apply_text(exported).changes == []


def test_the_email_pack_against_a_real_mail_server(office):
    letter = {"to": "ann@example.com", "subject": "Your order", "body": "It has shipped."}
    with mail_server() as mailbox:
        office.install("email", host="127.0.0.1", port=str(mailbox.port), security="none", sender="desk@example.com")
        unwanted, wanted = office.do("email_draft", **letter), office.do("email_draft", **letter)
        office.finish(office.undo(unwanted))
        assert office.propose("email_send_draft", draft_id=unwanted["result"]["id"])["status"] == "denied"

        sending = office.propose("email_send_draft", draft_id=wanted["result"]["id"])
        seen = office.reviewer.get(f"/api/v1/actions/{sending['id']}/").json()["state"]["draft"]
        assert (sending["status"], seen["body"], mailbox.messages) == ("awaiting_review", "It has shipped.", [])
        office.finish(sending)
        office.do("email_send", **letter, cc=["bo@example.com"])
    assert mailbox.recipients == [["ann@example.com"], ["ann@example.com", "bo@example.com"]]
