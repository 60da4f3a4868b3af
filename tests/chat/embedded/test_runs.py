"""What a customer's run makes of what their site has signed, and what it keeps from their planner."""

import pytest

from agentdesk.chat import conversations
from agentdesk.chat.models import Playbook
from agentdesk.runs.turns import turns_of
from approvals import stops
from tests.chat.conftest import chat  # noqa: F401
from tests.runs.steps import answer

REFUND = {"id": "refund", "do": "call", "tool": "refund_order", "verbatim": True}


@pytest.fixture
def theirs(chat, shop):  # noqa: F811
    chat.user = shop.customer(attributes={"order": "ORD-1"}).user
    chat.conversation = conversations.start(user=chat.user, agent=chat.desk.agent, channel="chat")
    return chat


@pytest.mark.parametrize(
    ("bind", "given", "origin"),
    [
        ({"order_id": "user.attributes.order"}, {}, ("computed", False)),
        ({}, {"order_id": "ORD-1"}, ("record", False)),
        ({}, {"order_id": "ORD-2"}, ("none", True)),
    ],
)
def test_a_bound_or_signed_value_is_not_doubtful(theirs, bind, given, origin):
    theirs.desk.define("refund_order", bind=bind)
    theirs.script([{**REFUND, "arguments": {**given, "amount_cents": 500}}])
    [action] = theirs.actions(theirs.say("Refund $5 on my order"))
    assert (action.origins["order_id"]["source"], action.origins["order_id"]["doubtful"]) == origin


def test_a_preview_over_a_limit_tells_their_planner_nothing_of_it(theirs):
    theirs.desk.limit("few reads", tool="get_order", max=1, window="1d", effect="deny", message="A scraper?")
    previews = [
        {**REFUND, "do": "preview", "id": name, "arguments": {"order_id": "ORD-1", "amount_cents": 5}} for name in "ab"
    ]
    theirs.script(previews, [answer("No.")])
    run = theirs.say("Could I have 5 cents on ORD-1?")
    refused = theirs.situations[-1].steps[-1]
    assert (refused.outcome, refused.detail, refused.cause) == ("denied", "We cannot do this here.", "")
    assert "few reads" in run.steps.get(name="b").cause


def test_why_an_admin_stopped_a_tool_is_not_told_with_a_currency(theirs):
    stops.turn_on(scope="tool", name="get_order", reason="We were hacked.", actor=None)
    theirs.script([{**REFUND, "verbatim": False, "arguments": {"order_id": "'ORD-1'", "amount_cents": "cents(5)"}}])
    step = theirs.say("Refund 5 on ORD-1").steps.get()
    assert step.detail == "The system that handles this is not answering. Try again in a few minutes."


def test_a_playbook_builds_on_a_writes_reply_and_keeps_its_titles(theirs):
    theirs.desk.rule(tool="set_status", effect="allow")
    hold = {"order_id": "'ORD-1'", "status": "'held'"}
    steps = [
        {"id": "flag", "title": "Flag as a risk", "do": "call", "tool": "set_status", "arguments": hold},
        {"id": "tell", "do": "answer", "text": "Your number is {{ steps.flag.number }}."},
    ]
    Playbook.objects.create(name="hold", agent=theirs.desk.agent, steps=steps, inputs={"type": "object"})
    theirs.script([{"id": "start", "do": "playbook", "playbook": "hold", "verbatim": True}])
    [turn] = turns_of(theirs.user, theirs.conversation, [theirs.say("Hold ORD-1")])
    assert turn.answers[0].text == "Your number is 1."
    assert (turn.outline[0]["id"], turn.outline[0]["title"]) == ("step_1", "Set status")
