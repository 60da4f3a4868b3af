import base64
import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.html import escape
from standardwebhooks import Webhook

from agentdesk.chat.models import Playbook, Run, Schedule, Step
from agentdesk.core.errors import Forbidden
from agentdesk.runs import control, lease, recovery
from agentdesk.runs.playbooks import schedules
from agentdesk.workspace.applying import apply_data, apply_text
from agentdesk.workspace.problems import InvalidWorkspace
from tests.support.target import refusal

SECRET = "whsec_" + base64.b64encode(bytes(range(24))).decode()
INPUTS = {"type": "object", "required": ["order"], "properties": {"order": {"type": "string"}}}
LOOK = {"id": "order", "do": "call", "tool": "get_order", "arguments": {"order_id": "inputs.order"}}


def status(name, to, order="inputs.order", **more):
    arguments = {"order_id": order, "status": repr(to)}
    return {"id": name, "do": "call", "tool": "set_status", "arguments": arguments, **more}


def refund(name="refund", **more):
    arguments = {"order_id": "steps.order.id", "amount_cents": "steps.order.total_cents / 4"}
    return {"id": name, "do": "call", "tool": "refund_order", "arguments": arguments, **more}


def save(*steps, actor=None, from_web=False, **more):
    entry = {"name": "tidy_up", "agent": "desk", "inputs": INPUTS, "steps": list(steps), **more}
    return apply_data({"playbooks": [entry]}, actor=actor, from_web=from_web)


@pytest.fixture
def start(chat, api):
    chat.desk.rule("holds run at once", tool="set_status", effect="allow")
    client = api(chat.user)

    def begin(**inputs):
        started = client.post("/api/v1/playbooks/tidy_up/runs/", {"inputs": inputs or {"order": "ORD-1"}})
        assert started.status_code == 201, started.text
        return chat.settle(Run.objects.get(pk=started.json()["run"]))

    begin.read = lambda run: client.get(f"/api/v1/runs/{run.pk}/").json()
    return begin


def test_a_playbook_computes_branches_waits_and_reports(chat, start):
    chat.desk.with_policy()
    save(
        LOOK,
        {"id": "policy", "do": "search", "query": "refund policy"},
        status("never", "lost", when="steps.order.status == 'lost'"),
        refund(),
        {"id": "file", "do": "compose", "filename": "r.csv", "template": "=a,{{ steps.refund.amount_cents }}"},
        {"id": "done", "do": "answer", "text": "Done. {{ steps.policy.quote }}"},
    )
    run = start()
    [action] = chat.actions(run)
    assert (run.status, action.channel, action.warnings) == ("waiting", "playbook", {})
    assert chat.desk.view(action).action.origins["amount_cents"]["source"] == "computed"
    Playbook.objects.update(steps=[])  # A run keeps its own copy.
    reply = start.read(chat.decide(action))
    assert (reply["status"], reply["citations"][0]["document"]) == ("finished", "refunds.md")
    assert chat.statuses(run)["never"] == "skipped"
    assert chat.desk.target.orders["ORD-1"]["refunded_cents"] == 25_000
    assert chat.client.get(f"/runs/{run.pk}/reports/{run.steps.get(name='file').pk}/").text == "'=a,25000\r\n"


def test_a_failure_undoes_in_reverse_and_lists_what_it_could_not(chat, start):
    save(
        LOOK,
        status("first", "a"),
        refund(after="first"),
        status("second", "b", after="refund"),
        {"id": "check", "do": "require", "after": "second", "that": "false", "message": "No {{ inputs.order }}."},
        status("third", "c", after="check"),
    )
    run = start()
    reply = start.read(chat.decide(chat.actions(run, status="awaiting_review")[0]))
    sent = [entry["body"].get("status") for entry in chat.desk.target.ledger]
    assert sent == ["a", None, "b", "a", "delivered"]
    assert (reply["status"], len(reply["undone"])) == ("failed", 2)
    assert ["Refund order" in line and "cannot be undone here" in line for line in reply["not_undone"]] == [True]
    assert "No ORD-1." in reply["answer"]


@pytest.mark.parametrize(("lost", "is_lost_in_time"), [("set_status", True), ("get_order", True), ("get_order", False)])
def test_a_requester_who_has_lost_a_tool_is_still_told_which_writes_stand(chat, start, lost, is_lost_in_time):
    check = {"id": "no", "do": "require", "after": "refund", "that": "false", "message": "{{ steps.order.status }}!"}
    save(LOOK, status("hold", "a", after="order"), refund(after="hold"), check)
    run = start()
    if is_lost_in_time:
        chat.desk.grant("use_tool", lost)
    chat.decide(chat.actions(run, status="awaiting_review")[0])
    chat.desk.grant("use_tool", lost)
    reply, page = start.read(run), chat.client.get(run.conversation.get_absolute_url()).text
    ended = (chat.desk.target.orders["ORD-1"]["status"], len(reply["undone"]), len(reply["not_undone"]))
    assert ended == (("a", 0, 2) if is_lost_in_time else ("delivered", 1, 1))
    assert "Refund order" in reply["not_undone"][0]
    assert all(f"Not undone: {line}" in reply["answer"] and escape(line) in page for line in reply["not_undone"])
    assert "delivered!" not in str(reply) + page


def test_a_failure_withdraws_what_else_waits_for_review(chat, start):
    other = {**refund("other"), "arguments": {"order_id": "'ORD-2'", "amount_cents": 100}}
    save(LOOK, refund(), other)
    run = start()
    run = chat.decide(chat.actions(run)[0], verdict="reject")
    assert [action.status for action in chat.actions(run)] == ["rejected", "cancelled"]
    assert (run.status, chat.desk.target.ledger) == ("failed", [])


def test_an_optional_item_can_be_rejected_without_a_rollback(chat, start):
    each = {"for_each": "['ORD-1', 'ORD-2', 'x']", "when": "item != 'x'", "optional": True}
    save({**refund(**each), "arguments": {"order_id": "item", "amount_cents": 5}})
    run = start()
    first, second = chat.actions(run)
    chat.decide(first, verdict="reject")
    assert chat.decide(second).status == "finished"
    assert [bool(result) for result in run.steps.get(name="refund", index=None).value] == [False, True]


def test_a_target_that_is_down_for_a_moment_causes_no_rollback(chat, start):
    save(LOOK, status("hold", "a", after="order"))
    chat.desk.target.read_faults.extend([refusal(503)] * 4)
    run = start()
    while Run.objects.get().is_unfinished:
        Step.objects.exclude(not_before=None).update(not_before=timezone.now())
        lease.wake(run.pk)
        chat.drain()
    assert (Run.objects.get().status, len(chat.desk.target.ledger)) == ("finished", 1)


def test_the_guided_planner_offers_a_playbook_as_a_form(chat, start):
    save(status("hold", "a"), examples=["tidy up this order"], description="Tidy up an order.")
    offer = chat.say("please tidy up this order").steps.get(kind="playbook")
    for _ in range(2):
        chat.submit(f"/runs/{offer.run_id}/forms/{offer.pk}/", **{f"f{offer.pk}-order": "ORD-2"})
    assert [entry["order"] for entry in chat.desk.target.ledger] == ["ORD-2"]
    assert "Tidy up" in chat.client.get("/playbooks/").text


def test_starting_needs_valid_inputs_and_every_tool(chat, api):
    save(LOOK, refund())
    path = "/api/v1/playbooks/tidy_up/runs/"
    assert api(chat.user).post(path, {"inputs": {"order": 5}}).status_code == 400
    assert len(api(chat.user).get("/api/v1/playbooks/").json()["results"]) == 1
    chat.desk.grant("use_tool", "refund_order")
    assert api(chat.user).post(path, {"inputs": {"order": "ORD-1"}}).status_code == 404
    assert not Run.objects.exists()


def test_a_schedule_runs_once_as_its_user_and_bars_whoever_set_it_up(chat):
    timed = [{"cron": "0 9 * * 1", "timezone": "Europe/Berlin", "as": "requester", "inputs": {"order": "ORD-1"}}]
    save(LOOK, refund(), schedules=timed, actor=chat.desk.reviewer)
    assert save(LOOK, refund(), schedules=timed).changes == []
    for _ in range(2):
        Schedule.objects.update(next_at=timezone.now() - timedelta(days=30))
        schedules.start_due()
    [action] = chat.actions(chat.settle(Run.objects.get()))
    assert "not finished" in Schedule.objects.get(next_at__gt=Now()).problem
    with pytest.raises(Forbidden):
        chat.desk.decide(action, chat.desk.reviewer)
    assert chat.decide(action, chat.desk.second_reviewer).status == "finished"


def test_a_restore_holds_runs_and_schedules_for_a_person(chat, start, admin):
    timed = [{"cron": "* * * * *", "as": "requester", "inputs": {"order": "ORD-1"}}]
    save(LOOK, refund(), status("hold", "a", after="refund"), schedules=timed)
    run = start()
    assert recovery.hold_after_restore() == 2
    Schedule.objects.update(next_at=timezone.now() - timedelta(days=1))
    schedules.start_due()
    assert chat.decide(chat.actions(run)[0]).status == "waiting"
    assert (Run.objects.count(), len(chat.desk.target.ledger)) == (1, 1)
    control.resume(run=run)
    schedules.resume(actor=admin)
    assert chat.settle(run).status == "finished"
    assert Schedule.objects.filter(held=False, next_at__gt=Now()).exists()


def test_a_webhook_must_be_signed_runs_once_and_is_not_trusted(chat, start):
    save(status("hold", "a"), webhook={"as": "requester", "secret": SECRET})
    body = json.dumps({"order": "ORD-1", "type": "order.late"})

    def deliver(sent=body, age=0, name="tidy_up"):
        at = timezone.now() - timedelta(seconds=age)
        signature = Webhook(SECRET).sign("m1", at, body)
        headers = {"webhook-id": "m1", "webhook-timestamp": str(int(at.timestamp())), "webhook-signature": signature}
        return chat.client.post(f"/api/v1/playbooks/{name}/webhook/", sent, "application/json", headers=headers)

    refused = [deliver(body.replace("1", "2")), deliver(age=600), deliver(name="other")]
    assert [reply.status_code for reply in refused] == [401] * 3
    assert deliver().json() == deliver().json()
    [action] = chat.actions(chat.settle(Run.objects.get()))
    assert (action.status, action.origins["order_id"]["source"]) == ("awaiting_review", "document")


@pytest.mark.parametrize(
    ("steps", "more", "said"),
    [
        ([LOOK, LOOK], {}, "An earlier step is called `order` too"),
        ([refund(), LOOK], {}, "must then come before it"),
        ([{**LOOK, "tool": "get_ordr"}], {}, "Did you mean `get_order`"),
        ([{**LOOK, "arguments": {}}], {}, "also needs `order_id`"),
        ([{**LOOK, "arguments": {"order_id": "inputs.ordr"}}], {}, "Did you mean `order`"),
        ([{**LOOK, "arguments": {"order_id": "item"}}], {}, "`item`, which is not known here"),
        ([{**LOOK, "after": "nothing"}], {}, "There is no step `nothing`"),
        ([{"id": "again", "do": "playbook", "playbook": "tidy_up"}], {}, "cannot start another"),
        ([LOOK], {"schedules": [{"cron": "daily", "as": "requester"}]}, "minute, hour"),
        ([LOOK], {"schedules": [{"cron": "0 9 * * *", "as": "requester"}]}, "is required"),
        ([LOOK], {"schedules": [{"cron": "0 9 * * *", "as": "nobody"}]}, "no user `nobody`"),
        ([LOOK], {"webhook": {"as": "requester", "secret": "short"}}, "24 random bytes"),
        ([LOOK], {"webhook": {"as": "requester", "secret": {"env": "X"}}, "from_web": True}, "Only a workspace file"),
    ],
)
def test_mistakes_are_caught_on_saving(desk, steps, more, said):
    with pytest.raises(InvalidWorkspace, match=f"(?i){said}"):
        save(*steps, **more)
    assert not Playbook.objects.exists()


def test_a_mistake_names_its_line(desk):
    text = "playbooks:\n- name: p\n  agent: desk\n  steps:\n  - id: a\n    do: call\n    tool: get_order\n"
    with pytest.raises(InvalidWorkspace, match=r"line 9.*put it in quotes"):
        apply_text(text + "    arguments:\n      order_id: first\n")


def test_the_example_in_the_docs_runs(chat, start):
    page = (Path(__file__).parents[2] / "docs/reference/playbooks.md").read_text()
    apply_text(page.split("```yaml")[1].split("```")[0].replace("late_order_credit", "tidy_up"))
    run = start(order_id="ORD-1")
    assert "The credit is $100.00." in start.read(chat.decide(chat.actions(run)[0]))["answer"]


@pytest.mark.parametrize(
    ("order", "outcome"),
    [
        ("steps.order.note.split(' ')[2]", "awaiting_review"),
        ("steps.cut", "awaiting_review"),
        ("steps.order.id.trim()", "succeeded"),
        ("steps.order.note.contains('hold') ? steps.order.id : 'none'", "succeeded"),
    ],
)
def test_an_id_cut_out_of_a_records_free_text_needs_review(chat, start, order, outcome):
    chat.desk.target.orders["ORD-1"]["note"] = "Please hold ORD-2 too"
    cut = {"id": "cut", "do": "compute", "value": "steps.order.note.substring(12, 17)"}
    save(LOOK, cut, status("hold", "on hold", order=order))
    assert [action.status for action in chat.actions(start())] == [outcome]
