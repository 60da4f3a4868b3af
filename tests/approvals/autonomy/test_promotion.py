import pytest

from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.core.expressions import Scope
from agentdesk.core.models import AuditEvent
from approvals.actions.undo import undo
from approvals.autonomy import incidents, promotion, stages
from approvals.autonomy.advice import advise
from approvals.autonomy.models import Appetite, Incident, Sample
from approvals.autonomy.slices import Trial, slices_of
from approvals.models import Agent, Rule
from connectors.models import Tool
from tests.approvals.autonomy.past import repeat
from tests.support.target import Fault, refusal

SMALL = "args.amount_cents <= 2000"


def accept(desk, admin, tool, condition):
    shown = promotion.plan(tool=desk.tool(tool), condition=condition).digest
    return promotion.accept(tool=desk.tool(tool), condition=condition, shown=shown, actor=admin)


def report(action, user, severity="medium"):
    return incidents.report(
        action_id=action.pk, user=user, severity=severity, cause="argument", description="Wrong one."
    )


@pytest.fixture
def refunds(desk):
    """Small refunds are always approved, and larger ones often rejected."""
    desk.rule("refunds are reviewed", tool="refund_order", effect="review")
    repeat(desk.run(desk.refund(1500)), 150)
    repeat(desk.run(desk.refund(4000)), 30)
    repeat(desk.decide(desk.refund(4000), verdict="reject"), 20)


@pytest.fixture
def autonomous(desk, admin):
    repeat(desk.run(desk.set_status()), 150)
    accept(desk, admin, "set_status", "")


def test_only_the_slice_with_a_clean_record_is_recommended_and_nothing_promotes_itself(desk, refunds):
    advice = advise(desk.tool("refund_order"))
    (best,) = advice.recommended
    assert (advice.target, best.slice.words, best.saves, best.bound < 0.05) == (
        "confirm",
        "Amount up to $20.00",
        151,
        True,
    )
    whole = advice.records[0]
    assert (whole.approved, whole.flaws, whole.more_needed > 100) == (182, {"rejected": 21}, True)
    assert desk.refund(1500).status == "awaiting_review"
    with pytest.raises(Conflict, match="not recommended"):
        promotion.plan(tool=desk.tool("refund_order"), condition="")


def test_a_high_stakes_slice_moves_to_confirmation_by_an_audited_change_to_its_rule(desk, admin, refunds):
    desk.rule("flagged customers", tool="refund_order", when="state.order.customer == 'flagged'", effect="review")
    with pytest.raises(Forbidden):
        accept(desk, desk.reviewer, "refund_order", SMALL)
    with pytest.raises(Conflict, match="since this promotion was shown"):
        promotion.accept(tool=desk.tool("refund_order"), condition=SMALL, shown="old", actor=admin)
    accept(desk, admin, "refund_order", SMALL)
    assert [desk.refund(amount).status for amount in (2000, 2001)] == ["awaiting_confirmation", "awaiting_review"]
    desk.target.change("ORD-2", customer="flagged")
    assert desk.decide(desk.refund(5, "ORD-2"), desk.requester).status == "awaiting_review"
    assert AuditEvent.objects.get(kind="rule.changed", actor_id=admin.pk).payload.data["after"]["when"] == f"!({SMALL})"
    assert advise(desk.tool("refund_order")).recommended == []


@pytest.mark.parametrize("edited_since", [False, True])
def test_an_incident_brings_the_review_back_and_starts_the_record_afresh(desk, admin, refunds, edited_since):
    accept(desk, admin, "refund_order", SMALL)
    if edited_since:
        desk.rule("refunds are reviewed", tool="refund_order", when=f"!({SMALL})", effect="review", quorum=2)
    incident = report(desk.run(desk.refund(100)), desk.requester)
    assert "was revoked" in incident.consequence
    assert [desk.refund(amount).requirements[0]["quorum"] for amount in (100, 5000)] == [1, 2 if edited_since else 1]
    assert not Rule.objects.filter(name__contains="promoted").exists()
    assert advise(desk.tool("refund_order")).records[0].trials == 0


def test_a_reversible_tool_comes_to_run_alone_under_its_agents_stage(desk, autonomous):
    assert (desk.tool("set_status").stage, desk.execute(desk.set_status("a")).status) == ("autonomous", "succeeded")
    Agent.objects.update(stage="with_approval")
    assert desk.set_status("b").status == "awaiting_confirmation"


def test_promoting_a_slice_does_not_free_a_wider_rule_that_the_stage_held_back(desk, admin):
    parameters = desk.definitions["set_status"]["parameters"]
    properties = {**parameters["properties"], "status": {"type": "string", "enum": ["paid", "held", "void"]}}
    desk.define("set_status", parameters={**parameters, "properties": properties})
    desk.rule("everything", tool="set_status", effect="allow")
    stages.set_stage(holder=desk.tool("set_status"), stage="with_approval", actor=admin)
    repeat(desk.run(desk.set_status("held")), 150)
    accept(desk, admin, "set_status", 'args.status == "held"')
    assert [desk.set_status(each, "ORD-2").status for each in ("void", "held")] == ["awaiting_confirmation", "approved"]


def test_an_incident_counts_against_the_record_though_its_action_failed(desk):
    desk.target.write_faults.append(refusal(422))
    report(desk.run(desk.refund()), desk.reviewer)
    assert advise(desk.tool("refund_order")).records[0].flaws == {"incident": 1}


def test_autonomy_needs_state_an_undo_and_a_passing_retrieval_audit(desk, admin, autonomous):
    with pytest.raises(InvalidInput, match="always needs a person"):
        stages.set_stage(holder=desk.tool("refund_order"), stage="autonomous", actor=admin)
    desk.with_policy()
    desk.define("set_status", evidence={"collection": "policies", "query": "refund policy"})
    action = desk.set_status()
    assert (action.status, "does not pass its retrieval audit" in desk.said(action)) == ("awaiting_confirmation", True)
    desk.define("set_status", evidence=None, undo=None)
    assert (desk.set_status().status, advise(desk.tool("set_status")).target) == ("awaiting_confirmation", "confirm")


@pytest.mark.parametrize(("reporter", "stage"), [("requester", "with_approval"), ("reviewer", "draft")])
def test_only_staff_can_demote_a_tool_as_far_as_drafts(desk, autonomous, reporter, stage):
    done = desk.execute(desk.set_status("a"))
    assert report(done, getattr(desk, reporter)) != report(done, getattr(desk, reporter), "high")
    assert desk.tool("set_status").stage == stage


def test_a_demotion_stops_what_was_allowed_but_not_yet_sent(desk, autonomous):
    done, queued = desk.execute(desk.set_status("a")), desk.set_status("b", "ORD-2")
    report(done, desk.reviewer)
    assert desk.execute(queued).status == "awaiting_review"


def test_a_failed_read_back_opens_an_incident_by_itself(desk, autonomous, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    desk.target.write_faults.append(Fault(after=lambda: desk.target.change("ORD-1", status="something else")))
    desk.execute(desk.set_status("a"))
    assert (Incident.objects.values_list("reporter", "cause").get(), desk.tool("set_status").stage) == (
        (None, "target"),
        "with_approval",
    )


def test_a_rise_in_undos_and_failures_demotes(desk, autonomous):
    for status in "ab":
        done = desk.execute(desk.set_status(status))
        desk.execute(undo(action_id=done.pk, user=desk.requester, channel="api"))
    assert desk.tool("set_status").stage == "autonomous"
    desk.target.write_faults.append(refusal(422))
    desk.execute(desk.set_status("c"))
    assert desk.tool("set_status").demotions.get().reason == "3 of its last 20 actions failed or were undone."


def test_a_workspace_that_names_no_stage_keeps_behaving_as_its_rules_say(desk, outsider, make_user):
    desk.rule(tool="set_status", effect="allow")
    done = desk.execute(desk.set_status())
    with pytest.raises(Forbidden):
        report(done, make_user("auditor", is_auditor=True))
    with pytest.raises(Conflict):
        report(desk.refund(), desk.reviewer)
    assert (report(done, desk.reviewer, "high").consequence, desk.set_status("b").status) == ("", "approved")


@pytest.mark.parametrize(("share", "count"), [(0, 0), (1, 1)])
def test_a_set_share_is_sampled_for_review(desk, autonomous, share, count):
    Appetite(pk=1, sampled_share=share).save()
    done = desk.execute(desk.set_status("a"))
    assert Sample.objects.filter(reviewed_at=None).count() == count
    with pytest.raises(Forbidden):
        incidents.pass_sample(action_id=done.pk, user=desk.requester)
    incidents.pass_sample(action_id=done.pk, user=desk.reviewer)
    assert Sample.objects.filter(reviewer=desk.reviewer).count() == count


def test_reviews_that_are_always_approved_within_seconds_are_pointed_out(desk):
    repeat(desk.run(desk.refund()), 25)
    assert "were all approved" in advise(desk.tool("refund_order")).friction
    desk.decide(desk.refund(), verdict="reject")
    assert advise(desk.tool("refund_order")).friction == ""


def test_a_slices_condition_means_what_was_counted():
    properties = {"amount": {"type": "number"}, "kind": {"enum": ["a", 'say "é"', 3]}, "user_id": {"type": "integer"}}
    calls = [
        {"amount": 1.5, "kind": "a"},
        {"amount": -900, "kind": 'say "é"'},
        {"amount": 20, "kind": 3},
        {"user_id": 7},
    ]
    trials = [Trial(arguments, [f"it's {number}"], "review", [], "", 1, 1) for number, arguments in enumerate(calls)]
    found = slices_of(Tool(parameters={"properties": properties}), trials)[1:]
    assert len(found) == 4 + 3 + 4
    for trial in trials:
        scope = Scope({"args": trial.arguments, "user": {"groups": trial.groups}})
        assert [scope.holds(each.condition) for each in found] == [each.holds(trial) for each in found]


def test_a_second_report_is_kept_and_only_a_repeat_of_an_open_one_is_not(desk, admin):
    done = desk.run(desk.refund())
    said = {"action_id": done.pk, "user": desk.reviewer, "severity": "low", "cause": "argument"}
    first = incidents.report(**said, description="Too much")
    assert incidents.report(**said, description="Too much") == first
    incidents.report(**said, description="And the wrong customer")
    incidents.close(incident=first, user=admin)
    incidents.report(**said, description="Too much")
    assert [each.description for each in done.incidents.all()] == ["Too much", "And the wrong customer", "Too much"]
