"""A limit that is saved while a call is under way."""

import threading

import pytest
from django.db import connection, transaction

from approvals import gate
from approvals.execution import recheck
from approvals.gate.assessment import assess
from connectors import calls


def meanwhile(work, errors):
    def run():
        try:
            work()
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_a_limit_saved_during_the_recheck_binds(desk, monkeypatch):
    action, examine = desk.decide(desk.refund(5000)), recheck.examine

    def late(action):
        findings = examine(action)
        desk.limit(tool="refund_order", window="1d", sum="args.amount_cents", max=100)
        return findings

    monkeypatch.setattr(recheck, "examine", late)
    assert desk.execute(action).status == "denied"


def test_a_proposal_assessed_before_the_limit_is_counted(desk):
    assessment = assess(desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 5000}))
    desk.limit(tool="refund_order", window="1d", max=1)
    gate.store(assessment)
    assert desk.refund(1, "ORD-2").status == "denied"


def test_a_read_in_flight_keeps_its_share(desk, monkeypatch):
    desk.limit(tool="get_order", window="1d", max=5)
    perform = gate.perform_read

    def late(action, findings):
        desk.limit(tool="get_order", window="1d", max=1)
        return perform(action, findings)

    with monkeypatch.context() as patch:
        patch.setattr(gate, "perform_read", late)
        assert gate.read(desk.proposal("get_order", {"order_id": "ORD-1"})).ok
    assert not gate.read(desk.proposal("get_order", {"order_id": "ORD-1"})).ok


@pytest.mark.django_db(transaction=True)
def test_a_write_that_starts_during_the_save_and_ends_after_it_is_counted(desk, monkeypatch):
    saved, go, errors = threading.Event(), threading.Event(), []

    def save():
        with transaction.atomic():  # As `apply` does.
            desk.limit(tool="refund_order", window="1d", max=1)
            saved.set()
            go.wait(60)

    saver = meanwhile(save, errors)
    saved.wait(60)
    send = calls.send

    def sending(tool, *given, **more):
        if tool.writes:
            go.set()
            saver.join()
        return send(tool, *given, **more)

    monkeypatch.setattr(calls, "send", sending)
    assert desk.run(desk.refund(5000)).status == "succeeded" and go.is_set() and not errors
    assert desk.refund(1, "ORD-2").status == "denied"
