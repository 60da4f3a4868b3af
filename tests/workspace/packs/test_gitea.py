import pytest

from agentdesk.core.models import AuditPayload
from agentdesk.workspace.adoption import enable_tools
from connectors.importing.catalogue import import_tools, read_catalogue
from connectors.models import Connector, Tool
from tests.connectors.peers import connect
from tests.support.browser import sign_in
from tests.support.stack import Stack, wait_for
from tests.workspace.packs.gitea import running_gitea

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture
def connect_as_bo(client, requester, gitea):
    client.force_login(requester)
    return lambda: client.post(f"/connections/{Connector.objects.get().pk}/token/", {"token": gitea.tokens["bo"]})


def closers(gitea, number):
    return [event["user"]["login"] for event in gitea.issue(number, under="/timeline") if event["type"] == "close"]


def test_its_description_is_imported_and_the_suggested_contract_stops_a_stale_write(
    gitea, office, admin, connect_as_bo
):
    auth = {"personal_token": {"prefix": "token"}}
    connector = connect(base_url=f"{gitea.url}/api/v1", openapi_url=f"{gitea.url}/swagger.v1.json", auth=auth)
    offers = read_catalogue(connector=connector, user=None)
    refused = {offer.id: offer.refusal for offer in offers if offer.refusal}
    print(f"{len(offers)} operations, of which these are refused: {refused}")
    assert len(offers) > 400 and all("file" in reason or "body" in reason for reason in refused.values())

    edit, read = import_tools(connector=connector, chosen=["issueEditIssue"], actor=admin)
    grants = {"used_by": ["support"], "reviewed_by": ["finance"], "agents": ["desk"]}
    enable_tools(risks={edit: "high_stakes", read: "read"}, with_suggestion=[edit], actor=admin, **grants)
    connect_as_bo()
    which = {"owner": "ann", "repo": "support", "index": gitea.open_issue("Imported")}
    assert office.do(read.name, **which)["result"]["title"] == "Imported"

    waiting = office.propose(edit.name, **which, state="closed")
    gitea.issue(which["index"], "PATCH", title="Changed")
    assert (waiting["status"], office.approve(waiting)["status"]) == ("awaiting_review", "stale")
    office.do(edit.name, **which, state="closed")
    assert closers(gitea, which["index"]) == ["bo"]


def test_every_tool_of_the_pack(gitea, office, connect_as_bo):
    office.install("gitea", url=gitea.url, repository="ann/support")
    assert "Connect your gitea account" in office.propose("gitea_list_issues")["reasons"][0]
    connect_as_bo()

    opening = office.do("gitea_create_issue", title="The printer & the “fax”", body="Neither works.")
    number = int(opening["result"]["id"])
    assert office.do("gitea_get_issue", number=number)["result"]["requester"] == "bo"
    assert str(number) in [issue["id"] for issue in office.do("gitea_list_issues")["result"]]

    commenting = office.do("gitea_comment", number=number, text="On it.")
    assert office.do("gitea_list_comments", number=number)["result"][0]["body"].startswith("On it.")
    office.finish(office.undo(commenting))
    assert gitea.issue(number, under="/comments") == []

    closing = office.finish(office.undo(opening))
    assert gitea.issue(number)["state"] == "closed"
    office.finish(office.undo(closing))
    assert not Tool.objects.filter(actions=None).exists()
    assert gitea.tokens["bo"] not in str(list(AuditPayload.objects.values()))


def test_the_demos_ticket_rule_governs_gitea_too(gitea, open_page):
    with Stack(demo=True) as stack:
        where = ["--set", f"url={gitea.url}", "--set", "repository=ann/support"]
        stack.run("pack", "gitea", *where, "--used-by", "support", "--reviewed-by", "finance", "--agent", "desk")
        page = sign_in(open_page(stack.url), "requester", stack.set_password("requester"))
        page.goto("/connections/")
        page.get_by_label("Your token").fill(gitea.tokens["bo"])
        page.get_by_role("button", name="Connect", exact=True).click()
        page.get_by_text("Your token for gitea is saved.").wait_for()
        requester, reviewer = stack.api("requester", "use,decide"), stack.api("reviewer", "decide")

        def propose(tool, **arguments):
            return requester.post("actions/", json={"agent": "desk", "tool": tool, "arguments": arguments}).json()

        def reviewed(action):
            assert (action["status"], "The ticket is labelled legal." in str(action["reasons"])) == (
                "awaiting_review",
                True,
            )
            reviewer.post(f"actions/{action['id']}/decisions/", json={"verdict": "approve", "digest": action["digest"]})
            wait_for(lambda: requester.get(f"actions/{action['id']}/").json()["finished_at"], "the outcome")
            return requester.get(f"actions/{action['id']}/").json()["status"]

        assert reviewed(propose("close_ticket", ticket_id="TCK-304")) == "succeeded"
        assert propose("gitea_close_issue", number=gitea.open_issue("Plain"))["status"] == "awaiting_confirmation"

        number = gitea.open_issue("A letter from a lawyer", legal=True)
        assert propose("gitea_get_issue", number=number)["result"]["labels"] == ["legal"]
        overtaken = propose("gitea_close_issue", number=number)
        gitea.issue(number, "PATCH", title="A second letter from a lawyer")
        assert (reviewed(overtaken), closers(gitea, number)) == ("stale", [])

        closing = propose("gitea_close_issue", number=number)
        assert (reviewed(closing), closers(gitea, number)) == ("succeeded", ["bo"])
        assert reviewed(requester.post(f"actions/{closing['id']}/undo/").json()) == "succeeded"
        assert gitea.issue(number)["state"] == "open"
