from datetime import timedelta

import pytest
from django.utils import timezone

from agentdesk.core.errors import Conflict, Forbidden, InvalidInput, NotFound
from agentdesk.core.models import AuditEvent, User
from approvals.actions import deadlines, decisions, edits
from approvals.execution import resolution
from approvals.models import Action
from approvals.policy.reviewers import possible_reviewers
from tests.support.desk import groups


def make_due(action, field):
    Action.objects.filter(pk=action.pk).update(**{field: timezone.now() - timedelta(seconds=1)})


def test_approval_wakes_a_worker_that_writes(desk, drain):
    action = desk.decide(desk.refund())
    drain()
    action.refresh_from_db()
    assert (action.status, action.result["amount_cents"]) == ("succeeded", 4550)
    assert [entry["key"] for entry in desk.target.ledger] == [action.key]


def test_a_rejected_action_never_runs(desk):
    action = desk.execute(desk.decide(desk.refund(), verdict="reject", comment="Outside the window."))
    assert (action.status, desk.target.writes) == ("rejected", [])
    assert desk.said(action) == "Rejected by reviewer: Outside the window."


def test_a_quorum_takes_distinct_people(desk):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action = desk.refund()
    assert [desk.decide(action).status, desk.decide(action).status] == ["awaiting_review"] * 2
    assert desk.view(action).waiting_for == "It needs 1 approval from finance."
    assert desk.decide(action, desk.second_reviewer).status == "approved"


def test_every_matching_rule_needs_its_own_group(desk, make_user):
    lawyer = make_user("lawyer", "legal")
    desk.rule("money", tool="refund_order", effect="review")
    desk.rule("law", tool="refund_order", effect="review", reviewed_by="legal")
    action = desk.refund()
    assert set(possible_reviewers(action)) == {lawyer, desk.reviewer, desk.second_reviewer}
    desk.decide(action)
    assert desk.decide(action, desk.second_reviewer).status == "awaiting_review"
    assert desk.decide(action, lawyer).status == "approved"


def test_a_rule_that_names_the_tool_can_replace_its_reviewers_and_no_other_can(desk, make_user):
    lawyer = make_user("lawyer", "legal")
    desk.rule(effect="review", reviewed_by="legal")
    assert desk.decide(desk.refund(), lawyer).status == "awaiting_review"
    desk.rule(tool="refund_order", effect="review", reviewed_by="legal")
    action = desk.refund()
    with pytest.raises(Forbidden):
        desk.decide(action, desk.reviewer)
    assert desk.decide(action, lawyer).status == "approved"


@pytest.mark.parametrize(
    "lose", [lambda user: user.groups.clear(), lambda user: User.objects.filter(pk=user.pk).update(is_active=False)]
)
def test_a_vote_stops_counting_when_its_reviewer_loses_the_right(desk, make_user, lose):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action = desk.refund()
    desk.decide(action)
    lose(desk.reviewer)
    assert desk.decide(action, desk.second_reviewer).status == "awaiting_review"
    assert desk.decide(action, make_user("third", "finance")).status == "approved"


def test_who_is_refused_and_how(desk, outsider, admin):
    action = desk.refund()
    for user, refusal in [(outsider, NotFound), (admin, Forbidden), (desk.requester, Forbidden)]:
        with pytest.raises(refusal):
            desk.decide(action, user, digest="old")
    with pytest.raises(Conflict, match="digest"):
        desk.decide(action, digest="old")
    with pytest.raises(Forbidden, match="Only the requester"):
        desk.decide(desk.set_status(), desk.reviewer)
    assert desk.decide(action).status == "approved"


def test_repeating_a_decision_is_harmless_and_reversing_one_is_refused(desk):
    action = desk.run(desk.refund())
    assert desk.execute(desk.decide(action)).status == "succeeded"
    with pytest.raises(Conflict):
        desk.decide(action, verdict="reject")
    with pytest.raises(Conflict):
        desk.decide(action, desk.second_reviewer)
    assert (len(desk.target.ledger), action.decisions.count()) == (1, 1)


def test_an_answer_reaches_only_its_own_action(desk):
    first, second = desk.refund(1), desk.refund(2)
    with pytest.raises(Conflict):
        desk.decide(second, digest=first.digest)


def test_an_edit_supersedes_and_needs_confirmation_and_another_reviewer(desk):
    original = desk.refund()
    edited = edits.edit(
        action_id=original.pk, user=desk.reviewer, digest=original.digest, arguments={"amount_cents": 1000}
    )
    assert (desk.execute(original).status, edited.status) == ("superseded", "awaiting_confirmation")
    assert (edited.requester, edited.tool_name, edited.warnings) == (desk.requester, "refund_order", {})
    edited = desk.decide(edited)
    assert edited.status == "awaiting_review"
    with pytest.raises(Forbidden, match="You edited"):
        desk.decide(edited, desk.reviewer)
    desk.execute(desk.decide(edited, desk.second_reviewer))
    assert [entry["body"]["amount_cents"] for entry in desk.target.ledger] == [1000]


def test_an_edit_meets_the_rules_and_carries_no_votes(desk, make_user):
    desk.rule(tool="refund_order", when="args.amount_cents > 1000", effect="review", quorum=2)
    original = desk.decide(desk.refund(), desk.second_reviewer)
    edited = edits.edit(
        action_id=original.pk, user=desk.reviewer, digest=original.digest, arguments={"amount_cents": 90_000}
    )
    assert desk.decide(desk.decide(edited), make_user("third", "finance")).status == "awaiting_review"


@pytest.mark.parametrize("arguments", [{"amount_cents": 100_001}, {"amount_cents": 4550}, {"tool": "set_status"}])
def test_a_refused_edit_leaves_the_original_waiting(desk, arguments):
    original = desk.refund()
    with pytest.raises(InvalidInput):
        edits.edit(action_id=original.pk, user=desk.reviewer, digest=original.digest, arguments=arguments)
    assert list(Action.objects.values_list("status", flat=True)) == ["awaiting_review"]


def test_a_reviewer_asks_and_the_requester_answers(desk, admin):
    action = desk.refund()
    decisions.say(action_id=action.pk, user=desk.reviewer, text="Is there a photo?")
    decisions.say(action_id=action.pk, user=desk.requester, text="Yes.")
    with pytest.raises(Forbidden):
        decisions.say(action_id=action.pk, user=admin, text="Hello")
    assert list(action.comments.values_list("is_question", "text")) == [(True, "Is there a photo?"), (False, "Yes.")]
    assert desk.run(action).status == "succeeded"


def test_the_requester_can_cancel_until_it_is_sent(desk):
    action = desk.decide(desk.refund())
    with pytest.raises(Forbidden):
        decisions.cancel(action_id=action.pk, user=desk.reviewer)
    decisions.cancel(action_id=action.pk, user=desk.requester)
    assert (desk.execute(action).status, desk.target.writes) == ("cancelled", [])
    with pytest.raises(Conflict, match="too late"):
        decisions.cancel(action_id=desk.run(desk.refund()).pk, user=desk.requester)


def test_a_reminder_then_escalation_then_expiry(desk, make_user):
    manager = make_user("manager", "managers")
    desk.rule(
        tool="refund_order", effect="review", quorum=2, escalate_to="managers", escalate_after="3h", expires_after="4h"
    )
    action = desk.refund()
    hours = [
        round((at - action.created_at) / timedelta(hours=1))
        for at in (action.remind_at, action.escalate_at, action.expires_at)
    ]
    assert hours == [2, 3, 4]
    with pytest.raises(NotFound):
        desk.decide(action, manager)
    for field in ("remind_at", "escalate_at"):
        make_due(action, field)
        deadlines.sweep()
        deadlines.sweep()
    desk.decide(action, manager)
    assert desk.view(action).waiting_for.startswith("It needs 1 approval")
    make_due(action, "expires_at")
    deadlines.sweep()
    kinds = AuditEvent.objects.filter(action_id=action.pk).order_by("pk").values_list("kind", flat=True)
    assert [kind.removeprefix("action.") for kind in kinds] == ["proposed", "reminded", "escalated", "voted", "expired"]


def test_an_overdue_action_cannot_be_approved_or_sent_before_the_sweeper_comes(desk):
    waiting, approved = desk.refund(), desk.decide(desk.refund())
    make_due(waiting, "expires_at")
    make_due(approved, "expires_at")
    with pytest.raises(Conflict, match="expired"):
        desk.decide(waiting)
    assert (desk.execute(waiting).status, desk.execute(approved).status, desk.target.writes) == (
        "expired",
        "expired",
        [],
    )


def test_a_draft_is_carried_out_by_a_person(desk):
    desk.rule(tool="refund_order", effect="draft")
    draft = desk.refund()
    with pytest.raises(Conflict):
        desk.decide(draft)
    desk.target.change("ORD-1", refunded_cents=4550)
    done = resolution.mark_done(action_id=draft.pk, user=desk.requester)
    assert (done.status, done.warnings, desk.target.writes) == ("succeeded", {}, [])
    unseen = resolution.mark_done(action_id=desk.refund().pk, user=desk.reviewer, comment="In cash.")
    assert "readback" in unseen.warnings


def test_a_requester_in_the_reviewers_group_does_not_count_toward_the_quorum(desk):
    desk.requester.groups.add(*groups("finance"))
    action = desk.refund()
    assert desk.requester not in possible_reviewers(action)
    with pytest.raises(Forbidden, match="own request"):
        desk.decide(action, desk.requester)
