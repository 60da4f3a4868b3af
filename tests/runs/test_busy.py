"""A run waits for a busy system, and a form keeps what was typed."""

import pytest
from django.db.models.functions import Now

from agentdesk.chat.models import Run, Step
from agentdesk.runs import calls, lease
from approvals.models import Action
from tests.chat.test_forms import OpenForm
from tests.runs.steps import answer, look, refund
from tests.runs.test_playbooks import (
    save,
    start,  # noqa: F401
    status,
)
from tests.support.target import Fault, refusal


def after_the_pause(chat, run):
    assert Run.objects.get(pk=run.pk).due_at == Step.objects.exclude(not_before=None).get().not_before
    Step.objects.exclude(not_before=None).update(not_before=Now())
    lease.wake(run.pk)
    return chat.settle(run)


@pytest.mark.parametrize(
    ("step", "ends", "actions"), [(look(), "finished", []), (refund(), "waiting", ["awaiting_review"])]
)
def test_a_step_waits_for_a_busy_target_as_often_as_it_takes(chat, step, ends, actions):
    chat.script([step], [answer()])
    chat.desk.target.read_faults.extend([refusal(429, headers={"Retry-After": "100"})] * 8)
    run = chat.say("Refund $45.50 on ORD-1")
    for _ in range(8):
        assert (run.status, run.steps.get().status, chat.actions(run)) == ("running", "pending", [])
        run = after_the_pause(chat, run)
    assert (run.status, [action.status for action in chat.actions(run)]) == (ends, actions)


def test_a_wait_too_long_for_a_chat_says_when_to_try_again_and_denies_nothing(chat):
    chat.script([refund()], [answer()])
    chat.desk.target.read_faults.append(refusal(429, headers={"Retry-After": "900"}))
    step = chat.say("Refund $45.50 on ORD-1").steps.get(name="refund")
    assert (step.status, Action.objects.count()) == ("failed", 0)
    assert step.detail.endswith("Try again in 900 seconds.")


def test_a_step_waits_while_its_connector_has_its_share_of_threads(chat, settings):
    settings.WORKER_THREADS = {**settings.WORKER_THREADS, "planning": 2}
    chat.script([look()], [answer()])
    with calls.turn_at(chat.desk.connector):
        run = chat.say("Where is ORD-1?")
    assert (run.steps.get().status, chat.desk.target.requests) == ("pending", [])
    assert after_the_pause(chat, run).status == "finished"


def test_a_rollback_waits_for_a_busy_target(chat, start):  # noqa: F811
    save(status("first", "a"), {"id": "check", "do": "require", "after": "first", "that": "false"})
    target = chat.desk.target
    busy_after_the_read_back = [Fault(), refusal(429, headers={"Retry-After": "900"})]
    target.write_faults.append(Fault(after=lambda: target.read_faults.extend(busy_after_the_read_back)))
    run = start()
    assert (run.status, target.orders["ORD-1"]["status"]) == ("running", "a")
    reply = start.read(after_the_pause(chat, run))
    assert (reply["status"], len(reply["undone"]), reply["not_undone"]) == ("failed", 1, [])
    assert target.orders["ORD-1"]["status"] == "delivered"


@pytest.mark.parametrize("reads_before", [0, 1], ids=["the form's own read", "the gate's read"])
def test_a_form_stays_open_with_what_was_typed(chat, reads_before):
    offer = OpenForm(chat, "Refund $45.50", "refund_order", order_id="ORD-1", amount_cents=4550)
    chat.desk.target.read_faults.extend([*[Fault()] * reads_before, refusal(429)])
    page = offer.post(order_id="ORD-1", amount_cents="20.25").text
    assert "Try again" in page and 'value="20.25"' in page and not Action.objects.exists()
    offer.post(order_id="ORD-1", amount_cents="20.25")
    assert Action.objects.get().arguments["amount_cents"] == 2025
