"""What a target says is a claim, and what its records show is evidence."""

import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from approvals.actions.undo import undo
from approvals.models import Action, Attempt, Hold, Reservation
from connectors import calls
from tests.support.target import Fault, Target, lie, lost_reply, refusal
from tests.support.target_tools import BARE_CALL, ORDER_ID, PROOF, TOOLS, order_state

SIGN_IN = b'<!DOCTYPE html><title>Acme</title><form><input type="password"></form>'
LIES = {
    "plain": lie(),
    "ok false": lie(body=b'{"ok": false, "error": "insufficient_funds"}'),
    "graphql": lie(body=b'{"data": null, "errors": [{"message": "No."}]}'),
    "sign-in page": lie(body=SIGN_IN),
    "202": lie(202),
    "207": lie(207, b'[{"status": 403}]'),
}


def later(desk, action, seconds=60):
    """The next look, some time after the reply."""
    Attempt.objects.update(finished_at=F("finished_at") - timedelta(seconds=seconds))
    return desk.execute(action)


def refund_meeting(desk, fault):
    desk.target.write_faults.append(fault)
    return desk.run(desk.refund())


@pytest.mark.parametrize("kind", LIES)
@pytest.mark.parametrize("keyed", [True, False])
def test_a_write_that_the_record_does_not_show_is_unknown_and_never_sent_again(desk, kind, keyed):
    if not keyed:
        desk.without_headers()
    desk.limit(tool="refund_order", window="1d", sum="args.amount_cents", max=5000)
    action = refund_meeting(desk, LIES[kind])
    assert (action.status, desk.execute(action).status) == ("executing", "executing")
    action = later(desk, action)
    assert (action.status, "does not show the change" in desk.said(action)) == ("unknown", True)
    assert (Hold.objects.exists(), Reservation.objects.count(), desk.refund().status) == (True, 1, "denied")
    assert (later(desk, action, 86_400).status, len(desk.target.writes)) == ("unknown", 1)


@pytest.mark.parametrize("status", [200, 202])
@pytest.mark.parametrize("seconds", [3, 600])
def test_a_write_that_shows_late_succeeds_with_no_person(desk, status, seconds):
    action = later(desk, refund_meeting(desk, Fault(status=status, before=desk.target.lag)), seconds)
    assert (action.status, action.due_at is not None) == ("executing" if seconds == 3 else "unknown", True)
    desk.target.lagging.clear()
    action = desk.execute(action)
    assert (action.status, action.is_verified, action.warnings, action.differences) == ("succeeded", True, {}, [])
    assert (len(desk.target.writes), Hold.objects.count(), action.result["number"]) == (1, 0, 1)


def test_a_second_write_waits_behind_one_that_was_only_accepted(desk):
    desk.without_headers()
    first, second = desk.refund(60_000), desk.refund(60_000)
    desk.target.write_faults.append(lie(202))
    assert (desk.run(first).status, desk.run(second).status) == ("executing", "approved")
    desk.target.handle(desk.target.writes[0])
    assert (desk.execute(first).status, desk.execute(second).status) == ("succeeded", "stale")


@pytest.mark.parametrize(
    ("kind", "proof"), [("ok false", PROOF), ("sign-in page", PROOF), ("207", PROOF), ("202", None)]
)
def test_a_write_that_shows_succeeds_whatever_the_reply_said(desk, kind, proof):
    desk.define("refund_order", proof=proof)
    action = refund_meeting(desk, Fault(status=LIES[kind].status, body=LIES[kind].body))
    assert (action.status, action.is_verified) == ("succeeded", True)


@pytest.mark.parametrize(("proof", "shown"), [(PROOF, "Unknown"), (None, "Done, not verified")])
def test_someone_elses_equal_change_does_not_verify_a_write_that_reported_failure(desk, proof, shown):
    desk.define("refund_order", proof=proof)
    fault = lie(body=b'{"ok": false}', after=lambda: desk.target.change("ORD-1", refunded_cents=4550))
    action = later(desk, refund_meeting(desk, fault))
    assert (desk.view(action).status, action.is_verified) == (shown, False)


def test_a_record_that_was_already_so_does_not_outrank_a_reported_failure(desk):
    desk.target.write_faults.append(LIES["ok false"])
    assert later(desk, desk.run(desk.set_status("delivered"))).status == "unknown"
    assert desk.run(desk.set_status("delivered", "ORD-2")).status == "succeeded"


def test_a_change_to_another_field_is_no_obstacle(desk):
    action = refund_meeting(desk, Fault(after=lambda: desk.target.change("ORD-1", status="returned", note="x")))
    assert (action.status, action.warnings) == ("succeeded", {})


@pytest.mark.parametrize(
    ("predicted", "stored", "is_verified"),
    [
        ("45.5", "45.50", True),
        ("' Hello '", "Hello", True),
        ("['b', 'a']", ["a", "b"], True),
        ("{'zip': '02134'}", {"zip": "02134", "id": 7}, True),
        ("'Ann@Example.com'", "ann@example.com", True),
        ("'2026-03-01T10:00:00+01:00'", "2026-03-01T09:00:00.000Z", True),
        ("'2026-03-01T10:00:00+01:00'", "2026-03-01T10:00:00Z", False),
        ("'02134'", 2134, False),
        ("45.5", "45.51", False),
        ("0.1 + 0.2", "0.30", True),
        ("string(0.1 + 0.2)", "0.30", True),
    ],
)
def test_a_value_that_the_target_stores_in_its_own_form_is_as_predicted(desk, predicted, stored, is_verified):
    desk.define("refund_order", changes={"order.note": predicted})
    action = later(desk, refund_meeting(desk, Fault(after=lambda: desk.target.change("ORD-1", note=stored))))
    assert (action.status, action.is_verified) == ("succeeded", is_verified)


@pytest.mark.parametrize(
    ("predicted", "stored", "status"),
    [
        ("45.5", "45.50", "succeeded"),
        ("''", None, "succeeded"),
        ("'1.1'", "1.10", "unknown"),
        ("'Hello'", " Hello ", "unknown"),
        ("['b', 'a']", ["a", "b"], "unknown"),
    ],
)
def test_a_field_that_is_sent_back_unchanged_in_another_type_need_not_move(desk, predicted, stored, status):
    desk.target.change("ORD-1", note=stored)
    desk.define("refund_order", changes={**TOOLS["refund_order"]["changes"], "order.note": predicted})
    assert later(desk, desk.run(desk.refund())).status == status


def test_someone_elses_later_change_does_not_settle_a_write_that_never_showed(desk):
    action = later(desk, refund_meeting(desk, lie()))
    desk.target.change("ORD-1", refunded_cents=700)
    assert (later(desk, action, 86_400).status, Hold.objects.exists()) == ("unknown", True)


@pytest.mark.parametrize("keys", [{"proof": PROOF}, {"verify": "size(after.order.refunds) > 0"}])
def test_a_proof_or_a_verify_alone_is_waited_for(desk, keys):
    desk.define("refund_order", changes={}, **keys)
    action = later(desk, refund_meeting(desk, lie()))
    assert action.status == "unknown"
    desk.target.handle(desk.target.writes[0])
    assert desk.execute(action).is_verified


def test_half_of_a_change_is_not_a_success(desk):
    desk.define("refund_order", changes={**TOOLS["refund_order"]["changes"], "order.status": "'refunded'"})
    action = later(desk, desk.run(desk.refund()))
    assert (action.status, [each["path"] for each in action.differences]) == ("unknown", ["order.status"])


@pytest.mark.parametrize("answer", [refusal(404), lie(body=b'{"ok": false, "error": "rate"}'), lie(body=SIGN_IN)])
def test_a_read_back_that_is_no_record_is_no_evidence(desk, answer):
    action = later(desk, refund_meeting(desk, lie(after=lambda: desk.target.read_faults.extend([answer] * 2))))
    assert (action.status, "could not be read back" in desk.said(action)) == ("unknown", True)


def test_a_write_that_puts_its_record_beyond_the_requesters_checks_succeeds(desk):
    desk.define("get_order", requires=[{"that": "result.status != 'sealed'"}])
    action = desk.run(desk.set_status("sealed"))
    assert (action.status, action.is_verified, action.after) == ("succeeded", True, None)


@pytest.fixture(params=[{}, {"order": "null"}, {"order.status": "'deleted'"}])
def delete(desk, request):
    desk.define(
        "drop_order",
        risk="reversible",
        call={"method": "DELETE", "path": "/orders/{order_id}"},
        parameters={"type": "object", "properties": ORDER_ID},
        state=order_state("status"),
        changes=request.param,
    )
    return lambda: desk.run(desk.propose("drop_order", {"order_id": "ORD-1"}))


@pytest.mark.parametrize("fault", [Fault(), Fault(status=202), lost_reply()])
def test_the_404_after_a_deletion_is_evidence(desk, delete, fault):
    desk.target.write_faults.append(fault)
    action = delete()
    assert (action.status, action.is_verified, action.warnings) == ("succeeded", True, {})


def test_a_deletion_that_leaves_its_record_is_unknown(desk, delete):
    desk.target.write_faults.append(lie())
    assert later(desk, delete()).status == "unknown"


@pytest.mark.parametrize("delete", [{}], indirect=True)
@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"note": "meter read"}, "unknown"),
        ({"status": "returned"}, "unknown"),
        ({"status": "archived"}, "succeeded"),
        ({"deleted_at": "2026-03-01"}, "succeeded"),
        ({"is_active": False}, "succeeded"),
    ],
)
def test_a_record_that_is_still_there_counts_as_deleted_only_if_it_says_so(desk, delete, fields, status):
    desk.target.write_faults.append(lie(after=lambda: desk.target.change("ORD-1", **fields)))
    assert later(desk, delete()).status == status


def test_another_change_than_the_predicted_one_is_flagged_and_its_undo_needs_a_person(desk, api):
    desk.rule(tool="set_status", effect="allow")
    desk.target.write_faults.append(Fault(after=lambda: desk.target.change("ORD-1", status="frozen")))
    action = later(desk, desk.execute(desk.set_status("on hold")))
    shown = api(desk.requester).get(f"/api/v1/actions/{action.pk}/").json()
    assert (shown["status"], shown["verified"], "not verified" in shown["outcome"]) == ("succeeded", False, True)
    assert shown["differences"] == [{"path": "order.status", "before": "on hold", "after": "frozen"}]
    reverse = undo(action_id=action.pk, user=desk.requester, channel="api")
    assert (reverse.status, list(reverse.warnings)) == ("awaiting_confirmation", ["earlier"])


def test_a_stored_success_that_never_showed_cannot_be_undone(desk):
    desk.target.write_faults.append(lie())
    action = desk.run(desk.set_status("on hold"))
    differences = [{"path": "order.status", "before": "on hold", "after": "delivered"}]
    Action.objects.update(
        status="succeeded",
        finished_at=action.attempts.get().finished_at,
        after=action.state,
        differences=differences,
        warnings={"readback": "Check it."},
    )
    assert undo(action_id=action.pk, user=desk.requester, channel="api").status == "stale"


@pytest.mark.parametrize("kind", ["ok false", "graphql", "sign-in page", "207"])
def test_with_no_contract_a_reply_that_reports_failure_is_no_success(desk, kind):
    desk.without_headers(state={}, requires=[], changes={})
    action = refund_meeting(desk, LIES[kind])
    assert (action.status, action.due_at, len(desk.target.writes)) == ("unknown", None, 1)


def test_with_no_contract_a_202_is_accepted_and_not_verified(desk):
    desk.without_headers(state={}, requires=[], changes={})
    view = desk.view(refund_meeting(desk, lie(202)))
    assert (view.action.status, view.status, view.action.is_verified) == ("succeeded", "Accepted, not verified", False)


def test_with_state_but_no_prediction_a_202_keeps_its_hold_until_the_record_moves(desk):
    desk.without_headers(changes={})
    action = refund_meeting(desk, lie(202))
    assert (action.status, Hold.objects.exists()) == ("executing", True)
    desk.target.handle(desk.target.writes[0])
    assert desk.view(desk.execute(action)).status == "Accepted, not verified"


CONDITIONS = {"succeeded_if": "result.state == 'done'", "failed_if": "result.state == 'bounced'"}


@pytest.mark.parametrize("has_contract", [True, False])
@pytest.mark.parametrize(
    ("body", "status"), [({"state": "bounced"}, "failed"), ({"state": "pending"}, "unknown"), ({}, "unknown")]
)
def test_a_tool_says_what_its_replies_mean(desk, has_contract, body, status):
    desk.define("refund_order", call={**BARE_CALL, **CONDITIONS})
    if not has_contract:
        desk.define("refund_order", state={}, requires=[], changes={})
    action = later(desk, refund_meeting(desk, lie(body=json.dumps(body).encode())))
    assert (action.status, action.result, len(desk.target.writes)) == (status, body, 1)


def test_succeeded_if_does_not_outrank_the_record(desk):
    desk.define("refund_order", call={**BARE_CALL, **CONDITIONS})
    assert later(desk, refund_meeting(desk, lie(body=b'{"state": "done"}'))).status == "unknown"


def test_failed_if_gives_way_to_a_change_in_the_record(desk):
    desk.define("refund_order", call={**BARE_CALL, **CONDITIONS})
    fault = lie(body=b'{"state": "bounced"}', after=lambda: desk.target.change("ORD-1", refunded_cents=1))
    assert later(desk, refund_meeting(desk, fault)).status == "unknown"


@pytest.mark.parametrize("looks", [0, 1])
def test_a_failed_read_does_not_unsay_a_change_that_contradicted_failed_if(desk, looks):
    desk.define("refund_order", call={**BARE_CALL, **CONDITIONS})
    fault = lie(body=b'{"state": "bounced"}', after=lambda: desk.target.change("ORD-1", refunded_cents=1))
    action = refund_meeting(desk, fault)
    Attempt.objects.update(first_look=None if looks else {"order.refunded_cents": 1})
    for _ in range(looks):
        later(desk, action)
    desk.target.read_faults.append(refusal(429))
    assert later(desk, action).status == "unknown"


def test_failed_if_says_nothing_of_an_earlier_attempt_in_doubt(desk):
    desk.define("refund_order", call={**TOOLS["refund_order"]["call"], **CONDITIONS})
    desk.target.write_faults.extend([refusal(500), lie(body=b'{"state": "bounced"}')])
    assert later(desk, desk.execute(desk.run(desk.refund()))).status == "unknown"


@pytest.mark.parametrize("keyed", [True, False])
def test_a_write_that_was_applied_and_answered_429_is_not_tried_again(desk, keyed):
    if not keyed:
        desk.without_headers()
    action = desk.execute(refund_meeting(desk, Fault(status=429)))
    assert (action.status, len(desk.target.writes)) == ("succeeded", 1)


def test_after_its_first_429_a_target_with_no_key_gets_the_time_that_a_record_may_lag(desk, settings):
    settings.ACTION_SETTLE_SECONDS = 600
    desk.without_headers()
    desk.target.write_faults.extend([refusal(429)] * 2)
    first = desk.run(desk.refund())
    soon = timezone.now() + timedelta(seconds=300)
    assert (first.due_at > soon, desk.execute(first).due_at > soon) == (True, False)


def test_after_a_429_a_change_that_may_be_ours_goes_to_a_person(desk):
    desk.without_headers()
    action = refund_meeting(desk, Fault(status=429))
    desk.target.change("ORD-1", refunded_cents=5000)
    assert (desk.execute(action).status, len(desk.target.writes)) == ("unknown", 1)


def test_after_a_429_nothing_is_sent_until_the_record_can_be_read(desk):
    desk.without_headers(state=order_state("status"))
    action = refund_meeting(desk, Fault(status=429))
    desk.target.read_faults.append(refusal(429))
    assert [desk.execute(action).status for _ in range(2)] == ["executing", "succeeded"]
    assert len(desk.target.writes) == 1


def test_after_a_429_a_change_that_shows_only_during_the_re_check_is_still_ours(desk):
    desk.without_headers()
    action = refund_meeting(desk, Fault(status=429, before=desk.target.lag))
    desk.target.read_faults.append(Fault(after=desk.target.lagging.clear))
    assert (desk.execute(action).status, len(desk.target.writes)) == ("succeeded", 1)


@pytest.mark.parametrize(("proof", "status"), [(None, "unknown"), (PROOF, "succeeded")])
def test_a_refusal_that_the_record_contradicts_is_not_a_failure(desk, proof, status):
    desk.without_headers(proof=proof)
    assert refund_meeting(desk, Fault(status=400)).status == status


def test_a_record_in_another_system_is_no_evidence_of_the_write(desk, monkeypatch, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    action, send = desk.decide(desk.refund(4550)), calls.send
    with Target() as other:
        other.add_order("ORD-1", refunded_cents=4550)

        def moved_meanwhile(tool, *given, **more):
            reply = send(tool, *given, **more)
            if tool.writes:
                desk.connect(base_url=other.url)
            return reply

        monkeypatch.setattr(calls, "send", moved_meanwhile)
        done = desk.execute(action)
    assert (done.status, done.is_verified, len(desk.target.ledger)) == ("unknown", False, 1)
