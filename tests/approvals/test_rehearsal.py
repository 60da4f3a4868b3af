"""The gate on given state."""

from datetime import UTC, datetime

import pytest

from agentdesk.core.models import AuditEvent
from approvals.gate.rehearsal import Given, NotGiven, rehearsal_of, rehearse
from approvals.models import Action, Reservation

ORDER = {"id": "ORD-9", "status": "delivered", "total_cents": 500, "refunded_cents": 0, "customer": "c1"}
OWN = {"that": "result.customer == user.username", "message": "That is not one of your orders."}


def refund(desk, amount_cents=100):
    return desk.proposal("refund_order", {"order_id": "ORD-9", "amount_cents": amount_cents})


def test_given_state_decides_and_nothing_is_stored_or_reserved(desk):
    desk.limit(tool="refund_order", window="1d", max=5)
    events = AuditEvent.objects.count()
    allowed, refused = (rehearse(refund(desk, cents), state={"order": ORDER}) for cents in (500, 501))
    assert (allowed.status, refused.status) == ("awaiting_review", "denied")
    assert allowed.changes == {"order.refunded_cents": {"before": 0, "after": 500}}
    assert (Action.objects.count(), Reservation.objects.count(), AuditEvent.objects.count()) == (0, 0, events)


def test_state_that_is_not_given_is_no_denial_but_a_null_is_a_missing_record(desk):
    with pytest.raises(NotGiven, match="`order`"):
        rehearse(refund(desk), state={})
    assert "ORD-9 was not found" in rehearse(refund(desk), state={"order": None}).reasons[0]["text"]


def test_rules_see_the_given_time(desk):
    desk.rule(tool="refund_order", when="now < timestamp('2020-01-01T00:00:00Z')", effect="deny")
    assert rehearse(refund(desk), state={"order": ORDER}).status == "awaiting_review"
    assert rehearse(refund(desk), state={"order": ORDER}, now=datetime(2019, 1, 1, tzinfo=UTC)).status == "denied"


def test_the_checks_of_a_state_read_apply_unless_the_state_is_screened(desk):
    desk.define("get_order", requires=[OWN])
    assert rehearse(refund(desk), state={"order": ORDER}).reasons[0]["text"] == OWN["message"]
    assert rehearse(refund(desk), state={"order": ORDER}, screened=["order"]).status == "awaiting_review"


def test_a_read_is_screened_on_its_given_result_and_is_not_counted(desk):
    desk.define("get_order", requires=[OWN])
    desk.limit(tool="get_order", per="record", window="1d", max=5)
    read = desk.proposal("get_order", {"order_id": "ORD-9"})
    own, other = (rehearsal_of(read, Given(state={}, result={**ORDER, "customer": who})) for who in ("requester", "c2"))
    assert (own.action.status, other.action.status) == ("succeeded", "denied")
    assert [check.that for check in other.failure.checks] == [OWN["that"]]
    assert not Reservation.objects.exists()
