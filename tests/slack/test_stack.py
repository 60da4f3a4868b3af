"""From a direct message to the store's ledger, through `agentdesk up`: messages by Socket Mode, clicks by HTTP."""

import json
import queue
import re
import threading
from contextlib import closing

import httpx2
import pytest
from websockets.sync.server import serve

from agentdesk.demo import STORE_DATA
from agentdesk.demo.store.database import Database
from tests.support.slack import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET, Slack, buttons, rate_limit, signed, words
from tests.support.stack import Stack, wait_for


def code_from(address, stack):
    with httpx2.Client(base_url=stack.url, trust_env=False, timeout=60) as browser:
        browser.get("/accounts/login/")
        form = {"username": "requester", "password": stack.set_password("requester")}
        browser.post("/accounts/login/", data={**form, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        page = browser.post(address, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    return re.search(r'id="slack-code">([\d ]+)<', page.text)[1]


@pytest.mark.integration
@pytest.mark.timeout(600)
def test_a_refund_asked_for_in_slack_is_paid_once(shared_data):
    sockets, ended = queue.Queue(), threading.Event()
    with Slack(shared_data) as slack, serve(lambda each: (sockets.put(each), ended.wait()), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        slack.socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link"
        given = {"BOT_TOKEN": BOT_TOKEN, "SIGNING_SECRET": SIGNING_SECRET, "APP_TOKEN": APP_TOKEN, "API_URL": slack.url}
        try:
            with Stack(demo=True, env={f"AGENTDESK_SLACK_{name}": value for name, value in given.items()}) as stack:
                slack.send = sender(stack, sockets.get(timeout=60))
                play(slack, stack)
        finally:
            ended.set()
    assert not slack.objections


def sender(stack, socket):
    def send(body):
        if "event" in body:
            socket.send(json.dumps({"type": "events_api", "envelope_id": body["event_id"], "payload": body}))
            return 200, socket.recv(60)
        content, headers = signed(body)
        reply = httpx2.post(f"{stack.url}/slack/events/", content=content, headers=headers, trust_env=False, timeout=60)
        return reply.status_code, reply.content

    return send


def play(slack, stack):
    def button(label):
        return wait_for(lambda: buttons(person.messages).get(label), label)

    person = slack.person()
    person.say("hello")
    person.say(code_from(button("Link my account")["url"], stack))
    wait_for(lambda: "You are linked" in words(person.messages), "the link")

    slack.fail("chat.postMessage", rate_limit(1))
    person.say("Refund $20 on ORD-2210")
    slack.deliver(slack.delivered[-1])
    button("Open the form")
    person.press("Open the form")
    wait_for(lambda: "submit" in (person.modal or {}), "the form")
    person.submit()
    button("Details")
    with stack.api("reviewer", "decide") as reviewer:
        action = reviewer.get(f"actions/{button('Details')['url'].split('/')[-2]}/").json()
        decision = {"verdict": "approve", "digest": action["digest"]}
        reviewer.post(f"actions/{action['id']}/decisions/", json=decision).raise_for_status()

    wait_for(lambda: words(person.messages[-1]).endswith(": Done."), "the outcome")
    wait_for(lambda: "Done." in words(person.messages[-2]), "the card to follow")
    with closing(Database(stack.home / STORE_DATA)) as store:
        assert [each["body"]["amount_cents"] for each in store.ledger() if "ORD-2210" in each["request"]] == [2000]
