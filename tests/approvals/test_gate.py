import pytest

from agentdesk.core import access
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import AuditEvent
from approvals import gate, stops
from approvals.gate.provenance import Seen, Text
from approvals.models import Action, Agent, Reservation
from approvals.policy.rules import load_rules, restored, rule_on
from connectors.models import Tool
from retrieval.models import Collection
from tests.support.target import Fault, refusal


def test_each_risk_class_has_its_default(desk):
    assert desk.propose("get_order", {"order_id": "ORD-1"}).status == "succeeded"
    assert desk.set_status().status == "awaiting_confirmation"
    assert desk.refund().status == "awaiting_review"
    assert desk.target.writes == []


def test_the_gate_reads_the_record_and_attaches_the_policy_itself(desk):
    desk.with_policy()
    view = desk.view(desk.refund(), desk.reviewer)
    assert view.state["order"]["total_cents"] == 100_000
    assert view.raw_changes == {"order.refunded_cents": {"before": 0, "after": 4550}}
    assert [(change.before, change.after) for change in view.changes] == [("$0.00", "$45.50")]
    assert view.summary == "Refund order: ORD-1, amount $45.50"
    assert "30 days" in view.evidence[0].text
    assert view.warnings == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"order_id": "ORD-1"},
        {"order_id": "ORD-1", "amount_cents": "500"},
        {"order_id": "ORD-1", "amount_cents": -5},
        {"order_id": "ORD\0", "amount_cents": 5},
        {"order_id": "ORD-1", "amount_cents": float("nan")},
    ],
)
def test_invalid_arguments_change_nothing(desk, arguments):
    with pytest.raises(InvalidInput):
        desk.propose("refund_order", arguments)
    assert not Action.objects.exists()
    assert desk.target.requests == []


@pytest.mark.parametrize(
    ("take_away", "said"),
    [
        (lambda desk: desk.grant("use_tool", "refund_order"), "may not use the tool"),
        (lambda desk: access.set_grants("use_agent", desk.agent), "may not use the agent"),
        (lambda desk: desk.agent.tools.remove(desk.tool("refund_order")), "does not have the tool"),
        (lambda desk: Tool.objects.filter(name="refund_order").update(enabled=False), "turned off"),
        (lambda desk: Agent.objects.update(enabled=False), "turned off"),
        (
            lambda desk: stops.turn_on(scope="everything", reason="Incident.", actor=None),
            "stopped everything. Incident.",
        ),
        (lambda desk: stops.turn_on(scope="agent", name="desk", actor=None), "stopped the agent desk"),
        (lambda desk: stops.turn_on(scope="connector", name="store", actor=None), "stopped the connector store"),
        (lambda desk: stops.turn_on(scope="tool", name="refund_order", actor=None), "stopped the tool refund_order"),
    ],
)
def test_a_missing_right_or_a_stop_denies_before_anything_is_read(desk, take_away, said):
    assert desk.refund().status == "awaiting_review"
    desk.target.requests.clear()
    take_away(desk)
    action = desk.refund()
    assert (action.status, desk.target.requests) == ("denied", [])
    assert said in desk.said(action)


def test_a_stop_on_one_tool_leaves_the_others(desk):
    stops.turn_on(scope="tool", name="refund_order", actor=None)
    assert desk.set_status().status == "awaiting_confirmation"


def test_a_failed_check_gives_its_message(desk):
    action = desk.refund(100_001)
    assert (action.status, desk.said(action)) == ("denied", "The refund is more than what is left on the order.")


@pytest.mark.parametrize("fault", [refusal(500), refusal(401), Fault(drop=True), Fault(body=b"<html>Back soon</html>")])
def test_unreadable_state_denies(desk, fault):
    desk.target.read_faults.extend([fault] * 3)
    assert (action := desk.refund()).status == "denied"
    assert action.is_unreadable == (fault.status is not None or fault.drop)


def test_an_unknown_record_is_named(desk):
    action = desk.refund(order_id="ORD-404")
    assert (action.status, desk.said(action)) == ("denied", "ORD-404 was not found by get_order.")
    assert desk.propose("get_order", {"order_id": "ORD-404"}).status == "failed"


def test_an_awkward_id_reaches_the_target_as_data(desk):
    desk.target.add_order("#W23/7")
    assert desk.run(desk.refund(order_id="#W23/7")).status == "succeeded"
    assert [entry["order"] for entry in desk.target.ledger] == ["#W23/7"]


def test_the_strictest_matching_rule_wins(desk):
    desk.rule("lax", tool="set_status", effect="allow")
    desk.rule(
        "strict", tool="set_status", when="args.status == 'lost'", effect="deny", message="Not {{ args.status }}."
    )
    assert desk.set_status().status == "approved"
    assert desk.said(desk.set_status("lost")) == "Not lost. The rule “strict” denies it."


def test_only_a_rule_that_names_the_tool_goes_below_the_default(desk):
    desk.rule(effect="allow")
    assert (desk.set_status().status, desk.refund().status) == ("awaiting_confirmation", "awaiting_review")


@pytest.mark.parametrize("narrowing", [{"agent": "other"}, {"groups": "finance"}, {"enabled": False}, {"shadow": True}])
def test_a_rule_for_others_does_not_apply(desk, narrowing):
    desk.rule(tool="refund_order", effect="deny", **narrowing)
    assert desk.refund().status == "awaiting_review"


def test_a_shadow_rule_records_what_it_would_have_done(desk):
    desk.rule(tool="refund_order", effect="deny", shadow=True)
    assert desk.refund().passes.values_list("effect", "shadow_effect").get() == ("review", "deny")


@pytest.mark.parametrize("when", ["args.missing > 1", "args.amount_cents", "args.order_id + 0.5 > 1.0"])
def test_a_broken_rule_denies_and_is_named(desk, when):
    desk.rule("typo", tool="refund_order", when=when, effect="allow")
    action = desk.refund()
    assert action.status == "denied"
    assert "“typo” is broken" in desk.said(action)


def test_rules_can_test_routing_and_evidence(desk):
    desk.with_policy()
    desk.rule(
        tool=["refund_order", "set_status"], when="routing.confidence < 0.5 && !evidence.sufficient", effect="deny"
    )
    assert desk.set_status(routing_confidence=0.2).status == "denied"
    assert desk.set_status(routing_confidence=0.9).status == "awaiting_confirmation"
    assert desk.refund(routing_confidence=0.2).status == "awaiting_review"


def test_floors_hold_under_an_allow_rule(desk):
    desk.rule(tool=["refund_order", "set_status"], effect="allow")
    assert desk.set_status().status == "approved"
    assert desk.refund().status == "awaiting_confirmation"
    assert desk.set_status(routing_confidence=0).status == "awaiting_confirmation"
    assert desk.set_status(channel="mcp").status == "awaiting_confirmation"
    invented = desk.set_status("lost", seen=Seen(messages=[Text("mark it lost", "the message")]))
    assert invented.status == "awaiting_review"
    assert "`order_id` was not found in the request" in invented.warnings["origin:order_id"]
    desk.define("set_status", state={}, changes={}, undo=None)
    unchecked = desk.view(desk.set_status())
    assert (unchecked.action.status, unchecked.is_unchecked) == ("awaiting_confirmation", True)


def test_missing_evidence_needs_a_review(desk):
    Collection.objects.create(name="empty")
    desk.rule(tool="set_status", effect="allow")
    desk.define("set_status", evidence={"collection": "empty", "query": "status policy"})
    action = desk.set_status()
    assert (action.status, list(action.warnings)) == ("awaiting_review", ["evidence"])


@pytest.mark.parametrize(
    ("stage", "read", "write"),
    [
        ("off", "denied", "denied"),
        ("read_only", "succeeded", "denied"),
        ("draft", "succeeded", "drafted"),
        ("with_approval", "succeeded", "awaiting_confirmation"),
        ("autonomous", "succeeded", "approved"),
    ],
)
def test_an_agents_stage_caps_what_rules_allow(desk, stage, read, write):
    desk.rule(tool="set_status", effect="allow")
    Agent.objects.update(stage=stage)
    assert (desk.propose("get_order", {"order_id": "ORD-1"}).status, desk.set_status().status) == (read, write)


def test_an_allowed_read_is_audited_and_leaves_no_action(desk):
    reading = gate.read(desk.proposal("get_order", {"order_id": "ORD-1"}))
    assert (reading.ok, reading.body["id"], Action.objects.count()) == (True, "ORD-1", 0)
    assert AuditEvent.objects.get(kind="read").payload.data["arguments"] == {"order_id": "ORD-1"}


def test_a_read_waits_when_a_rule_asks_for_a_person(desk):
    desk.rule(tool="get_order", effect="review", reviewed_by="finance")
    proposal = desk.proposal("get_order", {"order_id": "ORD-1"})
    assert gate.read(proposal, may_wait=False).status == "denied"
    reading = gate.read(proposal)
    assert (reading.status, desk.target.requests) == ("awaiting_review", [])
    done = desk.run(reading.action)
    assert (done.status, desk.view(done).result["id"]) == ("succeeded", "ORD-1")
    assert desk.view(done, desk.reviewer).result is None


def test_a_write_cannot_pass_as_a_read(desk):
    with pytest.raises(InvalidInput, match="must be proposed"):
        gate.read(desk.proposal("set_status", {"order_id": "ORD-1", "status": "x"}))


def test_the_same_key_gives_the_same_action(desk):
    assert desk.refund(key="step 1").pk == desk.refund(key="step 1").pk
    assert Action.objects.count() == 1


def test_an_equal_proposal_is_flagged_while_the_first_waits_or_has_just_run(desk):
    first = desk.refund()
    second = desk.refund()
    assert ("duplicate" in first.warnings, "duplicate" in second.warnings) == (False, True)
    assert "duplicate" not in desk.refund(4551).warnings
    desk.decide(second, verdict="reject")
    desk.run(first)
    assert "duplicate" in desk.refund().warnings


def test_a_preview_leaves_nothing_behind(desk):
    desk.limit(window="1d", max=1)
    events = AuditEvent.objects.count()
    preview = gate.preview(desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 5}))
    assert (preview.status, preview.changes["order.refunded_cents"]["after"]) == ("awaiting_review", 5)
    assert (Action.objects.count(), Reservation.objects.count(), AuditEvent.objects.count()) == (0, 0, events)


def test_a_pass_can_be_replayed_under_other_rules_with_no_call(desk):
    rule = desk.rule(
        tool="refund_order",
        when="state.order.total_cents > 5 && now > timestamp('2020-01-01T00:00:00Z')",
        effect="confirm",
    )
    past = desk.refund().passes.get()
    assert (past.rule_versions, past.matched) == ({str(rule.pk): 1}, [rule.pk])
    desk.target.requests.clear()
    scope, floors = restored(past.context, past.floors)
    assert [rule_on(scope, rules, floors).effect for rules in (load_rules(), [])] == ["confirm", "review"]
    assert desk.target.requests == []
