"""What a case can give and expect, and that none passes by accident."""

from xml.etree import ElementTree

import pytest

from agentdesk.core.models import AuditEvent, User
from agentdesk.workspace.cases import files, reports, running
from agentdesk.workspace.problems import InvalidWorkspace
from approvals.models import Action, Rule
from tests.workspace.cases.conftest import ORDER

LARGE = "large refunds need two reviewers"
READ = {"tool": "get_order", "arguments": {"order_id": "ORD-1"}, "state": {}}
OWN = {"that": "result.customer == user.attributes.customer", "message": "That is not yours."}


def of(amount_cents):
    return {"order_id": "ORD-1", "amount_cents": amount_cents}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ({"status": "awaiting_review"}, {"status": "denied"}),
        ({"reason": "by 2 PEOPLE"}, {"reason": "by 3 people"}),
        ({"rule": LARGE}, {"rule": "another"}),
        ({"limit": []}, {"limit": "daily"}),
        ({"reviewers": "finance"}, {"reviewers": []}),
        ({"quorum": 2}, {"quorum": 1}),
        ({"changes": {"order.refunded_cents": 60_000}}, {"changes": {"order.refunded_cents": 60_001}}),
        ({"changes": {}}, {"changes": {"order.refunded": None}}),
        ({"broken": False}, {"broken": True}),
    ],
)
def test_each_expectation_can_hold_and_can_fail(bench, right, wrong):
    cases = [{"arguments": of(60_000), "expect": {"status": "awaiting_review", **each}} for each in (right, wrong)]
    assert [result.outcome for result in bench.run(*cases).results] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"state": {}}, "reads the state `order`, which is not given"),
        ({"state": {"ordr": ORDER}}, "This case gives: ordr"),
        ({"state": {"order": {"status": "delivered", "total_cents": 1}}}, "could not be worked out"),
        ({"state": {"order": {"status": "delivered", "total_cents": "1", "refunded_cents": 0}}}, "could not be worked"),
        ({"state": {"order": {}}}, "could not be worked out"),
        ({"user": "requestor"}, "Did you mean `requester`?"),
        ({"agent": "dsk"}, "Did you mean `desk`?"),
        ({"tool": "refund_ordr"}, "Did you mean `refund_order`?"),
        ({"arguments": {"order_id": "ORD-1", "amount": 900}}, "it is invalid"),
        ({"counted": {"daily": 1}}, "There is no limit `daily`"),
        ({"source": {"orderid": "none"}}, "Did you mean `order_id`?"),
        ({"screened": "ordr"}, "Did you mean `order`?"),
    ],
)
def test_a_slip_does_not_pass_as_a_denial(bench, case, said):
    assert said in bench.says("denied", **case)


@pytest.mark.parametrize(
    ("section", "name", "keys"),
    [
        ("rules", "slip", {"tool": "refund_order", "when": "state.order.age > 30", "effect": "deny"}),
        ("limits", "slip", {"tool": "refund_order", "sum": "state.order.fee", "window": "1d", "max": 1}),
        ("tools", "refund_order", {"bind": {"order_id": "user.attributes.order"}}),
        ("tools", "get_order", {"enabled": False}),
    ],
)
def test_a_policy_that_cannot_be_worked_out_denies_only_a_case_that_says_so(bench, section, name, keys):
    bench.change(section, name, **keys)
    assert "could not be worked out" in bench.says("denied")
    assert not bench.says({"status": "denied", "broken": True})


def test_real_denials_and_invalid_arguments_can_be_expected(bench):
    assert not bench.says("denied", user="reviewer")
    assert not bench.says({"status": "denied", "reason": "not found"}, state={"order": None})
    assert not bench.says({"status": "invalid", "reason": "amount"}, arguments=of(0))


def test_an_allowed_write_is_approved_and_an_allowed_read_succeeds(bench):
    bench.change("tools", "refund_order", risk="reversible")
    bench.change("rules", "free", tool="refund_order", effect="allow")
    assert not bench.says("approved")
    assert "A case sends nothing" in bench.says("succeeded")
    assert not bench.says("succeeded", **READ)
    assert not bench.says("failed", **READ, result=None)


def test_a_read_is_checked_filtered_and_masked_for_the_cases_own_people(bench):
    bench.change("tools", "get_order", requires=[OWN], hide=["customer"], rows="lines", filter="!row.internal")
    order = {**ORDER, "customer": "c1", "lines": [{"internal": True}, {"internal": False}]}
    run = bench.run(
        {
            **READ,
            "result": order,
            "expect": {"status": "succeeded", "result": {**ORDER, "lines": [{"internal": False}]}},
        },
        {**READ, "result": {**order, "customer": "c2"}, "expect": {"status": "denied", "reason": "not yours"}},
        {"state": {"order": {**order, "customer": "c2"}}, "expect": {"status": "denied", "reason": "not yours"}},
        {"screened": "order", "expect": {"status": "awaiting_review"}},
        {**READ, "result": order, "expect": {"status": "succeeded", "result": order}},
        {**READ, "expect": {"status": "succeeded"}},
        users=[{"username": "requester", "attributes": {"customer": "c1"}}],
    )
    assert [result.outcome for result in run.results] == ["passed"] * 4 + ["failed"] * 2
    assert "Give that reply as `result`" in run.results[-1].problems[0]
    assert User.objects.get(username="requester").attributes == {}


@pytest.mark.parametrize(
    ("when", "given"),
    [
        ("now.getHours() == 9", {"now": "2026-03-01T10:00:00+01:00"}),
        ("channel == 'chat'", {"channel": "chat"}),
        ("outside_agent", {"outside_agent": True}),
        ("subject != null && subject.vip", {"subject": {"vip": True}}),
        ("source.order_id == 'record'", {"source": {"order_id": "record"}}),
        ("!evidence.sufficient", {"evidence": {"sufficient": False}}),
        ("evidence.strength < 0.7", {"evidence": {"strength": 0.6}}),
        ("routing.confidence < 0.5", {"routing": {"confidence": 0.4}}),
    ],
)
def test_rules_see_what_a_case_gives(bench, when, given):
    bench.change("rules", "no", tool="refund_order", when=when, effect="deny")
    plain = {"now": "2026-03-01T10:00:00Z", "expect": {"status": "awaiting_review"}}
    run = bench.run(plain, {**plain, **given, "expect": {"status": "denied", "rule": "no"}})
    assert [result.problems for result in run.results] == [[], []]


def test_a_read_with_each_takes_a_list_and_a_reads_own_state_has_a_dotted_name(bench):
    lookup = {"connector": "store", "risk": "read", "call": {"method": "GET", "path": "/shop"}}
    bench.change("tools", "get_shop", **lookup)
    shop_is_open = {"that": "state.shop.open", "message": "Closed."}
    bench.change("tools", "get_order", state={"shop": {"tool": "get_shop"}}, requires=[shop_is_open])
    orders = {"tool": "get_order", "each": "['ORD-1', 'ORD-2']", "arguments": {"order_id": "item"}}
    check = {"that": "state.order.all(o, o.status == 'delivered')", "message": "Not all."}
    call = {"method": "POST", "path": "/refunds"}
    bench.change("tools", "refund_order", state={"order": orders}, requires=[check], changes={}, call=call)
    shop = {"order.shop": {"open": True}}
    assert not bench.says("awaiting_review", state={"order": [ORDER, ORDER], **shop})
    assert not bench.says(
        {"status": "denied", "reason": "Not all"}, state={"order": [ORDER, {"status": "new"}], **shop}
    )
    assert "a record for each" in bench.says("denied", state={"order": [ORDER], **shop})
    assert "`order.shop`, which is not given" in bench.says("denied", state={"order": [ORDER, ORDER]})


def test_an_autonomous_tool_needs_no_documents(bench):
    undo = {"tool": "refund_order", "arguments": {"order_id": "args.order_id", "amount_cents": "1"}}
    bench.change("tools", "refund_order", risk="reversible", stage="autonomous", undo=undo)
    bench.change("rules", "free", tool="refund_order", effect="allow")
    assert not bench.says("approved")


def test_no_secret_and_no_target_of_any_kind_is_needed(bench):
    unset, stored = {"env": "NOT_SET_ANYWHERE"}, {"stored": True}
    kinds = {
        "http": ({"base_url": unset, "auth": {"personal_token": {}}}, {"method": "GET", "path": "/"}),
        "mcp": ({"command": "no-such-program", "environment": {"KEY": stored}}, {"tool": "look"}),
        "sql": ({"url": stored}, {"statement": "SELECT 1"}),
        "python": ({"secrets": {"key": unset}}, {"function": "not_installed"}),
    }
    for kind, (settings, call) in kinds.items():
        bench.change("connectors", kind, kind=kind, **settings)
        bench.change("tools", kind, connector=kind, risk="read", call=call, used_by=["support"])
    bench.change("agents", "desk", tools=list(kinds))
    bench.change("models", "main", provider="openai", model="any", api_key=stored)
    bench.changes["users"] = [{"username": "requester", "password": unset}]
    run = bench.run(*({"tool": kind, "arguments": {}, "expect": {"status": "succeeded"}} for kind in kinds))
    assert [result.problems for result in run.results] == [[]] * 4


def test_coverage_names_what_no_case_exercises_and_nothing_is_left_behind(bench):
    bench.change("limits", "daily", tool="refund_order", window="1d", max=3)
    bench.change("rules", "on trial", tool="refund_order", when="args.amount_cents > 50000", effect="deny", shadow=True)
    bench.change("rules", "turned off", effect="deny", enabled=False)
    events, plain = AuditEvent.objects.count(), {"counted": {"daily": 2}, "expect": {"status": "awaiting_review"}}
    assert [(part.section, part.name) for _, part in bench.run(plain).unexercised] == [
        ("rules", LARGE),
        ("rules", "on trial"),
        ("limits", "daily"),
        ("tools", "refund_order"),
    ]
    run = bench.run(
        {**plain, "arguments": of(60_000)},
        {"counted": {"daily": 3}, "expect": {"status": "denied", "limit": "daily"}},
        {"arguments": of(100_001), "expect": {"status": "denied"}},
    )
    assert (run.unexercised, {result.outcome for result in run.results}) == ([], {"passed"})
    assert (Rule.objects.count(), Action.objects.count(), AuditEvent.objects.count()) == (1, 0, events)


def test_the_reports_tell_failures_from_errors(bench):
    fine = {"name": "fine <&\x1b>", "expect": {"status": "awaiting_review"}}
    run = bench.run(fine, {"name": "wrong", "expect": {"status": "denied"}}, {**fine, "name": "lacking", "state": {}})
    text = "\n".join(reports.lines(run, seconds=1, is_quiet=False))
    assert "1 failed, 1 passed, 1 error in 1.0s" in text and f"rule “{LARGE}”" in text
    assert "Expected denied, but it is awaiting_review.\n  The gate says: A high-stakes action" in text
    [suite] = ElementTree.fromstring(reports.junit(run).encode())
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[part.tag for part in case] for case in suite] == [[], ["failure"], ["error"]]


CASES = """\
workspace: workspace.yaml
cases:
  - name: one
    user: requester
    agent: desk
    tool: get_order
    arguments: {order_id: ORD-1}
    expect:
      status: succeeded
"""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("arguments", "argumets", r"cases\.yaml, line 7.*Did you mean `arguments`"),
        ("succeeded", "suceeded", r"cases\.yaml, line 9.*Did you mean `succeeded`"),
        ("    agent: desk\n", "", r"cases\.yaml, line 3.*agent: This is required"),
        ("tool: get_order", "tool: get_order\n    now: 2026-03-01T09:00:00", r"cases\.yaml, line 7.*timezone"),
        ("ORD-1}", "ORD-1", r"cases\.yaml, line 7: This is not valid YAML"),
        ("workspace.yaml", "gone.yaml", r"cases\.yaml, line 1.*There is no file"),
        ("cases:", "users: [{username: a, groups: [suport]}]\ncases:", r"cases\.yaml, line 2.*Did you mean `support`"),
        (CASES, "workspace: workspace.yaml\ncases: []", r"cases\.yaml, line 2.*cannot be empty"),
        (CASES, "", r"cases\.yaml, .*mapping"),
        ("workspace.yaml", "cases.yaml", r"cases\.yaml, line 1.*There is no key `workspace`"),
    ],
)
def test_a_mistake_in_a_file_names_its_line(example, tmp_path, old, new, said):
    (tmp_path / "workspace.yaml").write_text("{}")
    (tmp_path / "cases.yaml").write_text(CASES.replace(old, new))
    with pytest.raises(InvalidWorkspace, match=said):
        running.run([files.load(tmp_path / "cases.yaml")])


def test_a_failure_names_its_line_and_a_filter_leaves_the_other_cases_out(example, tmp_path):
    (tmp_path / "workspace.yaml").write_text("{}")
    (tmp_path / "cases.yaml").write_text(
        CASES.replace("succeeded", "denied") + CASES.partition("cases:\n")[2].replace("one", "two")
    )
    run = running.run([files.load(tmp_path / "cases.yaml")], words="ONE")
    assert [result.problems[0].split(": ")[0] for result in run.results] == [f"{tmp_path}/cases.yaml:9"]
    assert run.deselected == 1


def test_a_case_runs_as_a_customer_or_a_visitor_of_an_embed(bench):
    for name in ("customers", "visitors"):
        bench.change("groups", name)
    bench.change("agents", "desk", used_by=["customers", "visitors"])
    bench.change("tools", "refund_order", used_by=["customers"])
    bench.change("tools", "get_order", requires=[{"that": "result.customer == user.attributes.id"}])
    bench.change("rules", "chat only", tool="refund_order", when="channel != 'chat'", effect="deny")
    keys = {"groups": ["customers"], "anonymous_groups": ["visitors"], "secret": {"stored": True}}
    bench.change("embeds", "site", agent="desk", **keys)

    def says(expect, **customer):
        state = {"order": {**ORDER, "customer": "c1"}}
        return bench.says(expect, user=None, customer={"embed": "site", **customer}, state=state)

    assert says("awaiting_review", attributes={"id": "c1"}) == ""
    assert says("denied", attributes={"id": "c2"}) == ""
    assert says({"status": "denied", "reason": "may not use the tool"}, anonymous=True) == ""
    assert "There is no embed `sight`" in says("denied", embed="sight")
    with pytest.raises(InvalidWorkspace, match="either `user` or `customer`"):
        bench.says("denied", customer={"embed": "site"})
    with pytest.raises(InvalidWorkspace, match="visitor has no `attributes`"):
        says("denied", anonymous=True, attributes={"id": "c1"})
