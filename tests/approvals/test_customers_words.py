"""What a customer is told of their own action. tests/chat/embedded/test_secrets.py looks for leaks on every route."""

import pytest

from agentdesk.core import sentences
from agentdesk.core.errors import Forbidden
from approvals.actions import decisions, edits, undo
from approvals.execution import lookout, resolution
from approvals.models import Action, Status


@pytest.fixture
def customer(shop):
    return shop.customer().user


def test_a_request_in_review_names_no_rule_group_or_quorum(desk, customer):
    desk.rule("big ones", tool="refund_order", effect="review", quorum=2, reviewed_by=["finance"], message="Careful.")
    view = desk.view(desk.refund(user=customer), customer)
    assert view.told.standing == (
        "Being reviewed. Our team is reviewing your request. "
        "You do not need to do anything, and you can still withdraw it."
    )
    assert (view.reasons, view.waiting_for) == ([], "Our team is reviewing your request.")


def test_a_tools_message_reaches_them_and_a_rules_or_limits_does_not(desk, customer):
    def told(cents):
        return desk.view(desk.refund(cents, user=customer), customer).told.explanation

    desk.rule(tool="refund_order", when="args.amount_cents == 1", effect="deny", message="A known trick.")
    desk.limit(tool="refund_order", sum="args.amount_cents", max=100, window="1d", effect="deny", message="Fraud.")
    assert told(999_999) == "The refund is more than what is left on the order."
    assert told(1) == told(500) == "We cannot do this here."


def test_state_that_they_could_not_read_is_in_no_message_summary_or_change(desk, customer):
    left = {"that": "args.amount_cents < 5000", "message": "Only {{ state.order.total_cents }} is left."}
    desk.define("refund_order", requires=[left], summary="Refund from {{ state.order.total_cents }}")
    waiting, denied = desk.refund(user=customer), desk.refund(6000, user=customer)
    assert desk.view(denied, customer).reasons == ["Only 100000 is left."]
    assert desk.view(waiting, customer).changes

    desk.grant("use_tool", "get_order", "support")
    view = desk.view(waiting, customer)
    assert desk.view(denied, customer).reasons == ["Only … is left."]
    assert (view.summary, view.changes, view.state) == ("Refund order: ORD-1, amount $45.50", [], {})


def test_a_rejection_tells_its_message_and_never_its_comment(desk, customer):
    action = desk.decide(desk.refund(user=customer), verdict="reject", comment="Fraud?", message="It was worn.")
    assert desk.view(action, customer).told.explanation == (
        "Our team did not approve this request. Our team says: “It was worn.”"
    )
    assert desk.said(action, desk.reviewer) == "Rejected by reviewer: Fraud? The customer was told: “It was worn.”"


def test_remarks_are_questions_and_answers_without_names(desk, customer):
    action = desk.refund(user=customer)
    decisions.say(action_id=action.pk, user=desk.reviewer, text="Was it opened?")
    assert desk.view(action, customer).told.advice == "Our team has a question for you."
    decisions.say(action_id=action.pk, user=customer, text="No.")
    edited = edits.edit(action_id=action.pk, user=desk.reviewer, digest=action.digest, arguments={"amount_cents": 5})
    remarks = desk.view(edited, customer).told.remarks
    assert [(each.is_question, each.text) for each in remarks] == [(True, "Was it opened?"), (False, "No.")]


def test_staff_asking_each_other_for_an_undo_is_no_remark(desk, customer):
    action = desk.run(desk.set_status(user=customer))
    undo.ask_for(action_id=action.pk, user=desk.reviewer, reason="They fooled us.")
    assert desk.view(action, customer).told.remarks == []


def test_a_doubt_is_told_without_whose_word_it_rests_on(desk, customer):
    action = desk.refund(user=customer)
    Action.objects.filter(pk=action.pk).update(status=Status.UNKNOWN)
    resolution.resolve(action_id=action.pk, user=desk.reviewer, applied=True, comment="I rang them.")
    view = desk.view(action, customer)
    assert (view.told.tone, view.status) == ("warning", "Not confirmed")
    assert view.doubts == view.warnings == [sentences.say(f"request.doubt.{c}") for c in ("readback", "unverified")]


def test_a_change_of_the_rules_shows_only_if_it_stops_the_request(desk, customer):
    action = desk.set_status(user=customer)
    desk.rule(tool="set_status", effect="review")
    assert desk.view(lookout.refresh(action), desk.reviewer).outlook.mark
    assert desk.view(action, customer).outlook.mark == ""
    lookout.require_seen(action, "")

    desk.rule(tool="set_status", effect="deny")
    view = desk.view(lookout.refresh(action), customer)
    assert view.outlook.will_stop and view.told.outcome == "Cannot go ahead. We can no longer do this here."


def test_only_their_own_request_makes_one_a_duplicate(desk, customer):
    desk.refund()
    assert desk.view(desk.refund(user=customer), customer).warnings == []
    assert desk.view(desk.refund(user=customer), customer).warnings == [sentences.say("request.caution.duplicate")]


def test_a_draft_is_marked_done_by_staff_alone(desk, customer):
    desk.rule(tool="refund_order", effect="draft")
    action = desk.refund(user=customer)
    assert not desk.view(action, customer).may_mark_done and desk.view(action, desk.reviewer).may_mark_done
    with pytest.raises(Forbidden):
        resolution.mark_done(action_id=action.pk, user=customer, comment="Done.")


@pytest.mark.parametrize("status", Status.values)
def test_every_word_of_every_status_can_be_translated(desk, customer, status):
    action = desk.refund(user=customer)
    action.status = status
    with sentences.of({"sentences": dict.fromkeys(sentences.english(), "¤")}):
        standing = desk.view(action, customer).viewer.view(action).told.standing
    assert set(standing) <= set("¤. ") and "¤" in standing
