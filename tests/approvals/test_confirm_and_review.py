"""A review never stands in for a confirmation that a rule or a limit asks for."""

import pytest

from agentdesk.admin.views.trial import try_the_gate
from agentdesk.core.errors import Forbidden
from approvals import gate
from approvals.actions import undo
from approvals.models import Action, Hold
from approvals.text.origins import Origin, Source

MADE_UP = {"status": Origin(Source.NONE, doubtful=True)}


@pytest.fixture
def both(desk):
    desk.rule("ask the requester", tool="set_status", effect="confirm")
    desk.rule("ask finance", tool="set_status", effect="review")
    return desk


def confirm_then_review(desk, action):
    assert action.status == "awaiting_confirmation"
    with pytest.raises(Forbidden):
        desk.decide(action, desk.reviewer)
    action = desk.execute(desk.decide(action, desk.requester))
    assert action.status == "awaiting_review"
    assert desk.run(action).status == "succeeded"


def test_a_confirm_rule_and_a_review_rule_are_both_met(both):
    action = both.set_status()
    assert "“ask the requester”" in both.said(action) and "“ask finance”" in both.said(action)
    assert both.view(action).waiting_for == "Once it is confirmed, it also needs 1 approval from finance."
    confirm_then_review(both, action)


def test_a_doubtful_argument_adds_a_review_to_the_confirmation(desk):
    desk.rule(tool="set_status", effect="confirm")
    confirm_then_review(desk, desk.set_status(origins=MADE_UP))


def test_a_limit_that_asks_for_confirmation_gets_it_before_the_review(desk):
    desk.limit(tool="refund_order", window="1d", max=1, effect="confirm")
    assert desk.refund(order_id="ORD-2").status == "awaiting_review"
    confirm_then_review(desk, desk.refund())


def test_a_confirm_rule_for_every_tool_comes_before_the_usual_review(desk):
    desk.rule(when="tool.risk != 'read'", effect="confirm")
    confirm_then_review(desk, desk.refund())


def test_a_read_can_need_both(desk):
    desk.rule("ask the requester", tool="get_order", effect="confirm")
    desk.rule("ask finance", tool="get_order", effect="review", reviewed_by=["finance"])
    confirm_then_review(desk, gate.read(desk.proposal("get_order", {"order_id": "ORD-1"})).action)


def test_with_no_confirm_rule_it_goes_straight_to_review(desk):
    desk.rule(tool="refund_order", when="args.amount_cents < 10", effect="confirm")
    desk.rule("trial", tool="refund_order", effect="confirm", shadow=True)
    assert (desk.refund().status, desk.set_status(origins=MADE_UP).status) == ("awaiting_review", "awaiting_review")


def test_declining_ends_it_before_any_review(both):
    assert both.decide(both.set_status(), both.requester, "reject").status == "rejected"


def test_an_undo_needs_both(both):
    original = both.run(both.decide(both.set_status()))
    confirm_then_review(both, undo.undo(action_id=original.pk, user=both.requester, channel="console"))


def test_the_api_asks_for_both(both, api):
    requester, reviewer = api(both.requester, "use", "decide"), api(both.reviewer, "decide")
    body = {"agent": "desk", "tool": "set_status", "arguments": {"order_id": "ORD-1", "status": "held"}}
    action = requester.post("/api/v1/actions/", body).json()
    path, vote = f"/api/v1/actions/{action['id']}/decisions/", {"verdict": "approve", "digest": action["digest"]}
    assert (action["status"], reviewer.post(path, vote).status_code) == ("awaiting_confirmation", 403)
    assert [person.post(path, vote).json()["status"] for person in (requester, reviewer)] == [
        "awaiting_review",
        "approved",
    ]


def test_an_admins_trial_names_both(both, admin):
    arguments = {"order_id": "ORD-1", "status": "held"}
    tool = both.tool("set_status")
    verdict = try_the_gate(user=both.requester, agent=both.agent, tool=tool, arguments=arguments, actor=admin)
    assert verdict.answer == "Yes, once they confirm it and it has been reviewed."
    assert verdict.reviewers == [both.reviewer, both.second_reviewer]


@pytest.mark.parametrize("tool", ["refund_order", None])
def test_a_confirm_rule_added_later_sends_it_back_with_its_votes(desk, tool):
    action = desk.decide(desk.refund())
    desk.rule(tool=tool, when="tool.risk != 'read'", effect="confirm")
    action = desk.execute(action)
    assert (action.status, desk.target.writes, Hold.objects.count()) == ("awaiting_confirmation", [], 0)
    assert desk.view(action).waiting_for == ""
    assert (desk.run(action).status, len(desk.target.ledger)) == ("succeeded", 1)


def test_an_allowed_action_gets_both_if_both_rules_come_before_it_runs(desk):
    desk.rule(tool="set_status", effect="allow")
    action = desk.set_status()
    desk.rule("ask the requester", tool="set_status", effect="confirm")
    desk.rule("ask finance", tool="set_status", effect="review")
    confirm_then_review(desk, desk.execute(action))
    assert Action.objects.get().decisions.count() == 2
