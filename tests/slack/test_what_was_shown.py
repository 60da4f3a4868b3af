"""A submit or a pressed choice means what the person was shown, in Slack as in the browser."""

import re

import pytest
from django.urls import reverse

from agentdesk.chat.models import Step
from agentdesk.workspace.applying import apply_data
from approvals.models import Action
from tests.chat.conftest import shown_in
from tests.runs.steps import form
from tests.runs.test_playbooks import LOOK, save, status
from tests.slack.test_requests import add_fields, open_form  # noqa: F401
from tests.support.slack import nodes, words
from tests.values.conftest import bank  # noqa: F401
from tests.values.test_currencies import MINOR


def offer(name):
    return {"id": "p", "do": "playbook", "playbook": name, "inputs": {}, "offer": True}


def in_the_browser(chat, planned):
    chat.script([planned])
    step = chat.say("go").steps.get()
    path = f"/runs/{step.run_id}/forms/{step.pk}/"
    return path, f"f{step.pk}", shown_in(chat.client.get(path).text)


@pytest.fixture
def dinars(chat, bank):  # noqa: F811
    bank.account = b'{"currency": "KWD"}'
    bank.define(MINOR, risk="reversible")
    chat.desk.rule(tool="credit_account", effect="allow")
    arguments = {"account_id": "inputs.account_id", "amount_minor": "inputs.amount_minor"}
    steps = [{"id": "credit", "do": "call", "tool": "credit_account", "arguments": arguments}]
    inputs = {"properties": {"account_id": {"type": "string"}, **MINOR}}
    gift = {"name": "gift", "agent": "desk", "inputs": inputs, "steps": steps}
    apply_data({"playbooks": [gift]}, actor=None, from_web=False)
    return bank


def test_a_playbooks_modal_is_shown_again_in_the_records_currency(asker, chat, dinars):
    chat.script([offer("gift")])
    asker.say("gift")
    asker.press("Open the form")
    asker.submit({"Account id": "AC-1", "Amount (USD)": "50"})
    assert "Amount (KWD)" in words(asker.modal) and "Nothing is sent yet" in words(asker.modal)
    assert not dinars.writes

    asker.submit()
    assert Action.objects.get(status="succeeded").arguments["amount_minor"] == 50_000


@pytest.mark.parametrize("planned", [offer("gift"), form("credit_account")])
def test_a_page_is_shown_again_in_the_records_currency(chat, dinars, planned):
    path, prefix, shown = in_the_browser(chat, planned)
    typed = {f"{prefix}-account_id": "AC-1", f"{prefix}-amount_minor": "50"}
    again = chat.post(path, shown=shown, **typed).text
    assert "Amount (KWD)" in again and not dinars.writes

    chat.post(path, shown=shown_in(again), **typed)
    assert len(dinars.writes) == 1


def test_a_modal_starts_no_step_that_it_did_not_show(asker, chat):
    chat.desk.rule(tool="set_status", effect="allow")
    save(LOOK)
    chat.script([offer("tidy_up")])
    asker.say("tidy up")
    asker.press("Open the form")
    save(LOOK, status("hold", "a"))
    asker.submit({"Order": "ORD-1"})
    assert "makes a change" in words(asker.modal) and not chat.desk.target.ledger

    asker.submit()
    assert len(chat.desk.target.ledger) == 1


def test_a_page_starts_no_step_that_it_did_not_show(chat):
    chat.desk.rule(tool="set_status", effect="allow")
    save(LOOK)
    path, prefix, shown = in_the_browser(chat, offer("tidy_up"))
    save(LOOK, status("hold", "a"))
    typed = {f"{prefix}-order": "ORD-1"}
    assert "Makes a change" in chat.post(path, shown=shown, **typed).text and not chat.desk.target.ledger

    update = chat.post(f"{path}preview/", **typed).text
    assert "Makes a change" in update
    chat.post(path, shown=shown_in(update), **typed)
    assert len(chat.desk.target.ledger) == 1


@pytest.mark.parametrize("effect", ["allow", "review"])
@pytest.mark.parametrize("secret", [{}, {"Pin": "s3cret-pin"}])
def test_a_secret_skips_no_look_where_no_card_would_ask(slack, asker, chat, open_form, effect, secret):  # noqa: F811
    add_fields(chat.desk, pin={"type": "string", "writeOnly": True})
    chat.desk.rule(tool="set_status", effect=effect)
    open_form("ORD-1 is held", "set_status", order_id="ORD-1", status="held")
    asker.submit({"Order id": "ORD-2", **secret})
    assert not Action.objects.exists()
    assert ("Type each secret again" in words(asker.modal)) == bool(secret)

    asker.submit(secret)
    assert Action.objects.get().arguments["order_id"] == "ORD-2" and "s3cret" not in str(slack.requests)


def test_options_that_differ_late_can_be_told_apart(asker, chat, open_form):  # noqa: F811
    start = "Warehouse of the northern distribution region, building seven, loading dock "
    add_fields(chat.desk, place={"enum": [f"{start}A", f"{start}B", "Shop"]})
    open_form("hold", "set_status", order_id="ORD-1", status="held")
    listed = [words(option) for each in nodes(asker.modal) for option in each.get("options", [])]
    assert len(set(listed)) == 3 and f"(2) {start}B" in words(asker.modal)

    asker.submit({"Place": "(2)"})
    asker.submit()
    assert Action.objects.get().arguments["place"] == f"{start}B"


@pytest.fixture
def answers(chat):
    asked = {"colour": ["red", "blue"], "size": ["big", "small"]}
    ask = {"do": "ask", "verbatim": True, "after": []}
    chat.script([{**ask, "id": name, "question": f"{name}?", "choices": each} for name, each in asked.items()])
    return lambda: {step.name: step.value for step in Step.objects.filter(kind="ask", status="done")}


def test_a_choice_in_slack_answers_its_own_question(asker, answers):
    asker.say("go")
    asker.press("big")
    assert answers() == {"size": "big"}


def test_a_choice_on_the_page_answers_its_own_question_or_none(chat, answers):
    chat.say("go")
    path = reverse("chat:send", args=[chat.conversation.pk])
    question = re.findall(r'name="question" value="(\d+)"', chat.page())[-1]
    chat.post(path, text="big", question=question)
    assert "no longer waits" in chat.post(path, text="small", question=question).text
    assert answers() == {"size": "big"}
