import io
import threading

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from agentdesk.chat.models import Run
from agentdesk.core.errors import Busy, InvalidInput
from agentdesk.core.models import ApiToken, AuditEvent
from agentdesk.workspace import pruning
from agentdesk.workspace.applying import apply_data, apply_text
from agentdesk.workspace.exporting import export_data, export_text
from agentdesk.workspace.reading import read
from agentdesk.workspace.writing import dump
from approvals import gate
from approvals.autonomy.models import Promotion
from approvals.models import Action, Agent, Rule
from connectors.models import Tool
from tests.approvals.autonomy.past import repeat
from tests.approvals.autonomy.test_promotion import SMALL, accept
from tests.chat.conftest import chat  # noqa: F401

ASK = {"id": "why", "do": "ask", "question": "Why?"}
AFTER_A_HOLD = "times_done('set_status', 'user') > 0"
LOOK = {"id": "order", "do": "call", "tool": "get_order", "arguments": {"order_id": "'ORD-1'"}}


def without(*names, tidily=True):
    """The workspace as it is, less these entries, and if `tidily` also less the agents' mentions of them."""
    data = export_data()
    for key in pruning.PRUNED:
        data[key] = [entry for entry in data[key] if entry["name"] not in names]
    for agent in data["agents"] if tidily else ():
        agent["tools"] = [name for name in agent.get("tools", []) if name not in names]
    return data


def prune(data, **options):
    return apply_data(data, prune=True, **options)


@pytest.fixture
def command(db, capsys, settings, tmp_path, monkeypatch):
    settings.DATABASE_URL = settings.DATABASE_URL or "the test database"

    def run(text, *options, piped=False):
        (file := tmp_path / "workspace.yaml").write_text(text)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        call_command("apply", "-" if piped else str(file), "--prune", *options)
        return capsys.readouterr().out.splitlines()

    return run


def test_check_lists_what_would_go_and_applying_removes_it(example, example_text, command):
    before = export_data()
    apply_text("""
        groups: [legal]
        users: [{username: counsel}]
        collections: [{name: contracts}]
        tools: [{name: ping, connector: store, risk: read, call: {method: GET, path: /ping}}]
        agents: [{name: spare, tools: [ping]}]
        playbooks: [{name: probe, agent: spare, steps: [{id: a, do: call, tool: ping}]}]
        rules: [{name: no pings, tool: ping, agent: spare, when: "tool.name == 'ping'", effect: deny}]
        limits: [{name: few pings, tool: ping, window: 1d, max: 1}]
    """)
    grown, events = export_text(), AuditEvent.objects.count()
    going = ["- rule no pings", "- limit few pings", "- playbook probe", "- agent spare", "- tool ping"]
    assert command(example_text, "--check") == [*going, "0 to create, 0 to update, 5 to remove. Nothing was changed."]
    assert (export_text(), AuditEvent.objects.count()) == (grown, events)
    assert command(example_text) == [*going, "0 created, 0 updated, 5 removed."]
    assert {key: [each for each in found if each not in before[key]] for key, found in export_data().items()} == {
        **{key: [] for key in before},
        "groups": ["legal"],
        "users": [{"username": "counsel"}],
        "collections": [{"name": "contracts"}],
    }
    kinds = AuditEvent.objects.order_by("pk").values_list("kind", flat=True)[events:]
    assert list(kinds) == [*(f"{line.split()[1]}.deleted" for line in going), "workspace.pruned"]
    assert command(example_text) == ["Nothing to change."]


@pytest.mark.parametrize("ending", ["", "rules:\n"])
def test_a_section_that_is_left_out_is_emptied_unless_a_pipe_may_have_broken_off(
    example, example_text, command, ending
):
    text = example_text[: example_text.index("\nrules:") + 1]
    with pytest.raises(CommandError, match=r"a pipe can break off.*`rules: \[\]`"):
        command(text + ending, piped=True)
    assert command(text + "rules: []", "--check", piped=True)[0] == "- rule large refunds need two reviewers"
    assert (command(text + ending)[0], Rule.objects.count()) == ("- rule large refunds need two reviewers", 0)


@pytest.mark.parametrize("text", ["", "# nothing\n", "{}", "groups: [support]\n", "tools:\n", "tools: [{name: get_"])
def test_an_empty_or_cut_off_file_removes_nothing(example, command, text):
    before = export_text()
    with pytest.raises(CommandError):
        command(text)
    assert export_text() == before


@pytest.mark.parametrize(
    ("more", "name", "said"),
    [
        ({}, "get_order", "break the tool refund_order, state.order.tool"),
        ({"rules": [{"name": "r", "tool": "set_status", "effect": "deny"}]}, "set_status", "needed by the rule r"),
        ({"rules": [{"name": "r", "agent": "desk", "effect": "deny"}]}, "desk", "needed by the rule r"),
        ({"rules": [{"name": "r", "when": "agent == 'desk'", "effect": "deny"}]}, "desk", "the rule r, whose expr"),
        ({"rules": [{"name": "r", "when": AFTER_A_HOLD, "effect": "deny"}]}, "set_status", "the rule r"),
        ({"limits": [{"name": "l", "tool": "set_status", "window": "1d", "max": 1}]}, "set_status", "the limit l"),
        ({"playbooks": [{"name": "p", "agent": "desk", "steps": [ASK]}]}, "desk", "needed by the playbook p"),
    ],
)
def test_what_stays_keeps_what_it_refers_to_and_nothing_else_changes(desk, more, name, said):
    apply_data(more)
    before, data = export_text(), without(name)
    data["groups"].append("legal")
    with pytest.raises(InvalidInput, match=said):
        prune(data)
    assert export_text() == before


def test_an_agent_that_still_lists_a_tool_keeps_it(desk):
    with pytest.raises(InvalidInput, match="set_status cannot be pruned: it is needed by the agent desk, in `tools`"):
        prune(without("set_status", tidily=False))


def test_a_change_may_break_a_rule_that_goes_with_it(desk):
    desk.rule(tool="set_status", when="args.status == 'lost'", effect="deny")
    data = without("the rule")
    order_id = {"type": "object", "properties": {"order_id": {"type": "string"}}}
    data["tools"][-1] |= {"parameters": order_id, "changes": None, "undo": None}
    assert prune(data).summary == "0 created, 1 updated, 1 removed."


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("name", ["set_status", "desk"])
def test_open_actions_keep_their_tool_and_agent(desk, name, check):
    action = desk.set_status()
    for _ in ("waiting", "approved"):
        with pytest.raises(InvalidInput, match=f"{name} cannot be pruned: it has 1 open action"):
            prune(without(name), check=check)
        desk.decide(action, desk.requester)
    desk.execute(action)
    assert prune(without(name), check=check).changes[-1].name == name


def test_what_the_file_renames_is_not_pruned(desk):
    action, data = desk.refund(), read(export_text().replace("refund_order", "pay_back")).data
    next(tool for tool in data["tools"] if tool["name"] == "pay_back")["renamed_from"] = "refund_order"
    assert not any(change.is_removal for change in prune(data).changes)
    assert desk.run(action).status == "succeeded"


def test_a_proposal_that_arrives_during_the_pruning_stores_nothing(transactional_db, desk, monkeypatch):
    inserted, outcome, save, listing = threading.Event(), [], gate.admission.save, pruning._listing

    def propose():
        try:
            outcome.append(desk.set_status())
        except Busy as refusal:
            outcome.append(refusal)
        finally:
            connection.close()

    def once_no_open_action_was_found(unnamed):
        thread.start()
        assert inserted.wait(30)
        return listing(unnamed)

    thread = threading.Thread(target=propose)
    monkeypatch.setattr(gate.admission, "save", lambda *given: (save(*given), inserted.set())[0])
    monkeypatch.setattr(pruning, "_listing", once_no_open_action_was_found)
    prune(without("set_status"))
    thread.join()
    assert (type(outcome[0]), Action.objects.count(), Tool.objects.filter(name="set_status").count()) == (Busy, 0, 0)


def test_a_waiting_action_keeps_what_a_pruned_rule_asked_of_it(desk, api):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action = desk.refund()
    assert "1 waiting action, which still needs every approval" in str(prune(without("the rule")))
    assert desk.run(action).status == "awaiting_review"
    assert "laxer" in api(desk.reviewer).get(f"/api/v1/actions/{action.pk}/").json()["outlook"]["notes"]
    assert desk.execute(desk.decide(action, desk.second_reviewer)).status == "succeeded"


def test_a_promotion_goes_with_its_rule_and_gives_back_what_it_narrowed(desk, admin):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    in_git = export_data()
    repeat(desk.execute(desk.decide(desk.decide(desk.refund(1500)), desk.second_reviewer)), 150)
    repeat(desk.decide(desk.refund(4000), verdict="reject"), 20)
    accept(desk, admin, "refund_order", SMALL)
    assert "The rule the rule covers those calls again." in str(prune(in_git))
    assert (desk.refund(1500).requirements[0]["quorum"], Promotion.objects.filter(revoked_at=None).count()) == (2, 0)


def test_a_token_of_a_pruned_agent_serves_no_other_even_of_the_same_name(desk, api):
    bound, data = api(desk.requester, agent_id=desk.agent.pk), export_data()
    assert "These tokens stop working" in str(prune(without("desk")))
    apply_data(data)
    body = {"agent": "desk", "tool": "get_order", "arguments": {"order_id": "ORD-1"}}
    assert api(desk.requester).post("/api/v1/actions/", body).status_code == 201
    assert [bound.post(f"/api/v1/{path}", body).status_code for path in ("actions/", "conversations/")] == [403, 404]
    assert bound.get("/api/v1/actions/").json()["results"] == []
    assert ApiToken.objects.filter(agent_id=desk.agent.pk).exists()


def test_history_opens_without_its_tools_agent_and_rules(desk, api, client, admin):
    desk.rule(tool="refund_order", effect="review")
    past = [desk.run(desk.refund()), desk.run(desk.set_status()), desk.refund(10**6)]
    past.append(desk.propose("get_order", {"order_id": "ORD-1"}))
    prune({"tools": []})
    assert (Tool.objects.count(), Agent.objects.count(), Action.objects.count()) == (0, 0, 4)
    for user in (desk.requester, admin):
        client.force_login(user)
        assert len(api(user).get("/api/v1/actions/").json()["results"]) == 4
        for path in (f"/{page}/{action.pk}/" for action in past for page in ("review", "traces/actions")):
            assert client.get(path, follow=True).status_code == 200, path
    assert [client.get(path).status_code for path in ("/review/history/", "/traces/")] == [200, 200]
    assert api(desk.requester).post(f"/api/v1/actions/{past[1].pk}/undo/").status_code == 409


@pytest.mark.parametrize(("going", "status"), [(["probe"], "finished"), (["probe", "desk"], "cancelled")])
def test_a_run_goes_on_without_its_playbook_and_stops_without_its_agent(chat, api, going, status):  # noqa: F811
    apply_data({"playbooks": [{"name": "probe", "agent": "desk", "steps": [ASK, {**LOOK, "after": ["why"]}]}]})
    client = api(chat.user)
    started = client.post("/api/v1/playbooks/probe/runs/", {"inputs": {}}).json()
    run = chat.settle(Run.objects.get(pk=started["run"]))
    assert "1 unfinished run will keep" in str(prune(without(*going)))
    client.post(f"/api/v1/conversations/{started['conversation']}/messages/", {"text": "Because."})
    assert chat.settle(run).status == status
    assert chat.client.get(f"/chat/{started['conversation']}/").status_code == 200


def test_the_page_removes_only_what_it_has_shown(desk, client, admin):
    client.force_login(admin)
    typed = {"text": dump(export_data()), "prune": "on", "apply": "yes"}
    desk.rule("first", effect="deny")
    shown = client.post("/admin/file/", typed)
    assert ("This would remove things" in shown.text, "Rule first" in shown.text) == (True, True)
    desk.rule("second", effect="deny")
    shown = client.post("/admin/file/", {**typed, "going": shown.context["going"]})
    assert ("Rule second" in shown.text, Rule.objects.count()) == (True, 2)
    assert "2 removed" in client.post("/admin/file/", {**typed, "going": shown.context["going"]}).text
    assert (Rule.objects.count(), AuditEvent.objects.get(kind="workspace.pruned").actor_id) == (0, admin.pk)


def test_a_used_write_is_not_replaced_by_its_double_unless_that_is_a_rename(desk):
    desk.run(desk.refund())
    data = read(export_text().replace("refund_order", "pay_back")).data

    with pytest.raises(InvalidInput, match="Give pay_back `renamed_from: refund_order`"):
        prune(data)
    next(tool for tool in data["tools"] if tool["name"] == "pay_back")["renamed_from"] = "refund_order"
    prune(data)

    assert Action.objects.get().tool.name == "pay_back"
