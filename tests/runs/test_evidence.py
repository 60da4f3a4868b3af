"""Nothing in a run builds on a write that the record does not bear out."""

import pytest
from django.urls import reverse

from agentdesk.chat.models import Run
from agentdesk.workspace.applying import apply_data
from tests.support.target import Fault, lie


def step(name, order, **more):
    arguments = {"order_id": repr(order), "status": "'on hold'"}
    return {"id": name, "do": "call", "tool": "set_status", "arguments": arguments, **more}


STEPS = [step("first", "ORD-1"), step("second", "ORD-2", after="first")]


@pytest.fixture(params=["playbook", "chat"])
def run_with(request, chat, api, settings):
    """Runs two allowed writes, of which the first meets a fault, and gives the run as the API shows it."""
    settings.ACTION_SETTLE_SECONDS = 0
    chat.desk.rule(tool="set_status", effect="allow")
    client = api(chat.user)

    def start(fault):
        chat.desk.target.write_faults.append(fault)
        if request.param == "playbook":
            apply_data({"playbooks": [{"name": "both", "agent": "desk", "steps": STEPS}]}, actor=None, from_web=False)
            run = chat.settle(Run.objects.get(pk=client.post("/api/v1/playbooks/both/runs/", {}).json()["run"]))
        else:
            chat.script(STEPS)
            run = chat.say("Set ORD-1 and ORD-2 to on hold")
        return run, client.get(f"/api/v1/runs/{run.pk}/").json()

    return start


def test_a_write_that_was_refused_with_a_200_holds_back_the_next(chat, run_with):
    run, shown = run_with(lie(body=b'{"ok": false, "error": "locked"}'))
    [action] = chat.actions(run)
    assert (shown["status"], action.status, chat.desk.target.ledger) == ("waiting", "unknown", [])
    assert "locked" in shown["answer"]

    chat.desk.target.handle(chat.desk.target.writes[0])
    chat.desk.execute(action)
    assert [each.status for each in chat.actions(chat.settle(run))] == ["succeeded", "awaiting_confirmation"]


def test_a_run_goes_on_by_itself_once_a_late_write_shows(chat, run_with):
    run, _ = run_with(lie(202))
    chat.desk.target.handle(chat.desk.target.writes[0])
    chat.desk.execute(*chat.actions(run, status="unknown"))
    assert (chat.settle(run).status, len(chat.desk.target.ledger)) == ("finished", 2)


def test_after_another_change_than_the_predicted_one_the_next_write_needs_a_person(chat, run_with):
    run, shown = run_with(Fault(after=lambda: chat.desk.target.change("ORD-1", status="frozen")))
    first, second = chat.actions(run)
    assert (first.status, second.status) == ("succeeded", "awaiting_confirmation")
    assert "is not verified by its record" in second.warnings["earlier"]
    doubt, caution = shown["warnings"]
    assert ("the record was not as expected" in doubt, "could not be verified" in caution) == (True, True)
    assert "Done." not in shown["answer"]
    page = chat.client.get(run.conversation.get_absolute_url()).text
    assert ("Not as predicted" in page, ">Done<" in page) == (True, False)
    assert chat.decide(second).status == "finished"


def test_after_a_write_that_was_only_accepted_the_next_needs_a_person(chat, run_with):
    chat.desk.define("set_status", changes={})
    run, _ = run_with(lie(202))
    assert [action.status for action in chat.actions(run)] == ["succeeded", "awaiting_confirmation"]


def test_marking_a_draft_as_done_in_the_chat_needs_the_record_or_a_reason(chat):
    chat.desk.rule(tool="set_status", effect="draft")
    chat.script(STEPS[:1])
    [draft] = chat.actions(chat.say("Set ORD-1 to on hold"))
    path = reverse("chat:act", args=[draft.pk, "done"])
    assert path in chat.page()
    assert chat.post(path).status_code == 409
    chat.post(path, comment="By phone.")
    assert "Done, not verified" in chat.page()
