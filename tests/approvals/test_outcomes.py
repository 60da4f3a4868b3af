from datetime import timedelta

import pytest
from django.utils import timezone

from agentdesk.core.errors import Conflict, Forbidden
from agentdesk.core.models import AuditEvent, Lease
from agentdesk.stack.ports import free_port
from approvals import stops
from approvals.actions import deadlines, decisions, lifecycle
from approvals.execution import attempts, executor, resending, resolution
from approvals.models import Action, Attempt, Hold
from tests.support.target import Fault, lost_reply, lost_request, refusal
from tests.support.target_tools import PROOF


def outcomes(action):
    return list(action.attempts.values_list("outcome", flat=True))


def in_doubt(desk, fault):
    desk.target.write_faults.append(fault)
    return desk.run(desk.refund())


def test_the_write_carries_the_key_and_the_version_just_read(desk):
    action = desk.decide(desk.refund())
    desk.target.change("ORD-1", note="unwatched")
    action = desk.execute(action)
    headers = desk.target.writes[0]["headers"]
    assert (headers["idempotency-key"], headers["if-match"]) == (action.key, '"2"')
    assert (action.after["order"]["refunded_cents"], action.warnings, Hold.objects.count()) == (4550, {}, 0)


def test_a_412_to_the_first_attempt_is_stale(desk):
    action = in_doubt(desk, Fault(before=lambda: desk.target.change("ORD-1", status="returned")))
    assert (action.status, desk.target.ledger) == ("stale", [])
    assert action.differences == [{"path": "order.status", "before": "delivered", "after": "returned"}]


def test_a_definite_no_fails_and_is_not_retried(desk):
    action = desk.execute(in_doubt(desk, refusal(422)))
    assert (action.status, outcomes(action), Hold.objects.count()) == ("failed", ["refused"], 0)


def test_the_targets_own_reason_is_shown_to_those_who_may_see_its_reply(desk, admin):
    action = in_doubt(desk, Fault(handle=False, status=422, body=b'{"errors": [{"message": "The card has expired."}]}'))
    assert ["The card has expired." in desk.said(action, user) for user in (desk.requester, admin)] == [True, False]


def test_a_request_turned_away_is_retried_after_the_time_asked_for_even_with_no_key(desk):
    desk.without_headers()
    action = in_doubt(desk, refusal(429, headers={"Retry-After": "120"}))
    assert action.due_at > timezone.now() + timedelta(seconds=100)
    executor.execute(action.pk)
    assert outcomes(action) == ["not_sent"]
    assert (desk.execute(action).status, len(desk.target.ledger)) == ("succeeded", 1)


def test_a_target_that_is_down_was_never_sent_to(desk, settings):
    desk.without_headers(state={}, requires=[], changes={})
    desk.connect(base_url=f"http://127.0.0.1:{free_port()}")
    action = desk.run(desk.refund())
    assert (action.status, outcomes(action)) == ("executing", ["not_sent"])
    settings.ACTION_RETRY_SECONDS = 0
    assert desk.execute(action).status == "failed"


def test_a_retry_of_an_unsent_request_is_checked_again(desk):
    desk.without_headers()
    action = in_doubt(desk, refusal(429))
    desk.target.change("ORD-1", status="returned")
    assert (desk.execute(action).status, desk.target.ledger) == ("failed", [])
    assert desk.view(action).may_propose_again


@pytest.mark.parametrize("fault", [lost_reply(), lost_request(), Fault(status=500), refusal(503)])
def test_under_an_honoured_key_the_stored_request_is_resent(desk, fault):
    action = desk.execute(in_doubt(desk, fault))
    assert (action.status, outcomes(action), len(desk.target.ledger)) == ("succeeded", ["uncertain", "applied"], 1)
    assert desk.target.writes[0] == desk.target.writes[1]
    assert action.warnings == {}


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda desk: desk.target.change("ORD-1", status="returned"),
        lambda desk: desk.requester.groups.clear(),
        lambda desk: stops.turn_on(scope="everything", actor=None),
        lambda desk: desk.define("refund_order", requires=[]),
        lambda desk: Attempt.objects.update(started_at=timezone.now() - timedelta(days=1)),
    ],
)
def test_once_in_doubt_it_is_never_stale_or_denied_but_unknown(desk, meanwhile):
    action = in_doubt(desk, lost_request())
    meanwhile(desk)
    assert (desk.execute(action).status, len(desk.target.writes)) == ("unknown", 1)


def test_once_in_doubt_it_neither_expires_nor_can_be_cancelled(desk):
    action = in_doubt(desk, lost_reply())
    Action.objects.update(expires_at=timezone.now())
    deadlines.sweep()
    with pytest.raises(Conflict):
        decisions.cancel(action_id=action.pk, user=desk.requester)
    assert desk.execute(action).status == "succeeded"


@pytest.mark.parametrize("second", [refusal(412), refusal(401), refusal(404)])
@pytest.mark.parametrize(("proof", "status"), [(None, "unknown"), (PROOF, "succeeded")])
def test_a_refused_resend_says_nothing_of_the_first_try(desk, second, proof, status):
    desk.define("refund_order", proof=proof)
    action = in_doubt(desk, lost_reply())
    desk.target.write_faults.append(second)
    assert desk.execute(action).status == status


def test_resending_gives_up(desk):
    desk.target.write_faults.extend([refusal(500)] * 20)
    action = desk.decide(desk.refund())
    for _ in range(20):
        action = desk.execute(action)
    assert (action.status, len(desk.target.writes)) == ("unknown", resending.MOST_IN_DOUBT)


def test_with_no_key_a_proof_settles_it(desk):
    desk.without_headers(proof=PROOF)
    action = in_doubt(desk, lost_reply())
    assert (action.status, len(desk.target.writes)) == ("succeeded", 1)
    assert "proves" in desk.said(action)


def test_a_false_proof_is_not_a_failure_and_is_tried_again(desk):
    desk.without_headers(proof=PROOF)
    action = desk.execute(in_doubt(desk, lost_request()))
    assert action.status == "unknown"
    desk.target.handle(desk.target.writes[0])  # It was only delayed.
    assert (desk.execute(action).status, len(desk.target.writes)) == ("succeeded", 1)


@pytest.mark.parametrize(
    ("fault", "applied", "then"), [(lost_reply(), True, "stale"), (lost_request(), False, "succeeded")]
)
def test_unknown_holds_back_the_record_until_a_person_resolves_it(desk, drain, fault, applied, then):
    desk.without_headers()
    behind = desk.refund(1)
    action = in_doubt(desk, fault)
    behind = desk.run(behind)
    assert (action.status, behind.status) == ("unknown", "approved")
    assert "unknown outcome" in behind.waiting_for
    assert desk.run(desk.refund(order_id="ORD-2")).status == "succeeded"

    assert resolution.look_again(action=action, user=desk.reviewer).matches_changes is applied
    with pytest.raises(Forbidden):
        resolution.resolve(action_id=action.pk, user=desk.requester, applied=applied)
    resolved = resolution.resolve(action_id=action.pk, user=desk.reviewer, applied=applied)
    assert resolved.status == ("succeeded" if applied else "failed")
    with pytest.raises(Conflict):
        resolution.resolve(action_id=action.pk, user=desk.second_reviewer, applied=not applied)
    drain()
    behind.refresh_from_db()
    assert behind.status == then


@pytest.mark.parametrize("resolved_first", [False, True])
def test_a_late_reply_is_recorded(desk, drain, monkeypatch, resolved_first):
    desk.without_headers()
    send = attempts.send

    def stalled_until_its_lease_is_taken(action, attempt, **options):
        assert desk.execute(action).status == "unknown"
        if resolved_first:
            resolution.resolve(action_id=action.pk, user=desk.reviewer, applied=False)
        return send(action, attempt, **options)

    monkeypatch.setattr(attempts, "send", stalled_until_its_lease_is_taken)
    action = desk.run(desk.refund())
    drain()
    action.refresh_from_db()
    assert (outcomes(action), len(desk.target.ledger)) == (["applied"], 1)
    assert (action.status, list(action.warnings)) == (
        ("failed", ["late_reply"]) if resolved_first else ("succeeded", [])
    )


def test_a_read_back_that_disagrees_is_flagged(desk, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    action = in_doubt(desk, Fault(after=lambda: desk.target.change("ORD-1", refunded_cents=9100)))
    assert (action.status, list(action.warnings)) == ("succeeded", ["readback"])
    assert action.differences == [{"path": "order.refunded_cents", "before": 4550, "after": 9100}]
    assert AuditEvent.objects.filter(kind="action.flagged", action_id=action.pk).exists()


def test_a_failed_read_back_does_not_hide_the_write(desk):
    action = in_doubt(desk, Fault(after=lambda: desk.target.read_faults.append(refusal(500))))
    assert (action.status, outcomes(action)) == ("executing", ["applied"])
    assert (desk.execute(action).status, len(desk.target.writes)) == ("succeeded", 1)


ODD_REPLIES = {
    "nul": b'{"note": "a\\u0000b", "k\\u0000": 1}',
    "nan": b'{"n": NaN, "i": -Infinity, "e": 1e999}',
    "surrogate": b'{"s": "\\ud800"}',
    "html": b"<html>\0 Thanks",
    "binary": b"\xff\xfe\x00",
    "empty": b"",
    "deep": b"[" * 5000 + b"]" * 5000,
    "long number": b"9" * 6000,
    "huge": b'"' + b"x" * 30_000_000 + b'"',
}


@pytest.mark.parametrize("kind", ODD_REPLIES)
def test_an_odd_reply_never_loses_the_record_of_a_write(desk, kind):
    desk.without_headers()
    action = in_doubt(desk, Fault(body=ODD_REPLIES[kind]))
    said = "unclear" if kind == "html" else "applied"
    assert (action.status, outcomes(action), len(desk.target.ledger)) == ("succeeded", [said], 1)


def test_a_fault_of_our_own_ends_with_a_person_and_not_in_a_loop(desk, monkeypatch, settings):
    action = in_doubt(desk, lost_reply())
    monkeypatch.setattr(resending, "commit_resend", lambda *_: 1 / 0)
    for seconds, status in [(3600, "executing"), (0, "unknown")]:
        settings.ACTION_RETRY_SECONDS = seconds
        with pytest.raises(ZeroDivisionError):
            desk.execute(action)
        assert (Action.objects.get().status, Lease.objects.count()) == (status, 0)


def test_after_a_restore_every_unfinished_write_goes_to_a_person(desk):
    waiting, approved = desk.refund(1), desk.decide(desk.refund(2))
    assert lifecycle.hold_after_restore() == 2
    assert desk.refund().status == "denied"
    stops.turn_off(scope="everything", actor=None)
    assert (desk.execute(waiting).status, desk.execute(approved).status) == ("unknown", "unknown")
    resolution.resolve(
        action_id=Hold.objects.values_list("action", flat=True).distinct().get(), user=desk.reviewer, applied=False
    )
    assert (desk.run(desk.refund(3)).status, desk.target.writes) == ("approved", [])


def test_a_late_success_cancels_the_repeat_of_an_action_resolved_as_not_applied(desk, monkeypatch):
    desk.without_headers()
    send = attempts.send

    def stalled(action, attempt, **options):
        resolution.resolve(action_id=desk.execute(action).pk, user=desk.reviewer, applied=False)
        resolution.propose_again(action_id=action.pk, user=desk.requester)
        return send(action, attempt, **options)

    monkeypatch.setattr(attempts, "send", stalled)
    action = desk.run(desk.refund())
    assert (action.successor().status, desk.view(action).may_propose_again) == ("cancelled", False)
    assert "duplicate" in desk.refund().warnings
