import pytest
from django.contrib.auth.models import Group

from agentdesk.core import access
from agentdesk.core.errors import Conflict, InvalidInput
from agentdesk.core.models import AuditEvent, AuditPayload, User
from agentdesk.workspace.applying import apply_data, apply_text
from agentdesk.workspace.exporting import export_data, export_text
from agentdesk.workspace.removal import remove
from agentdesk.workspace.sections import all_sections
from approvals.models import Agent, Rule
from connectors.models import Connector, Tool
from retrieval.models import Collection


def entry(key, name):
    return next(each for each in export_data()[key] if name in (each.get("name"), each.get("username")))


def test_the_example_gives_its_rows_and_rights(example):
    requester, reviewer = User.objects.get(username="requester"), User.objects.get(username="reviewer")
    refund = Tool.objects.get(name="refund_order")
    assert list(access.holders("use_tool", refund)) == [requester]
    assert list(access.holders("review_tool", refund)) == [reviewer]
    assert Agent.objects.get().pk in access.granted_ids(requester, "use_agent", Agent)
    assert Collection.objects.get().pk in access.granted_ids(reviewer, "read_collection", Collection)
    assert refund.contract["state"]["order"]["watch"] == ["status", "total_cents", "refunded_cents"]
    assert Connector.objects.get().settings["auth"] == {"bearer": {"env": "STORE_TOKEN"}}
    assert not requester.has_usable_password()


@pytest.mark.parametrize("again", ["the same file", "its export"])
def test_what_is_unchanged_writes_nothing(example, example_text, again):
    before = AuditEvent.objects.count(), list(Tool.objects.values()), list(Rule.objects.values())
    assert apply_text(example_text if again == "the same file" else export_text()).changes == []
    assert (AuditEvent.objects.count(), list(Tool.objects.values()), list(Rule.objects.values())) == before


def test_check_gives_the_difference_and_changes_nothing(example):
    before, events = export_text(), AuditEvent.objects.count()
    report = apply_text("groups: [legal]\ntools: [{name: get_order, used_by: [legal]}]", check=True)
    assert str(report).splitlines() == [
        "+ group legal",
        "~ tool get_order",
        "    used_by:",
        "      - support",
        "      + legal",
        "1 to create, 1 to update. Nothing was changed.",
    ]
    assert (export_text(), AuditEvent.objects.count()) == (before, events)


def test_a_late_mistake_undoes_everything(db, example_text):
    with pytest.raises(InvalidInput, match="amount_cent"):
        apply_text(example_text.replace("when: args.amount_cents", "when: args.amount_cent"))
    assert not any(export_data().values())
    assert not AuditEvent.objects.exists()


def test_a_list_replaces_left_out_keys_stay_and_null_clears(example):
    before = entry("tools", "refund_order")
    apply_text("tools: [{name: refund_order, used_by: [finance, 'user:requester'], evidence: null}]")
    del before["evidence"]
    assert entry("tools", "refund_order") == {**before, "used_by": ["finance", "user:requester"]}


def test_people_leave_a_collection_with_the_list_that_named_them(example):
    apply_text("collections: [{name: policies, read_by: ['user:reviewer'], max_age: 30d}]")
    assert [user.username for user in access.holders("read_collection", Collection.objects.get())] == ["reviewer"]
    apply_text("collections: [{name: policies, read_by: [], max_age: null}]")
    assert entry("collections", "policies") == {"name": "policies"}


def test_a_whole_entry_that_leaves_a_saved_key_out_is_warned_of(example):
    report = apply_text("rules: [{name: large refunds need two reviewers, tool: refund_order, effect: deny}]")
    assert report.warnings == [
        "The rule large refunds need two reviewers keeps its saved `when`. To remove a key, write `when: null`."
    ]
    assert "quorum" not in Rule.objects.get().definition


def test_a_new_order_of_parameters_is_a_change(example):
    parameters = entry("tools", "refund_order")["parameters"]
    parameters["properties"] = dict(reversed(parameters["properties"].items()))
    assert apply_data({"tools": [{"name": "refund_order", "parameters": parameters}]}).changes
    assert list(Tool.objects.get(name="refund_order").parameters["properties"]) == ["amount_cents", "order_id"]


def test_a_change_is_audited_with_its_author_before_and_after(example, admin):
    apply_text("agents: [{name: desk, tools: [get_order]}]", actor=admin)
    data = AuditPayload.objects.filter(event__kind="agent.saved").latest("pk").data
    assert data["actor"] == "admin"
    assert (data["before"]["tools"], data["after"]["tools"]) == (["get_order", "refund_order"], ["get_order"])


def test_secrets_are_kept_and_never_shown(example, monkeypatch):
    monkeypatch.setenv("PASSWORD", "a long sample passphrase")
    text = """
        connectors: [{name: store, auth: {bearer: sample-key-1}}]
        users: [{username: requester, password: {env: PASSWORD}}]
    """
    reports = [apply_text(text), apply_text(text), apply_text(export_text()), apply_text(text.replace("-1", "-2"))]
    assert [len(report.changes) for report in reports] == [2, 0, 0, 1]
    assert User.objects.get(username="requester").check_password("a long sample passphrase")
    shown = "".join([export_text(), *map(str, reports), *AuditPayload.objects.values_list("text", flat=True)])
    assert "sample-key" not in shown
    assert "passphrase" not in shown


def test_a_connector_that_changes_kind_leaves_its_old_settings(db):
    apply_text("connectors: [{name: spare, base_url: 'http://127.0.0.1:9000'}]")
    apply_text("connectors: [{name: spare, kind: Python, timeout_seconds: 3}]")
    assert entry("connectors", "spare") == {"name": "spare", "kind": "python", "timeout_seconds": 3}


def test_a_change_that_breaks_another_entry_is_refused(example):
    with pytest.raises(InvalidInput, match=r"break the tool refund_order, state\.order\.tool: .*risk is `read`"):
        apply_text("tools: [{name: get_order, risk: reversible}]")


def test_a_right_can_be_taken_from_a_tool_that_is_broken(example):
    Tool.objects.filter(name="refund_order").update(contract={"requires": [{"that": "args.gone > 1"}]})
    apply_text("tools: [{name: refund_order, used_by: []}]")
    assert "used_by" not in entry("tools", "refund_order")


@pytest.mark.parametrize("change", ["admin: false", "active: false"])
def test_the_last_admin_stays(example, admin, change):
    with pytest.raises(InvalidInput, match="admin is the last admin"):
        apply_text(f"users: [{{username: admin, {change}}}]")
    apply_text(f"users: [{{username: admin, {change}}}, {{username: reviewer, admin: true}}]")
    assert [user.username for user in User.objects.all() if user.is_admin] == ["reviewer"]


def test_the_web_cannot_read_the_environment(example, monkeypatch):
    monkeypatch.setenv("PASSWORD", "a long sample passphrase")
    with pytest.raises(InvalidInput, match="Only the operator"):
        apply_text("users: [{username: reviewer, password: {env: PASSWORD}}]", from_web=True)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("tools: [{name: refund_order, reviewed_by: []}]", "Nobody can review refund_order"),
        ("tools: [{name: refund_order, reviewed_by: [support]}]", "Only requester can review refund_order"),
        ("rules: [{name: large refunds need two reviewers, quorum: 3}]", "needs 3 approvals"),
    ],
)
def test_a_review_that_cannot_be_given_is_warned_of(example, text, warning):
    assert warning in apply_text(text).warnings[0]


@pytest.mark.parametrize(
    ("key", "name", "needed_by"),
    [
        ("tools", "get_order", "tool refund_order"),
        ("tools", "refund_order", "rule large refunds"),
        ("collections", "policies", "tool refund_order"),
        ("connectors", "store", "still has tools"),
        ("users", "reviewer", "never deleted"),
    ],
)
def test_what_is_needed_cannot_be_deleted(example, key, name, needed_by):
    before = export_text()
    with pytest.raises(Conflict, match=needed_by):
        remove(section=all_sections()[key], name=name, actor=None)
    assert export_text() == before


def test_a_group_goes_with_its_grants_once_no_rule_names_it(example):
    apply_text("rules: [{name: finance may not, groups: finance, effect: deny}]")
    with pytest.raises(Conflict, match="rule finance may not"):
        remove(section=all_sections()["groups"], name="finance", actor=None)
    remove(section=all_sections()["rules"], name="finance may not", actor=None)
    remove(section=all_sections()["groups"], name="finance", actor=None)
    assert [group.name for group in Group.objects.all()] == ["support"]
    assert AuditEvent.objects.filter(kind="group.deleted").count() == 1


def test_a_model_may_fall_back_on_a_later_one_which_then_cannot_go(example):
    spare = "{name: spare, provider: openai, model: sample, api_key: {env: KEY}}"
    apply_text(f"models: [{{name: main, fallback: spare}}, {spare}]")
    for name, needed_by in {"spare": "model main", "main": "agent desk"}.items():
        with pytest.raises(Conflict, match=needed_by):
            remove(section=all_sections()["models"], name=name, actor=None)
    with pytest.raises(InvalidInput, match="no model `spar`"):
        apply_text("models: [{name: main, fallback: spar}]")
