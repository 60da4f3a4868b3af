"""What a waiting action says would happen if it were approved is what then happens."""

from datetime import timedelta

import pytest
from django.db.models import F

from agentdesk.core import access
from approvals import stops
from approvals.display.outlook import Outlook
from approvals.execution import lookout
from approvals.models import Action, Agent, GatePass, Reservation, Rule
from connectors.models import Tool
from tests.support.desk import POLICY, groups
from tests.support.target import refusal


def deactivate(desk):
    desk.requester.is_active = False
    desk.requester.save()


def tool(name, **fields):
    return lambda desk: Tool.objects.filter(name=name).update(**fields)


def rule(**keys):
    return lambda desk: desk.rule(tool="refund_order", **keys)


def stop(scope, name=""):
    return lambda desk: stops.turn_on(scope=scope, name=name, actor=None)


CHANGES = {
    "the requester's grant": (lambda desk: desk.grant("use_tool", "refund_order"), "rights", "denied"),
    "the grant of the agent": (lambda desk: access.set_grants("use_agent", desk.agent, groups=[]), "rights", "denied"),
    "the agent's tool": (lambda desk: desk.agent.tools.remove(desk.tool("refund_order")), "rights", "denied"),
    "the agent is off": (lambda desk: Agent.objects.update(enabled=False), "rights", "denied"),
    "deactivated": (deactivate, "rights", "denied"),
    "the tool is off": (tool("refund_order", enabled=False), "rights", "denied"),
    "the tool is gone": (lambda desk: desk.tool("refund_order").delete(), "rights", "denied"),
    "the tool's stage": (tool("refund_order", stage="read_only"), "rules", "denied"),
    "the tool's call": (lambda desk: desk.without_headers(), "setup", "stale"),
    "the tool's contract": (lambda desk: desk.define("refund_order", requires=[]), "setup", "stale"),
    "the credential": (lambda desk: desk.connect(base_url=desk.target.url, auth={"bearer": "x"}), "setup", "stale"),
    "the stop switch": (stop("everything"), "paused", "approved"),
    "the tool is stopped": (stop("tool", "refund_order"), "paused", "approved"),
    "the read is off": (tool("get_order", enabled=False), "paused", "approved"),
    "a limit": (lambda desk: desk.limit(sum="args.amount_cents", max=100, window="1d"), "rules", "denied"),
    "a rule denies": (rule(effect="deny"), "rules", "denied"),
    "a rule drafts": (rule(effect="draft"), "rules", "denied"),
    "a rule breaks": (rule(effect="deny", when="state.order.absent > 1"), "rules", "denied"),
    "a quorum": (rule(effect="review", quorum=2), "stricter", "awaiting_review"),
    "other reviewers": (
        lambda d: (groups("legal"), rule(effect="review", reviewed_by=["legal"])(d)),
        "stricter",
        "awaiting_review",
    ),
    "a confirmation": (rule(effect="confirm"), "confirmation", "awaiting_confirmation"),
    "the record": (lambda desk: desk.target.change("ORD-1", status="returned"), "record", "stale"),
    "the passage": (lambda desk: desk.with_policy(text=POLICY.replace("30", "7")), "passage", "stale"),
}


def stored(action):
    return Outlook.of(Action.objects.get(pk=action.pk))


def look(action):
    lookout.read_and_refresh(Action.objects.get(pk=action.pk))
    return stored(action)


@pytest.mark.parametrize("name", CHANGES)
def test_the_outlook_is_what_the_executor_then_does(desk, name):
    change, code, status = CHANGES[name]
    desk.with_policy()
    if name == "the tool is gone":  # Its own reviewers go with it.
        desk.rule("reviewed", tool="refund_order", effect="review", reviewed_by=["finance"])
    action = desk.refund()
    assert look(action) == Outlook()
    change(desk)
    before = GatePass.objects.count(), Reservation.objects.count()
    outlook = look(action)
    assert list(outlook.notes) == [code]
    assert not any(word in outlook.notes[code] for word in ("_", "`", "tool", "argument")), outlook.notes
    assert (GatePass.objects.count(), Reservation.objects.count()) == before
    assert outlook.will_stop == (outlook.if_approved == status)
    assert desk.run(action).status == status and desk.target.writes == []
    has_stayed = status == "approved" or name == "a quorum"  # More of the same people are simply waited for.
    assert stored(action) == (outlook if has_stayed else Outlook())


def test_it_clears_when_the_cause_is_put_right(desk):
    action = desk.refund()
    desk.grant("use_tool", "refund_order")
    assert look(action).will_stop
    desk.grant("use_tool", "refund_order", "support")
    desk.target.change("ORD-1", status="returned")
    assert list(look(action).notes) == ["record"]
    desk.target.change("ORD-1", status="delivered")
    assert look(action) == Outlook() and desk.run(action).status == "succeeded"


def test_a_laxer_rule_leaves_what_it_needs_and_says_so(desk):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action = desk.refund()
    Rule.objects.all().delete()
    assert list(look(action).notes) == ["laxer"]
    assert desk.view(action).waiting_for == "It needs 2 approvals from finance."
    assert desk.decide(action).status == "awaiting_review"


def test_a_rule_is_judged_on_the_record_as_it_was_last_read(desk):
    desk.target.change("ORD-1", note="fine")
    desk.rule(
        tool="refund_order", effect="deny", when="state.order.note == 'fraud'", message="It is {{state.order.note}}."
    )
    action = desk.refund()
    desk.target.change("ORD-1", note="fraud")
    outlook = look(action)
    assert outlook.if_approved == "denied" and "fraud" not in str(outlook)
    desk.rule("another", tool="set_status", effect="deny")
    lookout.sweep()
    assert stored(action) == outlook


def test_the_requester_is_told_in_the_chats_words(desk):
    review, confirm = desk.refund(), desk.set_status()
    desk.rule(effect="review", quorum=2)
    lookout.sweep()
    assert "It needs 2 approvals" in desk.view(review).standing
    assert "Once it is confirmed, it also needs 2 approvals" in desk.view(confirm).standing
    desk.grant("use_tool", "refund_order")
    lookout.sweep()
    told = desk.view(review).standing
    assert told.startswith("Will be stopped.") and "taken away" in told and "approvals" not in told


def test_the_sweep_is_bounded_and_calls_no_target(desk, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr(lookout, "MOST_PER_SWEEP", 2)
    actions = [desk.refund(amount) for amount in (1, 2, 3)]
    desk.rule(effect="deny")
    calls = len(desk.target.requests)
    for marked in (2, 3):
        lookout.sweep()
        assert sum(stored(each).will_stop for each in actions) == marked
    assert len(desk.target.requests) == calls
    with django_assert_max_num_queries(2):
        lookout.sweep()


def test_records_are_read_at_a_bounded_pace_and_a_written_one_first(desk, settings):
    settings.ACTION_READS_PER_MINUTE = 12
    old = [desk.refund(amount, "ORD-2") for amount in (1, 2)]
    Action.objects.update(created_at=F("created_at") - timedelta(hours=1))
    neighbour = desk.refund(5)
    assert desk.run(desk.refund(6)).status == "succeeded"
    desk.target.change("ORD-2", status="returned")
    calls = len(desk.target.requests)
    for marked in ([True, False, False], [True, True, False], [True, True, True], [True, True, True]):
        lookout.read_round()
        assert ["record" in stored(each).notes for each in (neighbour, *old)] == marked
    assert len(desk.target.requests) == calls + 3


@pytest.mark.parametrize("name", ["the stop switch", "deactivated", "the credential"])
def test_nothing_is_read_for_an_action_that_may_not_read(desk, name):
    action = desk.refund()
    CHANGES[name][0](desk)
    calls = len(desk.target.requests)
    assert look(action).notes and len(desk.target.requests) == calls


def test_an_unreadable_record_keeps_what_was_last_known(desk):
    action = desk.refund()
    desk.target.change("ORD-1", status="returned")
    known = look(action)
    desk.target.read_faults += [refusal(500)] * 5
    assert look(action) == known
