"""A rename changes no digest, hold or total, and whatever later takes the old name inherits nothing."""

import pytest
from django.contrib.auth.models import Group

from agentdesk.core import leases
from agentdesk.core.errors import Conflict, InvalidInput
from agentdesk.core.models import AuditEvent, AuditPayload
from agentdesk.core.values import digest
from agentdesk.traces.visibility import seen_by
from agentdesk.workspace import renaming
from agentdesk.workspace.applying import apply_data, apply_text
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.renaming.literals import Renaming, Uncertain
from agentdesk.workspace.section import Author
from agentdesk.workspace.sections import all_sections
from approvals import gate, stops
from approvals.actions import holds
from approvals.actions.undo import undo
from approvals.autonomy import backtests, demotion
from approvals.autonomy.models import Promotion
from approvals.console import counted
from approvals.contract.spec import contract_of
from approvals.display.presentation import Viewer
from approvals.execution import recheck
from approvals.gate import previews
from approvals.gate.assessment import assess
from approvals.models import Action, Agent, Hold, Limit, Rule, Stop
from approvals.policy import history, recounting
from approvals.policy.changes import roll_back_rule
from connectors.models import Rename, Tool
from tests.chat.conftest import chat, guided  # noqa: F401
from tests.runs.steps import answer, hold, look

WORKSPACE = """
record_types: [{name: sale, fields: [id]}]
models: [{name: main, provider: openai-compatible, model: small, base_url: "http://127.0.0.1:9/v1"}]
tools:
  - {name: get_order, record_type: sale}
  - {name: refund_order}
  - name: set_status
    record_type: sale
    evidence: {collection: policies, query: refund policy}
    requires: [{that: "'support' in user.groups && agent == 'desk' && tool.name == 'set_status'"}]
rules:
  - {name: two, tool: set_status, agent: desk, groups: support, effect: review, quorum: 2, reviewed_by: finance}
  - name: never lost
    record_type: sale
    when: >-
      tool.name in ["set_status"] && agent == 'desk' && user.groups.exists(g, g == 'support')
      && tool.record_type == 'sale' && args.status == 'lost'
    effect: deny
limits:
  - {name: daily, tool: set_status, groups: support, per: [agent, tool, record], window: 1d, max: 2}
"""
ENTRIES = [
    ("groups", "support"),
    ("groups", "finance"),
    ("collections", "policies"),
    ("connectors", "store"),
    ("record_types", "sale"),
    ("tools", "get_order"),
    ("tools", "set_status"),
    ("models", "main"),
    ("agents", "desk"),
    ("rules", "two"),
    ("limits", "daily"),
]


def rename(key, old, new):
    return renaming.rename(section=all_sections()[key], old=old, new=new, author=Author(None, from_web=True))


@pytest.fixture
def shop(desk):
    desk.with_policy()
    apply_text(WORKSPACE)
    writer = desk.tool("set_status").pk

    def set_status(status="on hold", order_id="ORD-1"):
        return desk.propose(Tool.objects.get(pk=writer).name, {"order_id": order_id, "status": status})

    desk.set_status = set_status
    return desk


def approve(desk, action):
    desk.decide(action, desk.reviewer)
    return desk.execute(desk.decide(action, desk.second_reviewer))


@pytest.mark.parametrize(("key", "old"), ENTRIES)
def test_a_rename_changes_no_digest_hold_or_total(shop, key, old):
    waiting, status = shop.set_status(), shop.target.orders["ORD-1"]["status"]
    assert shop.decide(waiting, shop.reviewer).status == "awaiting_review"

    rename(key, old, "first")
    rename(key, "first", "it's new")

    assert shop.set_status("lost").status == "denied"
    later = shop.set_status()
    assert (later.status, later.records, later.intent) == ("awaiting_review", waiting.records, waiting.intent)
    assert "over the limit" in shop.said(shop.set_status("third"))
    assert holds.take(waiting) and not holds.take(later)
    Hold.objects.all().delete()
    shop.decide(later, shop.reviewer, "reject")

    done = shop.execute(shop.decide(waiting, shop.second_reviewer))
    assert (done.status, done.digest, done.is_verified) == ("succeeded", waiting.digest, True)
    assert approve(shop, undo(action_id=done.pk, user=shop.requester, channel="api")).status == "succeeded"
    assert shop.target.orders["ORD-1"]["status"] == status
    limit = Limit.objects.get()
    recounting.recount(limit, limit.definition)
    assert "over the limit" in shop.said(shop.set_status("after a recount"))
    assert apply_text(export_text()).changes == []
    said = AuditPayload.objects.filter(event__kind__endswith=".renamed").order_by("pk").first().data
    assert (said["before"], said["after"]) == ({"name": old}, {"name": "first"})


def test_the_digest_is_made_of_the_names_themselves_until_one_changes(shop):
    """Which is how the actions that wait from before there were renames keep theirs."""
    action = shop.set_status()
    who = [action.pk, action.requester_id, "desk", "set_status"]
    assert action.digest == digest([*who, action.arguments, "", action.passage_ids, action.binding])
    assert action.binding["contract"] == digest(contract_of(action.tool).binding())
    assert digest(["store", "get_order", {"order_id": "ORD-1"}]) in action.records


@pytest.mark.parametrize(("scope", "old"), [("tool", "set_status"), ("agent", "desk"), ("connector", "store")])
def test_a_stop_still_stops(shop, scope, old):
    stops.turn_on(scope=scope, name=old, actor=None)
    rename(f"{scope}s", old, "other")
    assert f"stopped the {scope} other" in shop.said(shop.set_status())
    assert not Stop.objects.filter(name=old).exists()


def test_a_rule_that_remembers_counts_what_was_done_under_the_old_name(shop):
    when = "times_requested(['set_status', 'refund_order'], 'record') > 0"
    apply_data({"rules": [{"name": "once", "tool": "set_status", "when": when, "effect": "deny"}]})
    first = shop.set_status()
    rename("tools", "set_status", "change_status")
    rename("connectors", "store", "shop")
    assert "“once” denies" in shop.said(shop.set_status("again"))
    assert '["change_status", "refund_order"]' in next(iter(first.passes.get().context["$earlier"]))
    assert approve(shop, first).status == "succeeded"


def test_a_tool_that_takes_the_old_name_inherits_nothing(shop):
    apply_data({"limits": [{"name": "daily", "tool": None, "per": "tool"}]})
    first, _ = shop.set_status(), shop.set_status()
    rename("tools", "set_status", "change_status")
    newcomer = shop.define("set_status")
    action = shop.propose("set_status", {"order_id": "ORD-1", "status": "on hold"})
    assert action.status == "awaiting_confirmation" and "duplicate" not in action.warnings
    assert Action.objects.get(pk=first.pk).tool_name == "change_status" and newcomer.actions.count() == 1


def test_reading_state_with_a_tool_that_took_the_old_name_is_another_contract(shop):
    waiting = shop.set_status()
    rename("tools", "get_order", "read_order")
    shop.define("get_order", call={"method": "GET", "path": "/orders/{order_id}"})
    apply_data({"tools": [{"name": "set_status", "state": shop.definitions["set_status"]["state"]}]})
    assert approve(shop, waiting).status == "stale"


def test_a_group_that_takes_the_old_name_reviews_nothing(shop, outsider):
    waiting = shop.set_status()
    rename("groups", "finance", "accounts")
    outsider.groups.add(Group.objects.create(name="finance"))
    assert not Viewer(outsider).sees(Action.objects.get(pk=waiting.pk))


@pytest.mark.parametrize(("key", "old"), [ENTRIES[at] for at in (0, 4, 6, 8)])
def test_a_call_that_is_on_its_way_does_not_slip_past_a_rule(shop, key, old):
    assessment = assess(shop.proposal("set_status", {"order_id": "ORD-1", "status": "lost"}))
    rename(key, old, "other")
    assert gate.store(assessment).status == "denied"


NOT_HELD = {
    "let": {"held": "times_done('set_status', 'record')"},
    "requires": [{"that": "held == 0", "message": "It is on hold."}],
}


def put_on_hold(desk):
    assert desk.run(desk.set_status("delivered")).status == "succeeded"


def test_a_rename_during_the_recheck_starts_it_again(desk, monkeypatch):
    desk.define("refund_order", **NOT_HELD)
    action, examine = desk.decide(desk.refund(), desk.reviewer), recheck.examine
    put_on_hold(desk)

    def examine_and_rename(action):
        findings = examine(action)
        rename("tools", "set_status", "mark")
        return findings

    with monkeypatch.context() as patch:
        patch.setattr(recheck, "examine", examine_and_rename)
        assert desk.execute(action).status == "approved"
    assert (desk.execute(action).status, len(desk.target.writes)) == ("denied", 1)


@pytest.mark.parametrize("call", [gate.propose, previews.preview_on_record])
def test_a_tool_that_was_loaded_before_a_rename_does_not_count_under_the_old_name(desk, call):
    desk.define("refund_order", **NOT_HELD)
    put_on_hold(desk)
    proposal = desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 1})
    rename("tools", "set_status", "mark")
    assert call(proposal).status == "denied"


def test_a_rename_that_commits_just_before_the_count_is_noticed(desk, monkeypatch):
    desk.define("refund_order", **NOT_HELD)
    assert desk.refund().is_open

    def commit_a_rename(action):
        Rename.objects.create(kind="tool", old_name="set_status", new_name="mark")

    monkeypatch.setattr(history, "wait_for_turn", commit_a_rename)
    assert "renamed" in desk.said(desk.refund())


@pytest.mark.parametrize(("model", "key", "gone"), [(Tool, "tools", "set_status"), (Agent, "agents", "desk")])
def test_it_cannot_take_over_the_actions_of_a_deleted_entry(desk, model, key, gone):
    put_on_hold(desk)
    apply_text("agents: [{name: refund_order}]")
    model.objects.filter(name=gone).delete()
    with pytest.raises(Conflict, match=f"Requests of an earlier .* {gone} are on record"):
        rename(key, "refund_order", gone)


def test_a_stored_answer_is_renamed_once(desk):
    desk.rule(tool="refund_order", when="times_done('set_status', 'record') > 5", effect="deny")
    put_on_hold(desk)
    action = desk.refund()
    desk.define("spare", **desk.definitions["set_status"])
    rename("tools", "spare", "other")
    rename("tools", "set_status", "spare")
    assert [each.question for each in counted.of(desk.view(action))] == ["“Spare” done on this record"]


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ({"when": "user.groups.exists(g, g.startsWith('sup'))"}, "startsWith"),
        ({"when": "!('helpers' in user.groups)"}, "already names helpers"),
        ({"groups": ["helpers"]}, "the name helpers, which meant another entry"),
    ],
)
def test_a_version_whose_meaning_a_rename_changed_does_not_come_back(desk, first, cause):
    helpers = Group.objects.create(name="helpers")
    desk.rule(tool="refund_order", effect="deny", **first)
    desk.rule(tool="refund_order", effect="deny", when="'support' in user.groups")
    rule = desk.rule(tool="refund_order", effect="confirm")
    helpers.delete()
    rename("groups", "support", "helpers")
    with pytest.raises(InvalidInput, match=f"group support was renamed to helpers.*{cause}"):
        roll_back_rule(rule=rule, number=1, actor=None)
    roll_back_rule(rule=rule, number=2, actor=None)
    assert desk.refund().status == "denied"


def test_an_action_that_was_stored_under_the_old_name_just_after_is_not_sent(shop):
    action = shop.refund()
    rename("tools", "refund_order", "pay_back")
    Action.objects.update(tool_name="refund_order")
    assert shop.run(action).status == "stale"


def test_it_waits_for_a_worker_that_has_the_old_name_in_hand(shop):
    action = shop.refund()
    leases.take(Action.objects.filter(pk=action.pk), 60)
    with pytest.raises(Conflict, match="at this moment"):
        rename("tools", "get_order", "read_order")
    assert Tool.objects.filter(name="get_order").exists()


def test_a_read_in_the_audit_record_stays_with_its_own_tool(shop):
    gate.read(shop.proposal("get_order", {"order_id": "ORD-1"}))
    rename("tools", "get_order", "read_order")
    shop.define("get_order")

    def is_shown():
        return "restricted" in seen_by(Viewer(shop.requester), list(AuditEvent.objects.filter(kind="read")))[0].payload

    assert is_shown()
    shop.grant("use_tool", "read_order")
    assert not is_shown()


def test_a_waiting_run_goes_on_and_its_conversation_stays_readable(desk, chat):  # noqa: F811
    steps = [look(), hold(after=["look"]), look("again", after=["hold"]), answer("All done.")]
    apply_data({"playbooks": [{"name": "pause", "agent": "desk", "steps": steps}]})
    start = {"id": "start", "do": "playbook", "playbook": "pause", "verbatim": True}
    chat.script([start])
    run = chat.say("Pause it")
    assert run.status == "waiting"
    for key, old in [("tools", "get_order"), ("tools", "set_status"), ("agents", "desk"), ("playbooks", "pause")]:
        rename(key, old, f"new_{old}")
    desk.define("get_order")
    desk.grant("use_tool", "get_order")
    assert chat.decide(Action.objects.get()).status == "finished"
    assert "All done." in chat.page()


def test_backtests_versions_and_promotions_follow(shop, admin):
    shop.set_status()
    before = Rule.objects.get(name="two").definition
    apply_data({"rules": [{"name": "two", "quorum": 3}, {"name": "free", "tool": "set_status", "effect": "allow"}]})
    amended = [{"before": before, "after": Rule.objects.get(name="two").definition}]
    Promotion.objects.create(tool=shop.tool("set_status"), rule_name="free", amended=amended, accepted_by=admin)
    for key, old in [("rules", "two"), ("rules", "free"), ("tools", "set_status"), ("groups", "support")]:
        rename(key, old, f"new {old}")

    backtest = backtests.start(changes={"new two": None}, actor=None)
    backtests.run(backtest.pk)
    backtest.refresh_from_db()
    assert (backtest.total, backtest.outcome["changed"]) == (1, 1)

    demotion.demote(tool=shop.tool("new set_status"), agent=None, reason="An incident.")
    assert sorted(Rule.objects.values_list("name", flat=True)) == ["never lost", "new two"]
    rule = roll_back_rule(rule=Rule.objects.get(name="new two"), number=2, actor=None)
    assert (rule.name, rule.definition["tool"], rule.definition["quorum"]) == ("new two", ["new set_status"], 3)


@pytest.mark.parametrize(
    ("key", "source", "after"),
    [
        ("groups", "'old' in user.groups && args.team == 'old'", "'new' in user.groups && args.team == 'old'"),
        ("groups", """!("old" in user['groups'])""", """!("new" in user['groups'])"""),
        (
            "groups",
            "user.groups.all(g, g in ['a', 'old']) || args.tags.exists(g, g == 'old')",
            "user.groups.all(g, g in ['a', 'new']) || args.tags.exists(g, g == 'old')",
        ),
        ("groups", "['old'].exists(g, g in user.groups)", "['new'].exists(g, g in user.groups)"),
        ("groups", "sets.intersects(user.groups, ['old'])", "sets.intersects(user.groups, ['new'])"),
        ("groups", "size(user.groups) > 1 && user.groups.exists(g, g.startsWith('x'))", None),
        ("groups", "state.user.groups == ['old'] && user.email == 'old' // 'old' in user.groups", None),
        ("groups", "state.users.exists(user, user.name == 'old')", None),
        ("agents", "'old' != agent ? args.agent == 'old' : false", "'new' != agent ? args.agent == 'old' : false"),
        ("agents", r"agent == '\x6fld'", "agent == 'new'"),
        ("tools", "tool.name == r'old' && tool.risk == 'old'", "tool.name == 'new' && tool.risk == 'old'"),
        ("tools", "times_done(['old'], 'user') > 0", "times_done(['new'], 'user') > 0"),
        ("tools", "times_requested('old', 'record', '9d') == 0", "times_requested('new', 'record', '9d') == 0"),
        ("record_types", "tool.record_type in ['old']", "tool.record_type in ['new']"),
    ],
)
def test_an_expression_is_rewritten_only_where_it_names_the_entry(key, source, after):
    assert Renaming(key, "old", "new").in_expression(source) == (after or source)


@pytest.mark.parametrize(
    ("key", "source"),
    [
        ("groups", "state.ticket.team in user.groups"),
        ("groups", "user.groups.exists(g, g.startsWith('ol'))"),
        ("groups", "user.groups.exists(g, g.matches('^n'))"),
        ("groups", "user.groups.exists(g, {'old': true}[g])"),
        ("groups", "'o' + 'ld' in user.groups"),
        ("groups", "user.groups == ['old']"),
        ("groups", "'new' in user.groups"),
        ("groups", "user[args.part]"),
        ("groups", "[user].exists(u, 'old' in u.groups)"),
        ("groups", "state.users.exists(user, 'old' in user.groups)"),
        ("agents", "agent"),
        ("agents", "agent == 'ol' + 'd'"),
        ("agents", "'x' + agent == 'xold'"),
        ("agents", "args.list.exists(agent, agent == 'old')"),
        ("tools", "tool.name < 'o'"),
    ],
)
def test_an_expression_whose_meaning_could_change_is_not(key, source):
    with pytest.raises(Uncertain):
        Renaming(key, "old", "new").in_expression(source)


def test_a_refusal_names_what_is_in_the_way_and_changes_nothing(shop, settings):
    apply_text("rules: [{name: own team, tool: set_status, when: state.order.status in user.groups, effect: deny}]")
    settings.OIDC_GROUPS = [("theirs", "finance")]
    before = export_text()
    with pytest.raises(Conflict, match=r"The rule “own team” has `state.order.status in user.groups`.*Single sign-on"):
        rename("groups", "finance", "accounts")
    with pytest.raises(Conflict, match="A username cannot be changed"):
        rename("users", "requester", "asker")
    with pytest.raises(InvalidInput, match="ticket already"):
        rename("record_types", "sale", "Ticket")
    assert export_text() == before


def test_a_file_renames_once_and_may_give_the_old_name_to_another(shop):
    waiting, pk = shop.set_status(), shop.tool("set_status").pk
    text = """
groups: [finance, {name: accounts, renamed_from: finance}]
connectors: [{name: shop, renamed_from: store}]
tools: [{name: change_status, renamed_from: set_status, description: Renamed.}]
rules: [{name: two, renamed_from: never lost}, {name: both, renamed_from: two}]
"""
    before = export_text()
    assert "name: set_status -> change_status" in str(apply_text(text, check=True, from_web=True))
    assert export_text() == before
    apply_text(text, from_web=True)
    assert (shop.tool("change_status").pk, Rule.objects.get(name="both").definition["quorum"]) == (pk, 2)
    assert not Group.objects.get(name="finance").user_set.exists()
    assert apply_text(text).changes == []
    assert approve(shop, waiting).status == "succeeded"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("groups: [{name: finance, renamed_from: support}]", "line 1, group finance, renamed_from: .* never merged"),
        ("groups: [{name: finance, renamed_from: support}, {name: support, renamed_from: finance}]", "or swapped"),
        ("groups: [{name: Finance, renamed_from: support}]", "finance already"),
        ("groups: [{name: other, renamed_from: [support]}]", "must be one name"),
        ("groups: [Finance]", "There is a group finance already, which differs only"),
        ("groups: [ｆinance]", "finance already"),
        ('groups: ["caf\\u00e9", "cafe\\u0301"]', "already"),
        ("rules: [{name: never  lost, effect: deny}]", "never lost already"),
        ("agents: [{name: DESK}]", "an agent desk already"),
        ("record_types: [{name: Ticket, fields: [id]}]", "ticket already"),
    ],
)
def test_a_file_makes_no_twins_and_merges_nothing(shop, text, said):
    with pytest.raises(InvalidInput, match=said):
        apply_text(text)


def test_twins_that_exist_keep_working_and_can_be_renamed_apart(shop, outsider):
    outsider.groups.add(Group.objects.create(name="Finance"))
    waiting = shop.set_status()
    assert apply_text(export_text()).changes == []
    rename("groups", "Finance", "Payroll")
    rename("groups", "finance", "Finance")
    assert not Viewer(outsider).sees(Action.objects.get(pk=waiting.pk))
    assert approve(shop, waiting).status == "succeeded"
