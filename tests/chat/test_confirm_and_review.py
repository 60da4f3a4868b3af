"""The chat and playbooks ask the requester first, where a call needs both a confirmation and a review."""

import pytest

from agentdesk.chat.models import Run
from approvals.models import Action
from tests.chat.test_forms import OpenForm
from tests.runs.steps import hold
from tests.runs.test_playbooks import save, status


@pytest.fixture(autouse=True)
def _both(desk):
    desk.rule("ask the requester", tool="set_status", effect="confirm")
    desk.rule("ask finance", tool="set_status", effect="review")


def test_a_forms_submit_is_the_confirmation_and_says_that_a_review_follows(chat):
    offer = OpenForm(chat, "ORD-1 is held", "set_status", order_id="ORD-1", status="held")
    assert "it also needs 1 approval from finance" in offer.html and "It runs as soon as" not in offer.html
    offer.post(order_id="ORD-1", status="held")
    action = Action.objects.get()
    assert (action.status, action.decisions.get().is_confirmation) == ("awaiting_review", True)
    assert chat.desk.run(action).status == "succeeded"


def test_a_planners_call_shows_a_card_to_confirm(chat):
    chat.script([hold()])
    [action] = chat.actions(chat.say("Put ORD-1 on hold"))
    assert "Nothing happens until you confirm." in chat.page() and "also needs 1 approval" in chat.page()
    chat.post(f"/requests/{action.pk}/confirm/", digest=action.digest)
    assert (Action.objects.get().status, chat.desk.target.writes) == ("awaiting_review", [])


def test_a_playbook_waits_for_both(chat, api):
    save(status("hold", "held"))
    started = api(chat.user).post("/api/v1/playbooks/tidy_up/runs/", {"inputs": {"order": "ORD-1"}})
    [action] = chat.actions(chat.settle(Run.objects.get(pk=started.json()["run"])))
    assert action.status == "awaiting_confirmation"
    assert (chat.decide(action, chat.user).status, chat.desk.target.writes) == ("waiting", [])
    assert (chat.decide(action, chat.desk.reviewer).status, len(chat.desk.target.ledger)) == ("finished", 1)


def test_a_card_that_has_not_caught_up_confirms_nothing(chat):
    chat.script([hold()])
    [action] = chat.actions(chat.say("Put ORD-1 on hold"))
    path = f"/requests/{action.pk}/confirm/"
    assert '"outlook": ""' in chat.page()
    chat.desk.rule("no more", effect="deny")
    assert chat.post(path, digest=action.digest, outlook="").status_code == 409
    assert "The rules or limits no longer allow it." in chat.page() and path not in chat.page()
    assert not action.decisions.exists()
