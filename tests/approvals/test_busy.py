"""A busy target means waiting or trying again, and one that hangs delays no other."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agentdesk.core.errors import Busy
from agentdesk.core.models import StoredReply
from approvals.actions.undo import undo
from approvals.execution import claiming, executor
from approvals.models import Action, Attempt, Reservation
from connectors import bulkhead
from connectors.models import Tool
from connectors.specs import parse_connector, store_connector
from tests.support.stack import wait_for
from tests.support.target import Fault, Target, refusal

REFUND = {"agent": "desk", "tool": "refund_order", "arguments": {"order_id": "ORD-1", "amount_cents": 5}}
LOOKUP = {"agent": "desk", "tool": "get_order", "arguments": {"order_id": "ORD-1"}}


def in_thread(work, *arguments):
    try:
        return work(*arguments)
    finally:
        connection.close()


@pytest.mark.parametrize(("body", "status"), [(REFUND, "awaiting_review"), (LOOKUP, "succeeded")])
@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        (refusal(429), "1"),
        (refusal(429, headers={"Retry-After": "7"}), "7"),
        (refusal(403, headers={"Retry-After": "7"}), "7"),
        (refusal(503, headers={"Retry-After": "0"}), "1"),
    ],
)
def test_a_program_is_told_to_try_again_and_its_key_stays_unused(desk, api, body, status, fault, wait):
    desk.limit(tool=body["tool"], max=1, window="1d")
    desk.target.read_faults.append(fault)
    client = api(desk.requester)
    busy = client.post("/api/v1/actions/", body, headers={"Idempotency-Key": "k"})
    assert (busy.status_code, busy.headers["Retry-After"]) == (503, wait)
    assert "Try again" in busy.json()["detail"]
    assert [model.objects.count() for model in (Action, StoredReply, Reservation)] == [0, 0, 0]
    assert client.post("/api/v1/actions/", body, headers={"Idempotency-Key": "k"}).json()["status"] == status


def test_an_undo_can_be_asked_for_again(desk):
    done = desk.run(desk.set_status())
    desk.target.read_faults.append(refusal(429))
    with pytest.raises(Busy):
        undo(action_id=done.pk, user=desk.requester, channel="api")
    assert undo(action_id=done.pk, user=desk.requester, channel="api").status == "awaiting_confirmation"


def test_an_approved_read_waits_for_a_busy_target(desk):
    desk.rule(tool="get_order", effect="confirm")
    action = desk.propose("get_order", {"order_id": "ORD-1"})
    desk.target.read_faults.extend([refusal(429)] * 2)
    assert [desk.run(action).status, desk.execute(action).status] == ["executing"] * 2
    assert desk.execute(action).status == "succeeded"


def test_a_resting_connector_is_busy_and_its_writes_wait_with_no_attempt(desk, monkeypatch):
    monkeypatch.setattr(bulkhead, "REST_SECONDS", 600)
    approved = desk.decide(desk.refund())
    with monkeypatch.context() as patch:
        patch.setattr(bulkhead, "TIMEOUTS_BEFORE_A_REST", 0)
        with pytest.raises(Busy):
            desk.refund(order_id="ORD-2")
        waiting = desk.execute(approved)
    assert (waiting.status, waiting.retries, Attempt.objects.count()) == ("approved", 0, 0)
    assert desk.execute(approved).status == "succeeded"


@pytest.mark.django_db(transaction=True)
def test_simultaneous_proposals_on_a_slow_target_all_go_through(desk, settings):
    settings.OUTBOUND_SLOW_SECONDS = 0
    together = threading.Barrier(20, timeout=60)
    desk.target.read_faults.extend([Fault(before=together.wait)] * 20)
    with ThreadPoolExecutor(20) as threads:
        actions = list(threads.map(lambda cents: in_thread(desk.refund, cents), range(1, 21)))
    assert {action.status for action in actions} == {"awaiting_review"}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("hanging", ["write_faults", "read_faults"])
def test_writes_to_a_hanging_target_leave_threads_for_a_healthy_one(desk, drain, settings, hanging):
    settings.WORKER_THREADS = {**settings.WORKER_THREADS, "execution": 4}
    desk.connect(base_url=desk.target.url, timeout_seconds=120)
    go_on, orders = threading.Event(), [f"ORD-{number}" for number in range(10, 16)]
    with Target() as healthy, ThreadPoolExecutor(4) as worker:
        healthy.add_order("ORD-1")
        desk.define("elsewhere", **{**desk.definitions["set_status"], "state": {}, "changes": {}, "undo": None})
        spec = parse_connector({"name": "healthy", "kind": "http", "base_url": healthy.url})
        Tool.objects.filter(name="elsewhere").update(connector=store_connector(spec=spec, actor=None, from_web=False))
        for order in orders:
            desk.target.add_order(order)
        stuck = [desk.decide(desk.refund(order_id=order)) for order in orders]
        other = desk.decide(desk.propose("elsewhere", {"order_id": "ORD-1", "status": "sent"}))
        getattr(desk.target, hanging).extend([Fault(before=lambda: go_on.wait(120))] * 6)
        drain.lose()
        try:
            for action in stuck:
                worker.submit(in_thread, executor.execute, action.pk)
            worker.submit(in_thread, executor.execute, other.pk).result(60)
            assert (len(healthy.ledger), len(desk.target.ledger)) == (1, 0)
            in_line = Action.objects.filter(waiting_for=claiming.WAITS, status="approved", retries=0, attempts=None)
            wait_for(lambda: in_line.count() == 4)
        finally:
            go_on.set()
        worker.shutdown()
    drain()  # No sweeper runs here: each thread that came free called up the next in line.
    assert set(Action.objects.values_list("status", flat=True)) == {"succeeded"}
    assert len(desk.target.ledger) == 6
