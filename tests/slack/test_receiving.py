"""Deliveries by both transports: who may make one, and that each is dealt with once."""

import json
import queue
import threading

import pytest
from django.utils import timezone
from websockets.sync.server import serve

from agentdesk.chat.models import Message
from agentdesk.runs import lease
from agentdesk.slack import tasks
from agentdesk.slack.manifest import manifest
from agentdesk.slack.models import Delivery, Invitation, Trouble, Turn
from agentdesk.stack.processes import slack as socket_mode
from tests.runs.steps import answer, form
from tests.support.slack import APP_TOKEN, BOT, not_ok, rate_limit, words


@pytest.mark.parametrize("signing", [{"secret": "another"}, {"age": 600}])
def test_a_bad_or_old_signature_is_refused(slack, asker, signing):
    assert slack.deliver(asker.event("hello"), **signing) == 401
    assert not Delivery.objects.exists()
    assert slack.deliver(asker.event("hello")) == 200


@pytest.mark.parametrize("content", [b"", b"{", b"[1]", b"\xff", b"payload=1", b"ssl_check=1", b'{"event": 1}'])
@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded"])
def test_what_is_no_delivery_is_refused(slack, client, content, kind):
    headers = {"X-Slack-Request-Timestamp": "soon", "X-Slack-Signature": "v0=é"}
    for given in ({}, headers):
        assert client.generic("POST", "/slack/events/", content, kind, headers=given).status_code == 401


def test_there_is_no_route_without_a_signing_secret(slack, asker, settings):
    settings.SLACK_SIGNING_SECRET = ""
    assert slack.deliver(asker.event("hello"), secret="") == 404


def test_slack_can_verify_the_address_in_the_manifest(slack):
    status, content = slack.send({"type": "url_verification", "challenge": "sample"})
    assert (status, json.loads(content)) == (200, {"challenge": "sample"})
    assert manifest(socket_mode=False)["settings"]["interactivity"]["request_url"].endswith("/slack/events/")
    assert "request_url" not in str(manifest(socket_mode=True))


def test_a_repeated_delivery_and_a_mention_of_the_same_message_do_nothing_twice(slack, asker, chat):
    chat.script([answer("Hello.")])
    asker.say("hello")
    slack.deliver(first := slack.delivered[0])
    slack.deliver({**first, "event_id": "Ev2", "event": {**first["event"], "type": "app_mention"}})

    assert (Message.objects.count(), words(asker.messages)) == (1, "Hello.")
    assert Delivery.objects.get().body == ""


@pytest.mark.parametrize(
    "more",
    [
        {"bot_id": "B0BOT", "user": BOT},
        {"bot_id": "B0OTHER"},
        {"subtype": "message_changed"},
        {"subtype": "message_deleted"},
        {"type": "app_mention", "edited": {"ts": "1.1"}},
        {"channel": "C0GENERAL", "channel_type": "channel"},
        {"type": "app_mention", "channel": "C0SHARED", "user_team": "T0THEIRS"},
    ],
)
def test_bots_edits_and_other_companies_get_nothing(slack, asker, more):
    assert asker.say("hello", **more) == 200
    assert not (Message.objects.exists() or Invitation.objects.exists() or slack.messages or slack.whispers)


def test_it_is_acknowledged_without_any_call_and_survives_every_lost_wake(slack, asker, chat, drain):
    chat.script([answer("Hello.")])
    slack.settle = drain.lose
    assert (asker.say("hello"), slack.requests) == (200, [])
    assert "hello" not in Delivery.objects.get().body

    tasks.handle(asker.id)
    drain.lose()
    lease.wake(Message.objects.get().run_id)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("agentdesk.slack.following.wake", lambda *_: None)
        drain()
    assert not asker.messages
    tasks.sweep()
    drain()
    assert words(asker.messages) == "Hello."

    Turn.objects.update(check_at=timezone.now())
    tasks.sweep()
    drain()
    assert Turn.objects.get().check_at is None


def test_messages_wait_in_order_while_slack_limits_us(slack, asker, chat, drain):
    chat.script([answer("One.")], [answer("Two.")])
    slack.fail("auth.test", rate_limit(20))
    asker.say("first")
    asker.say("second")
    assert not Message.objects.exists()

    Trouble.objects.update(paused_until=timezone.now())
    Delivery.objects.update(due_at=timezone.now())
    tasks.sweep()
    drain()
    assert [each.text for each in Message.objects.all()] == ["first", "second"]


def test_a_modal_that_could_not_be_filled_is_filled_later_without_acting_again(slack, asker, chat, drain):
    chat.script([form("set_status", order_id="ORD-1", status="held")])
    asker.say("ORD-1 is held")
    asker.press("Open the form")
    slack.fail("views.update", not_ok("internal_error"))
    asker.submit()
    assert "One moment" in words(asker.modal)

    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
    tasks.sweep()
    drain()
    assert "It is submitted" in words(asker.modal)
    assert len(chat.desk.target.ledger) == 1


def test_socket_mode_acknowledges_what_it_has_stored(transactional_db, slack, settings, requester):
    person, acknowledged = slack.link(requester), queue.Queue()
    envelope = {"type": "events_api", "payload": person.event("hello"), "accepts_response_payload": False}

    def play(connection):
        for number in ("first", "again"):
            connection.send(json.dumps({**envelope, "envelope_id": number}))
            acknowledged.put(json.loads(connection.recv())["envelope_id"])

    with serve(play, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        slack.socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link"
        settings.SLACK_APP_TOKEN, settings.SLACK_SIGNING_SECRET = APP_TOKEN, ""
        handler = socket_mode.connect()
        try:
            assert [acknowledged.get(timeout=60) for _ in range(2)] == ["first", "again"]
        finally:
            handler.close()

    assert Delivery.objects.get().sender == person.id
