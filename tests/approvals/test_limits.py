from datetime import timedelta

import pytest
from django.utils import timezone

from approvals.actions import edits
from approvals.execution import resolution
from approvals.models import Reservation
from tests.support.target import lost_reply, refusal
from tests.support.target_tools import order_state

PER_ORDER = {"tool": "refund_order", "per": "record", "window": "1d", "sum": "args.amount_cents", "max": 50_000}


def test_splitting_a_refund_gains_nothing(desk):
    desk.limit("500 dollars per order a day", **PER_ORDER)
    assert desk.run(desk.refund(30_000)).status == "succeeded"
    assert desk.refund(20_000).status == "awaiting_review"
    over = desk.refund(1)
    assert (over.status, desk.said(over)) == ("denied", "This would go over the limit “500 dollars per order a day”.")
    assert desk.refund(50_000, "ORD-2").status == "awaiting_review"


@pytest.mark.parametrize(
    ("per", "by_another_user", "by_another_tool"),
    [([], False, False), ("user", True, False), ("tool", False, True), ("agent", False, False)],
)
def test_what_has_a_count_of_its_own(desk, make_user, per, by_another_user, by_another_tool):
    desk.limit(per=per, window="1h", max=1)
    desk.refund()
    assert desk.refund(user=make_user("colleague", "support")).is_open is by_another_user
    assert desk.set_status().is_open is by_another_tool
    assert desk.propose("get_order", {"order_id": "ORD-1"}).status == "succeeded"


def test_a_share_lasts_while_it_waits_and_for_one_window_after_it_ran(desk):
    desk.limit(**PER_ORDER)
    action = desk.refund(50_000)
    assert Reservation.objects.get().spent_at is None
    desk.run(action)
    assert desk.refund(1).status == "denied"
    Reservation.objects.update(spent_at=timezone.now() - timedelta(hours=25))
    assert desk.refund(1).status == "awaiting_review"


def test_a_share_is_released_only_when_it_certainly_did_not_happen(desk):
    desk.limit(**PER_ORDER)
    desk.without_headers()
    desk.decide(desk.refund(50_000), verdict="reject")
    desk.target.write_faults.extend([refusal(422), lost_reply(handle=False)])
    assert desk.run(desk.refund(50_000)).status == "failed"
    unknown = desk.run(desk.refund(50_000))
    assert (unknown.status, desk.refund(1).status) == ("unknown", "denied")
    resolution.resolve(action_id=unknown.pk, user=desk.reviewer, applied=False)
    assert desk.refund(50_000).status == "awaiting_review"


def test_the_re_check_counts_only_earlier_reservations(desk):
    desk.limit(tool="refund_order", window="1d", max=2)
    first, second = desk.refund(), desk.refund(order_id="ORD-2")
    desk.limit(tool="refund_order", window="1d", max=1)
    assert (desk.run(first).status, desk.run(second).status) == ("succeeded", "denied")


def test_a_limit_added_while_an_action_waits_holds_for_it(desk):
    action = desk.decide(desk.refund(60_000))
    desk.limit(**PER_ORDER)
    assert (desk.execute(action).status, Reservation.objects.count()) == ("denied", 0)


def test_a_limit_can_ask_for_a_review_instead(desk):
    desk.rule(tool="set_status", effect="allow")
    desk.limit(tool="set_status", window="1h", max=1, effect="review")
    first, second = desk.set_status(), desk.set_status(order_id="ORD-2")
    assert (desk.execute(first).status, second.status) == ("succeeded", "awaiting_review")
    assert desk.run(second).status == "succeeded"


def test_an_edit_takes_over_the_originals_share(desk):
    desk.limit(**PER_ORDER)
    action = desk.refund(50_000)
    edits.edit(action_id=action.pk, user=desk.reviewer, digest=action.digest, arguments={"amount_cents": 49_000})
    assert list(Reservation.objects.values_list("amount", flat=True)) == [49_000]


def test_reads_count_when_a_limit_names_them(desk):
    desk.limit(tool="get_order", per="user", window="1m", max=2)
    assert [desk.propose("get_order", {"order_id": "ORD-1"}).status for _ in range(3)] == [
        "succeeded",
        "succeeded",
        "denied",
    ]


@pytest.mark.parametrize("total", ["-args.amount_cents", "args.order_id", "args.missing"])
def test_a_broken_limit_denies(desk, total):
    desk.limit(**{**PER_ORDER, "sum": total})
    assert "is broken" in desk.said(desk.refund())


def test_a_record_that_is_not_held_still_has_a_total_of_its_own(desk):
    desk.define("refund_order", state={"order": {**order_state("status")["order"], "hold": False}})
    desk.limit(tool="refund_order", per="record", window="1d", max=1)
    assert [desk.refund(order_id=name).is_open for name in ("ORD-1", "ORD-2", "ORD-1")] == [True, True, False]
