"""Forms and the requester's cards, judged by the target's ledger."""

import copy
import json

import pytest
from django.utils import timezone

from agentdesk.core import access, encryption
from agentdesk.core.models import AuditEvent
from agentdesk.slack import deliveries, tasks
from agentdesk.slack.models import Delivery, Link
from approvals.actions import decisions
from approvals.models import Action, Agent
from tests.runs.steps import form, hold, refund
from tests.runs.test_playbooks import LOOK, save, status
from tests.support.desk import groups
from tests.support.slack import buttons, not_ok, words
from tests.support.target import lie


@pytest.fixture
def open_form(asker, chat):
    def open_it(text, tool, **arguments):
        chat.script([form(tool, **arguments)])
        asker.say(text)
        asker.press("Open the form")

    return open_it


def add_fields(desk, options=None, **properties):
    parameters = desk.definitions["set_status"]["parameters"]
    parameters["properties"] |= properties
    desk.define("set_status", parameters=parameters, options=options or {})


def test_a_submit_confirms_what_the_modal_showed_once(slack, asker, chat, open_form):
    open_form("ORD-1 is held", "set_status", order_id="ORD-1", status="held")
    assert "delivered → held" in words(asker.modal).lower()
    assert not Action.objects.exists()
    asker.submit()
    slack.deliver(slack.delivered[-1])

    assert [each["body"] for each in chat.desk.target.ledger] == [{"status": "held"}]
    assert AuditEvent.objects.get(kind="action.voted").payload.data["via"] == "Slack"
    assert "Done." in words(asker.messages) and "Open the form" not in buttons(asker.messages)

    asker.press("Undo")
    asker.press("Confirm")
    assert chat.desk.target.orders["ORD-1"]["status"] == "delivered"


@pytest.mark.parametrize(("meanwhile", "typed"), [({}, "lost"), ({"status": "sent"}, "held")])
def test_what_changed_is_shown_before_anything_is_proposed(asker, chat, open_form, meanwhile, typed):
    open_form("ORD-1 is held", "set_status", order_id="ORD-1", status="held")
    chat.desk.target.change("ORD-1", **meanwhile)
    asker.submit({"Status": typed})
    assert f"{meanwhile.get('status', 'delivered')} → {typed}" in words(asker.modal).lower()
    assert not Action.objects.exists()

    asker.submit()
    assert chat.desk.target.orders["ORD-1"]["status"] == typed


def test_errors_stand_by_their_field_and_amounts_are_exact(asker, open_form):
    open_form("Refund ORD-1", "refund_order", order_id="ORD-1")
    asker.submit({"Amount (USD)": "lots"})
    assert "Write an amount like 45.50" in words(asker.modal["blocks"][3])
    assert asker.modal["blocks"][2]["element"]["initial_value"] == "lots"
    for _ in range(2):
        asker.submit({"Amount (USD)": "5000"})
        assert "what is left" in words(asker.modal)

    asker.submit({"Amount (USD)": "19.99"})
    asker.submit()
    assert Action.objects.get(status="awaiting_review").arguments["amount_cents"] == 1999


def test_pickers_follow_each_other_whatever_their_length(asker, chat, open_form):
    desk, long = chat.desk, "a very long name " * 20 + "end"
    desk.target.change("ORD-1", items=["rug"])
    desk.target.change("ORD-2", items=[long, "lamp", "lamp", *map(str, range(150))])
    desk.define("list_orders", risk="read", call={"method": "GET", "path": "/orders"}, parameters={"type": "object"})
    options = {"order_id": {"tool": "list_orders", "value": "item.id"}, "returned": {"items": "state.order.items"}}
    add_fields(desk, options, returned={"type": "array", "items": {"type": "string"}})
    open_form("send it back", "set_status", order_id="ORD-1", status="back", returned=["rug"])
    asker.choose({"Order id": "ORD-2"})
    assert "rug" not in words(asker.modal)

    asker.choose({"Returned": ["a very", "149"]})
    asker.submit()
    assert Action.objects.get().arguments == {"order_id": "ORD-2", "status": "back", "returned": [long, "149"]}


def test_every_kind_of_field_goes_through_unchanged(asker, chat, open_form):
    address = {"type": "object", "properties": {"city": {"type": "string"}, "is_home": {"type": "boolean"}}}
    kinds = {
        "size": {"enum": [1, 2]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "extra": {"type": "object"},
    }
    add_fields(chat.desk, address=address, spare={"type": "object"}, note={"type": "string"}, **kinds)
    given = {"address": {"city": "A & <B>", "is_home": False}, "size": 2, "tags": ["a", "b"], "extra": {"k": [1]}}
    given |= {"order_id": "ORD-1", "status": "held", "note": "two\nlines"}
    open_form("hold it", "set_status", **given)
    asker.submit()

    assert Action.objects.get().arguments == given


def test_a_secret_is_never_sent_back(slack, asker, chat, open_form):
    add_fields(chat.desk, pin={"type": "string", "writeOnly": True}, count={"type": "integer"})
    open_form("ORD-1 is held", "set_status", order_id="ORD-1", status="held")
    asker.submit({"Pin": "s3cret-pin", "Count": "many"})
    asker.submit({"Pin": "s3cret-pin", "Count": "1"})
    asker.press("Confirm")

    assert chat.desk.target.ledger[0]["body"]["pin"] == "s3cret-pin"
    assert "s3cret" not in str(slack.requests)


def test_a_form_can_be_dismissed_and_is_its_owners_alone(slack, asker, open_form, reviewer):
    open_form("ORD-1 is held", "set_status", order_id="ORD-1", status="held")
    (other := slack.link(reviewer)).press("Open the form", on=asker.messages[-1])
    assert "There is no such form." in words(other.modal)

    asker.press("Dismiss")
    asker.submit()
    assert "closed already" in words(asker.modal) and "You dismissed this form." in words(asker.messages)
    assert not Action.objects.exists()


def test_a_playbook_is_started_from_its_form_and_followed(asker, chat):
    chat.desk.rule(tool="set_status", effect="allow")
    save(LOOK, status("hold", "a"))
    chat.script([{"id": "p", "do": "playbook", "playbook": "tidy_up", "inputs": {}, "offer": True}])
    asker.say("tidy up")
    asker.press("Open the form")
    assert "makes a change" in words(asker.modal)
    asker.submit({"Order": "ORD-1"})

    assert "2 of 2 done" in words(asker.messages)


def test_a_card_confirms_only_under_its_digest_and_only_for_its_requester(slack, asker, chat, reviewer):
    chat.script([hold()])
    asker.say("put ORD-1 on hold")
    card, action = asker.messages[-1], Action.objects.get()
    outdated = json.loads(json.dumps(card).replace(action.digest, "0" * len(action.digest)))
    asker.press("Confirm", on=outdated)
    slack.link(reviewer).press("Confirm", on=card)
    asker.say("yes")
    assert "has changed since you were shown it" in words(asker.whispers)
    assert not chat.desk.target.ledger

    asker.press("Confirm", on=card)
    assert len(chat.desk.target.ledger) == 1


def test_what_needs_a_fresh_sign_in_is_confirmed_in_the_browser(asker, chat, settings, open_form):
    chat.desk.rule(tool="refund_order", effect="confirm")
    chat.script([refund()])
    asker.say("refund $45.50 on ORD-1")
    card = copy.deepcopy(asker.messages[-1])
    settings.REAUTHENTICATION_SECONDS = 60
    asker.press("Confirm", on=card)
    open_form("refund $5 on ORD-2", "refund_order", order_id="ORD-2", amount_cents=500)
    asker.submit()

    assert "fresh sign-in" in words(asker.whispers)
    assert "url" in buttons(asker.messages[-1])["Confirm in agentdesk"]
    assert [each.status for each in Action.objects.all()] == ["awaiting_confirmation"] * 2


def test_a_card_follows_a_review_with_its_question_to_the_outcome(asker, chat, reviewer):
    chat.script([refund()])
    asker.say("refund $45.50 on ORD-1")
    action = Action.objects.get()
    decisions.say(action_id=action.pk, user=reviewer, text="Why?")
    chat.drain()
    asker.press("Answer")
    asker.submit({"Your answer": "It broke."})
    assert action.comments.last().text == "It broke." and "Answer" not in buttons(asker.messages)

    chat.decide(action)
    assert "Done." in words(asker.messages[0]) and "Withdraw" not in buttons(asker.messages)
    assert words(asker.messages[-1]).endswith(": Done.")


def test_a_stale_request_is_proposed_again_and_withdrawn(asker, chat):
    chat.script([refund()])
    asker.say("refund $45.50 on ORD-1")
    chat.desk.target.change("ORD-1", refunded_cents=100)
    chat.decide(Action.objects.get())
    asker.press("Propose again")
    asker.press("Withdraw")

    assert "You withdrew this request." in words(asker.messages[-1])
    assert sorted(each.status for each in Action.objects.all()) == ["cancelled", "stale"]


def test_what_the_record_contradicts_is_not_shown_as_done(asker, chat, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    chat.script([hold()])
    asker.say("put ORD-1 on hold")
    chat.desk.target.write_faults.append(lie())
    asker.press("Confirm")

    assert "Done." not in words(asker.messages) and "found delivered" in words(asker.messages).lower()


def test_a_corrected_submit_under_the_same_hash_is_not_taken_for_a_repeat(slack, asker, chat, open_form):
    open_form("Refund ORD-1", "refund_order", order_id="ORD-1")
    slack.settle, kept = lambda: None, copy.deepcopy(asker.modal)
    for typed in ("lots", "5"):
        slack.views[asker.view_id] = kept  # The acknowledgement was late.
        asker.submit({"Amount (USD)": typed})
    chat.drain()

    assert "$5.00" in words(asker.modal)


def test_a_retried_update_does_not_cover_a_later_one(slack, asker, chat, open_form):
    desk = chat.desk
    desk.define("list_orders", risk="read", call={"method": "GET", "path": "/orders"}, parameters={"type": "object"})
    add_fields(desk, {"order_id": {"tool": "list_orders", "value": "item.id"}})
    open_form("hold", "set_status", order_id="ORD-1", status="held")
    slack.fail("views.update", not_ok("internal_error"))
    asker.choose({"Order id": "ORD-2"})
    asker.submit()
    assert Delivery.objects.exclude(due_at=None).update(due_at=timezone.now()) == 1
    tasks.sweep()
    chat.drain()

    assert "It is submitted" in words(asker.modal)


def handle_twice(slack, drain, act):
    """As if the first worker had died just before it noted that it was done."""
    slack.settle = lambda: None
    act()
    delivery = Delivery.objects.get(due_at__isnull=False)
    deliveries._answer(delivery, json.loads(encryption.decrypt(delivery.body)))
    drain()


def test_an_answer_is_given_once_after_a_crash(slack, asker, chat, reviewer):
    chat.script([refund()])
    asker.say("refund $45.50 on ORD-1")
    action = Action.objects.get()
    decisions.say(action_id=action.pk, user=reviewer, text="Why?")
    chat.drain()
    asker.press("Answer")
    handle_twice(slack, chat.drain, lambda: asker.submit({"Your answer": "It broke."}))

    assert [each.text for each in action.comments.all()] == ["Why?", "It broke."]
    assert "has been sent" in words(asker.modal)


def test_a_waiting_message_is_kept_once_after_a_crash(slack, asker, chat):
    access.set_grants("use_agent", Agent.objects.create(name="other"), groups=groups("support"))
    handle_twice(slack, chat.drain, lambda: asker.say("hello"))

    assert Link.objects.get().unsent == "hello"
