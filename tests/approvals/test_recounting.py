"""A new or edited limit counts what has already happened in its window, and what is open."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from agentdesk.workspace.applying import apply_data
from approvals import erasure, gate
from approvals.models import Action, Limit, Reservation
from approvals.policy.changes import delete_limit
from tests.support.target import lost_request, refusal

DAILY = {"tool": "refund_order", "window": "1d", "sum": "args.amount_cents", "max": 100_000}


def room(desk, cents):
    """Whether a refund of exactly so much on ORD-1 is the most that the limits leave."""
    proposals = [desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": cents + n}) for n in (0, 1)]
    fits, over = map(gate.preview, proposals)
    return fits.is_open and "would go over" in over.reasons[0]["text"]


def age(hours):
    then = timezone.now() - timedelta(hours=hours)
    Action.objects.exclude(finished_at=None).update(finished_at=then)
    Reservation.objects.exclude(spent_at=None).update(spent_at=then)


def test_a_new_limit_counts_what_ran_what_may_have_and_what_waits(desk):
    desk.without_headers()
    desk.run(desk.refund(10_000))
    age(25)
    desk.run(desk.refund(20_000))
    desk.decide(desk.refund(1000), verdict="reject")
    desk.target.write_faults.extend([refusal(422), lost_request()])
    assert [desk.run(desk.refund(cents, "ORD-2")).status for cents in (2000, 30_000)] == ["failed", "unknown"]
    waiting = desk.refund(5000)
    desk.limit(**DAILY)
    assert room(desk, 45_000)
    desk.decide(waiting, verdict="reject")
    assert room(desk, 50_000)


@pytest.mark.parametrize(
    "before",
    [
        {"max": 500_000},
        {"window": "1h"},
        {"per": "record"},
        {"per": "user"},
        {"sum": None},
        {"sum": "args.amount_cents / 100"},
        {"when": "args.order_id == 'ORD-1'"},
        {"tool": "set_status", "sum": None},
        {"groups": ["finance"]},
        {"enabled": False},
    ],
)
def test_no_edit_resets_the_total(desk, before):
    desk.limit(**{**DAILY, **before})
    desk.run(desk.refund(60_000, "ORD-2"))
    age(2)
    desk.limit(**DAILY)
    assert room(desk, 40_000)


@pytest.mark.parametrize("after", [{"window": "1h"}, {"per": "record"}, {"when": "args.order_id == 'ORD-1'"}])
def test_an_edit_stops_counting_what_it_no_longer_covers(desk, after):
    desk.limit(**{**DAILY, "max": 70_000})
    desk.run(desk.refund(60_000, "ORD-2"))
    age(2)
    desk.limit(**{**DAILY, "max": 70_000, **after})
    assert room(desk, 70_000)


def test_a_limit_that_is_deleted_and_made_again_keeps_its_total_for_one_window(desk):
    desk.limit(**DAILY)
    desk.run(desk.refund(60_000, "ORD-2"))
    age(23)
    delete_limit(limit=Limit.objects.get(), actor=None)
    desk.limit("another name", **DAILY)
    assert room(desk, 40_000)
    assert Reservation.objects.get().spent_at == Action.objects.get().finished_at


def test_apply_and_the_admin_page_both_count(desk, admin, client):
    desk.run(desk.refund(60_000, "ORD-2"))
    apply_data({"limits": [{"name": "daily", **DAILY}]}, actor=None, check=True)
    assert not Reservation.objects.exists()
    apply_data({"limits": [{"name": "daily", **DAILY}]}, actor=None)
    assert room(desk, 40_000)
    client.force_login(admin)
    client.post("/admin/limits/new/", {**DAILY, "name": "tighter", "max": "90000", "enabled": "on", "effect": "deny"})
    assert room(desk, 30_000)


@pytest.mark.parametrize("counted", [None, 100])
def test_migrating_counts_an_earlier_releases_limits_again(desk, counted):
    """That release forgot what came before a limit was saved, and took `cents()` of every currency for hundredths."""
    desk.limit(**DAILY)
    desk.run(desk.refund(60_000, "ORD-2"))
    Reservation.objects.update(amount=counted) if counted else Reservation.objects.all().delete()
    Limit.objects.update(needs_recount=True)
    call_command("migrate", verbosity=0)
    assert room(desk, 40_000) and not Limit.objects.get().needs_recount


def test_what_has_run_comes_before_an_older_action_that_still_waits(desk):
    waiting = desk.decide(desk.refund(60_000))
    desk.run(desk.refund(60_000, "ORD-2"))
    desk.limit(**DAILY)
    assert (desk.execute(waiting).status, len(desk.target.ledger)) == ("denied", 1)


def test_a_sum_can_use_the_state_of_the_time_and_a_newer_let(desk):
    desk.run(desk.refund(60_000, "ORD-2"))
    desk.define("refund_order", let={"paid": "args.amount_cents + state.order.refunded_cents"})
    desk.limit(**{**DAILY, "sum": "paid"})
    assert room(desk, 40_000)


def test_reads_that_left_no_action_are_counted_from_the_audit_record(desk):
    def look(order_id):
        return gate.read(desk.proposal("get_order", {"order_id": order_id})).status

    look("ORD-1")
    desk.propose("get_order", {"order_id": "ORD-1"})
    desk.limit(tool="get_order", per=["user", "record"], when="args.order_id != 'x'", window="1h", max=3)
    assert [look("ORD-1"), look("ORD-1"), look("ORD-2")] == ["succeeded", "denied", "succeeded"]
    desk.limit(tool="get_order", window="1h", max=5)
    assert [look("ORD-1"), look("ORD-2")] == ["succeeded", "denied"]


def test_an_erased_action_keeps_its_amount_through_edits(desk):
    desk.limit(**{**DAILY, "max": 500_000})
    desk.run(desk.refund(30_000))
    erasure.erase(Action.objects.all())
    desk.limit(**DAILY, enabled=False)
    desk.limit(**{**DAILY, "per": "record", "when": "args.amount_cents > 5", "max": 50_000})
    assert room(desk, 20_000)


def test_an_erased_amount_leaves_a_new_sum_to_a_reviewer_and_is_still_one_call(desk):
    desk.run(desk.refund(30_000))
    erasure.erase(Action.objects.all())
    desk.rule(tool="refund_order", effect="confirm")
    desk.limit(**DAILY, per="record")
    unsure, elsewhere = desk.refund(), desk.refund(order_id="ORD-2")
    assert (unsure.effect, elsewhere.effect) == ("review", "confirm")
    assert "an earlier amount in its total is no longer known" in desk.said(unsure)
    desk.limit(tool="refund_order", window="1d", max=3)
    assert desk.refund().status == "denied"


def test_a_call_that_ends_while_the_limit_is_being_saved_is_counted_after_the_commit(desk):
    done = desk.run(desk.refund(60_000, "ORD-2"))
    age(25)
    connection.run_on_commit.clear()
    desk.limit(**DAILY)
    Action.objects.filter(pk=done.pk).update(finished_at=timezone.now())
    for _, hook, _ in connection.run_on_commit:
        hook()
    assert room(desk, 40_000)
