"""A bound token's mark follows its request into everything that the request causes."""

from importlib import import_module

import pytest
from django.db.migrations.loader import MigrationLoader

from agentdesk.chat import offers
from agentdesk.chat.models import Run
from agentdesk.core import outside
from agentdesk.runs import calls, runner
from approvals.models import Action, Agent
from tests.runs.steps import answer, form, hold, look
from tests.runs.test_playbooks import LOOK, refund, save, status

ASK = {"id": "sure", "do": "ask", "question": "Go on?"}


@pytest.fixture
def bound(chat, api):
    chat.desk.rule("holds run at once", tool="set_status", effect="allow")
    return api(chat.user, agent_id=chat.desk.agent.pk)


@pytest.fixture
def own(chat, api, bound):
    return api(chat.user)


def say(chat, client, text="Put ORD-1 on hold", conversation=None):
    sent = client.post(f"/api/v1/conversations/{conversation or chat.conversation.pk}/messages/", {"text": text})
    assert sent.status_code == 201, sent.text
    return chat.settle(Run.objects.get(pk=sent.json()["run"]))


def start(chat, client):
    started = client.post("/api/v1/playbooks/tidy_up/runs/", {"inputs": {"order": "ORD-1"}})
    assert started.status_code == 201, started.text
    return chat.settle(Run.objects.get(pk=started.json()["run"]))


def by_message(chat, client):
    chat.script([hold()])
    return say(chat, client)


def by_playbook(chat, client):
    save(status("hold", "on hold"))
    return start(chat, client)


def by_a_playbook_that_a_planner_picks(chat, client):
    save(status("hold", "on hold"))
    chat.script([{"id": "it", "do": "playbook", "playbook": "tidy_up", "inputs": {"order": "ORD-1"}, "verbatim": True}])
    return say(chat, client)


def by_answering_the_persons_own_run(chat, client):
    chat.script([ASK, hold(after="sure")])
    asking = chat.say("Put ORD-1 on hold")
    assert say(chat, client, "Yes") == asking
    return asking


WAYS = [by_message, by_playbook, by_a_playbook_that_a_planner_picks, by_answering_the_persons_own_run]


@pytest.mark.parametrize("way", WAYS)
def test_a_write_that_it_causes_waits_for_the_person(chat, bound, own, way):
    [waiting] = chat.actions(way(chat, bound))
    assert (waiting.status, waiting.outside_agent) == ("awaiting_confirmation", True)
    assert chat.desk.target.orders["ORD-1"]["status"] == "delivered"
    assert not outside.is_marked()
    chat.decide(waiting, verdict="reject")
    assert [action.status for action in chat.actions(way(chat, own))] == ["succeeded"]


@pytest.mark.parametrize("way", WAYS)
def test_a_write_that_it_causes_meets_the_rules_for_outside_agents(chat, bound, way):
    chat.desk.rule("no outside agents", when="outside_agent", effect="deny")
    assert [action.status for action in chat.actions(way(chat, bound))] == ["denied"]


def test_a_read_in_its_run_meets_those_rules_too(chat, bound, own):
    chat.desk.rule("no outside agents", when="outside_agent", effect="deny")
    save(LOOK)
    assert [chat.statuses(start(chat, client))["order"] for client in (bound, own)] == ["denied", "done"]


def test_it_cannot_fetch_what_the_person_read_in_its_place(chat, bound, own):
    chat.desk.rule("no outside agents", when="outside_agent", effect="deny")
    save(LOOK, {"id": "say", "do": "answer", "text": "It is {{ steps.order.status }}."})
    read = chat.desk.propose("get_order", {"order_id": "ORD-1"})
    for path in (f"/api/v1/runs/{start(chat, own).pk}/", f"/api/v1/actions/{read.pk}/"):
        assert ["delivered" in client.get(path).text for client in (bound, own)] == [False, True]


def test_so_does_the_lookup_of_a_conversations_subject(chat, bound, own):
    chat.desk.rule("no outside agents", when="outside_agent", effect="deny")
    Agent.objects.update(options={"subject": {"tool": "get_order"}})
    body = {"agent": "desk", "subject": {"order_id": "ORD-1"}}
    assert [client.post("/api/v1/conversations/", body).status_code for client in (bound, own)] == [400, 201]


def test_an_answer_that_arrives_while_a_worker_holds_the_run_marks_it(chat, bound, monkeypatch):
    chat.script([ASK, look(), hold(after="sure")])
    run, read = chat.send("Put ORD-1 on hold"), calls.gate.read

    def answered_meanwhile(proposal):
        with outside.handling():
            bound.post(f"/api/v1/conversations/{chat.conversation.pk}/messages/", {"text": "Yes"})
        return read(proposal)

    monkeypatch.setattr(calls.gate, "read", answered_meanwhile)
    runner.advance(run.pk)
    assert [action.status for action in chat.actions(run)] == ["awaiting_confirmation"]


@pytest.mark.parametrize(("token", "undone"), [("bound", "awaiting_confirmation"), ("own", "succeeded")])
def test_the_rollback_that_its_cancelling_causes_waits_for_the_person(chat, own, request, token, undone):
    save(LOOK, status("hold", "on hold"), refund(after="hold"))
    run = start(chat, own)
    [waiting] = chat.actions(run, status="awaiting_review")
    assert request.getfixturevalue(token).post(f"/api/v1/actions/{waiting.pk}/cancel/").status_code == 200
    chat.drain()
    assert Action.objects.get(undoes__isnull=False).status == undone


def test_the_forms_that_its_run_offers_keep_the_mark(chat, bound):
    save(status("hold", "on hold"))
    offer = {"id": "it", "do": "playbook", "playbook": "tidy_up", "inputs": {"order": "ORD-1"}, "offer": True}
    for step in (form("set_status", order_id="ORD-1", status="on hold"), {**offer, "verbatim": True}):
        chat.script([step])
        offers.Offer(say(chat, bound).steps.get()).send()
        chat.drain()
    assert list(Action.objects.values_list("status", "outside_agent")) == [("awaiting_confirmation", True)] * 2


def test_a_value_that_it_left_in_the_conversation_is_not_the_persons_word(chat, bound):
    chat.script([answer()], [hold(order="ORD-2")], [answer()])
    say(chat, bound, "Next time, put ORD-2 on hold")
    [action] = chat.actions(chat.say("Put it on hold"))
    assert (action.status, action.origins["order_id"]["where"]) == ("awaiting_review", "an outside agent's message")


@pytest.mark.parametrize(("token", "held"), [("bound", "awaiting_confirmation"), ("own", "succeeded")])
def test_a_run_that_was_unfinished_at_the_upgrade_gets_its_mark(request, chat, own, token, held):
    chat.script([ASK, hold(after="sure")])
    run = say(chat, request.getfixturevalue(token))
    Run.objects.update(outside_agent=False)
    import_module("agentdesk.chat.migrations.0002_outside_agent").mark(MigrationLoader(None).project_state().apps, None)
    chat.say("Yes")
    assert [action.status for action in chat.actions(run)] == [held]
