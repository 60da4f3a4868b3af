"""Slack on loopback. It judges each request by Slack's published description and by the SDK's own models.

The `slack` fixture turns the app on, and fails the test if any request was objected to:

    def test_it(slack, reviewer, drain):
        person = slack.link(reviewer)            # Or `slack.person()`, who is not linked.
        person.say("hello")                      # A signed delivery. Then the woken jobs are run.
        person.press("Reject")                   # The latest button with that label, or `on=` an older copy.
        person.submit({"Reason": "Too late"})    # The open modal, by its fields' labels.
        assert "Rejected" in words(person.messages[-1]) + words(person.modal) + words(person.whispers)

`slack.fail("chat.update", rate_limit(30), not_ok("fatal_error"), lost_reply())` plays faults, one for each request.
`slack.calls("chat.postMessage")` lists what was sent, and `slack.deliver(slack.delivered[-1])` repeats a delivery.
"""

import copy
import hashlib
import hmac
import itertools
import json
import logging
import socket
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode

import pytest
from django.test import Client
from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View

from tests.support.loopback import LoopbackServer
from tests.support.target import Fault, lie, lost_reply, refusal  # noqa: F401

TEAM, BOT = "T0OURS", "U0BOT"
BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-sample", "xapp-sample", "sample-signing-secret"
_KINDS = {"boolean": lambda value: value in (True, False), "number": float, "integer": int}


def rate_limit(seconds):
    return Fault(
        False, status=429, body=b'{"ok": false, "error": "ratelimited"}', headers={"Retry-After": str(seconds)}
    )


def not_ok(error):
    return lie(body=json.dumps({"ok": False, "error": error}).encode())


def nodes(thing):
    """Every object inside a message or a view."""
    if isinstance(thing, dict):
        yield thing
    for each in thing.values() if isinstance(thing, dict) else thing if isinstance(thing, list) else ():
        yield from nodes(each)


def words(thing):
    """What a person reads in a message, a view or a list of them."""
    if isinstance(thing, list):
        return "\n".join(map(words, thing))
    if not isinstance(thing, dict):
        return ""
    if thing.get("type") in ("text", "link"):
        return thing.get("text") or thing["url"]
    if thing.get("type") in ("plain_text", "mrkdwn"):
        return thing["text"].replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    if thing.get("type") in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"):
        return "".join(map(words, thing["elements"]))
    return "\n".join(filter(None, map(words, thing.values())))


def buttons(thing):
    return {words(each["text"]): each for each in nodes(thing) if each.get("type") == "button"}


def signed(body, *, secret=SIGNING_SECRET, age=0):
    """The content and the headers with which Slack would deliver it."""
    is_event = body["type"] in ("event_callback", "url_verification")
    content = json.dumps(body) if is_event else urlencode({"payload": json.dumps(body)})
    at = str(int(time.time() - age))
    signature = hmac.new(secret.encode(), f"v0:{at}:{content}".encode(), hashlib.sha256).hexdigest()
    kind = "application/json" if is_event else "application/x-www-form-urlencoded"
    return content, {"Content-Type": kind, "X-Slack-Request-Timestamp": at, "X-Slack-Signature": f"v0={signature}"}


@cache
def _description(shared_data):
    return json.loads((shared_data / "openapi/slack/slack_web_openapi_v2.json").read_text())["paths"]


class Slack:
    def __init__(self, shared_data):
        self.paths = _description(shared_data)
        self.requests, self.objections, self.delivered = [], [], []
        self.messages, self.whispers, self.views, self.people = [], [], {}, {}
        self.faults = defaultdict(deque)
        self.socket_url = ""
        self.settle = lambda: None
        """Called after each delivery."""
        self.lock, self._numbers = threading.RLock(), itertools.count(1)
        self._server = LoopbackServer(_Handler)
        self._server.slack = self
        self.url = f"{self._server.url}/api/"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.__exit__()

    def person(self, name="sample", team=TEAM):
        person = Person(self, f"U{next(self._numbers):04}", name, team)
        return self.people.setdefault(person.id, person)

    def link(self, user):
        from agentdesk.slack.models import Link

        person = self.person(user.username)
        person.link = Link.objects.create(user=user, team_id=TEAM, slack_user_id=person.id, channel=person.channel)
        return person

    def fail(self, method, *faults):
        self.faults[method].extend(faults)

    def calls(self, method):
        return [arguments for name, arguments in self.requests if name == method]

    def new_id(self):
        return f"{int(time.time())}.{next(self._numbers):06}"

    def send(self, body, **signing):
        """Returns the status and the body of the acknowledgement. Replace it to deliver in another way."""
        content, headers = signed(body, **signing)
        reply = Client().post("/slack/events/", content, headers.pop("Content-Type"), headers=headers)
        return reply.status_code, reply.content

    def deliver(self, body, **signing):
        self.delivered.append(body := copy.deepcopy(body))
        status, content = self.send(body, **signing)
        if body["type"] == "view_submission" and status == 200:
            view = json.loads(content)["view"]
            self.objections += _faults_of_view(view)
            self._put_view(body["view"]["id"], view)
        self.settle()
        return status

    def judge(self, method, arguments, token):
        if method == "apps.connections.open":  # It is younger than the description.
            return [] if token == APP_TOKEN else ["the wrong token"]
        if f"/{method}" not in self.paths:
            return ["no such method"]
        [operation] = self.paths[f"/{method}"].values()
        known = {each["name"]: each for each in operation["parameters"] if each["name"] != "token"}
        found = [] if token == BOT_TOKEN else ["the wrong token"]
        found += [f"{name} is missing" for name in known if known[name].get("required") and name not in arguments]
        for name, value in arguments.items():
            try:
                if _KINDS.get(known[name]["type"], lambda value: isinstance(value, str | list | dict))(value) is False:
                    raise ValueError
            except (KeyError, ValueError):
                found.append(f"{name} is unknown, or of the wrong type")
        if "view" in arguments:
            found += _faults_of_view(arguments["view"])
        return found + _faults_of_blocks(arguments.get("blocks", []), 50)

    def answer(self, method, given):
        match method:
            case "auth.test":
                return {"team_id": TEAM, "team": "Sample company", "user_id": BOT, "bot_id": "B0BOT"}
            case "apps.connections.open":
                return {"url": self.socket_url}
            case "users.info" if person := self.people.get(given["user"]):
                return {
                    "user": {"id": person.id, "team_id": person.team, "name": person.name, "real_name": person.name}
                }
            case "conversations.open":
                return {"channel": {"id": self.people[given["users"]].channel}}
            case "conversations.history":
                return {"messages": [each for each in self.messages[::-1] if each["channel"] == given["channel"]]}
            case "chat.postMessage":
                self.messages.append({**given, "ts": self.new_id(), "bot_id": "B0BOT"})
                return {"channel": given["channel"], "ts": self.messages[-1]["ts"]}
            case "chat.postEphemeral":
                self.whispers.append(given)
                return {"message_ts": self.new_id()}
            case "chat.update" | "chat.delete":
                return self._change_message(method, given)
            case "views.open" | "views.update":
                return self._change_view(given)
        return {"ok": False, "error": "not_found"}

    def _change_message(self, method, given):
        for place, each in enumerate(self.messages):
            if (each["channel"], each["ts"]) == (given["channel"], given["ts"]):
                self.messages[place : place + 1] = [{**each, **given}] if method == "chat.update" else []
                return {"ts": given["ts"]}
        return {"ok": False, "error": "message_not_found"}

    def _change_view(self, given):
        if "trigger_id" in given:
            view_id = self.people[given["trigger_id"].partition(":")[0]].view_id = f"V{self.new_id()}"
        else:
            named = (key for key, each in self.views.items() if each.get("external_id") == given.get("external_id"))
            view_id = given.get("view_id") or next(named, None)
        return {"view": self._put_view(view_id, given["view"])} if view_id else {"ok": False, "error": "not_found"}

    def _put_view(self, view_id, view):
        self.views[view_id] = {**view, "id": view_id, "hash": self.new_id()}
        return self.views[view_id]


class Person:
    """Someone in Slack. Each thing that they do returns the status with which it was acknowledged."""

    def __init__(self, slack, slack_id, name, team):
        self.slack, self.id, self.name, self.team = slack, slack_id, name, team
        self.channel, self.view_id = f"D{slack_id}", None

    @property
    def messages(self):
        return [each for each in self.slack.messages if each["channel"] == self.channel]

    @property
    def whispers(self):
        return [each for each in self.slack.whispers if each["user"] == self.id]

    @property
    def modal(self):
        return self.slack.views.get(self.view_id)

    def event(self, text, **more):
        event = {"type": "message", "channel": self.channel, "channel_type": "im", "user": self.id, "team": self.team}
        event |= {"text": text, "ts": self.slack.new_id(), **more}
        return {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{self.slack.new_id()}", "event": event}

    def say(self, text, **more):
        return self.slack.deliver(self.event(text, **more))

    def mention(self, text, **more):
        return self.say(f"<@{BOT}> {text}", type="app_mention", channel="C0GENERAL", channel_type="channel", **more)

    def press(self, label, on=None):
        holder = on or next((each for each in self.messages[::-1] if label in buttons(each)), None)
        assert holder, f"There is no button {label!r} in: {words(self.messages)}"
        place = {"view": self._filled({})} if holder.get("type") == "modal" else {"channel": {"id": holder["channel"]}}
        return self._interact("block_actions", actions=[buttons(holder)[label]], **place)

    def choose(self, entered):
        """Change fields of the open modal, of which the last tells the app at once."""
        changed = self._inputs()[list(entered)[-1]]
        assert changed["dispatch_action"]
        pressed = {key: changed["element"][key] for key in ("type", "action_id")}
        return self._interact("block_actions", actions=[pressed], view=self._filled(entered))

    def submit(self, entered=None):
        assert "submit" in self.modal, words(self.modal)
        return self._interact("view_submission", view=self._filled(entered or {}))

    def _inputs(self):
        return {words(each["label"]): each for each in self.modal["blocks"] if each["type"] == "input"}

    def _filled(self, entered):
        assert set(entered) <= set(self._inputs()), list(self._inputs())
        values = {
            each["block_id"]: {each["element"]["action_id"]: _state(each["element"], entered.get(label))}
            for label, each in self._inputs().items()
        }
        return {**self.modal, "state": {"values": values}}

    def _interact(self, kind, **more):
        who = {"team": {"id": TEAM}, "user": {"id": self.id, "team_id": self.team}}
        return self.slack.deliver({"type": kind, **who, "trigger_id": f"{self.id}:{self.slack.new_id()}", **more})


def _state(element, given):
    """Options are given by the start of their words."""

    def option(start):
        listed = [each for group in element.get("option_groups", [element]) for each in group["options"]]
        return next(each for each in listed if words(each["text"]).startswith(start))

    if element["type"] in ("multi_static_select", "checkboxes"):
        return {"selected_options": element.get("initial_options", []) if given is None else list(map(option, given))}
    if element["type"] in ("static_select", "radio_buttons"):
        return {"selected_option": element.get("initial_option") if given is None else option(given)}
    return {"value": element.get("initial_value") if given is None else given or None}


class _Complaints(logging.Handler):
    """The SDK only logs an unknown block or key."""

    def __init__(self):
        super().__init__()
        self.found = []

    def emit(self, record):
        if record.thread == threading.get_ident() and "models" in record.name:
            self.found.append(record.getMessage())


def _by_the_sdk(build):
    logger, complaints = logging.getLogger("slack_sdk.models"), _Complaints()
    logger.setLevel(logging.DEBUG)
    logger.addHandler(complaints)
    try:
        build()
    except (SlackObjectFormationError, TypeError, AttributeError) as error:
        complaints.found.append(str(error))
    finally:
        logger.removeHandler(complaints)
    return complaints.found


def _faults_of_view(view):
    found = _by_the_sdk(lambda: View(**copy.deepcopy(view)).to_dict())
    if "submit" not in view and any(each["type"] == "input" for each in view["blocks"]):
        found.append("inputs need a submit button")
    return found + _faults_of_blocks(view["blocks"], 100)


def _faults_of_blocks(blocks, most):
    found = _by_the_sdk(lambda: [Block.parse(each).to_dict() for each in copy.deepcopy(blocks)])
    found += ["too many blocks"] * (len(blocks) > most)
    for ids in [[each.get("block_id") for each in blocks]] + [
        [one.get("action_id") for one in each.get("elements", [])] for each in blocks
    ]:
        found += [f"{each} is there twice" for each in set(ids) if each and ids.count(each) > 1]
    for each in nodes(blocks):
        found += ["empty text"] * (each.get("text") == "") + ["no elements"] * (each.get("elements") == [])
        found += ["mrkdwn that is not verbatim"] * (each.get("type") == "mrkdwn" and not each.get("verbatim"))
        found += ["no options, or too many"] * (not 0 < len(each.get("options", "-")) <= 100)
    return found


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        slack, method = self.server.slack, self.path.removeprefix("/api/")
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        given = json.loads(raw) if raw and "json" in self.headers["Content-Type"] else dict(parse_qsl(raw))
        with slack.lock:
            slack.requests.append((method, given))
            found = slack.judge(method, given, self.headers.get("Authorization", "").removeprefix("Bearer "))
            slack.objections += [f"{method}: {each}" for each in found]
            fault = slack.faults[method].popleft() if slack.faults[method] else Fault()
            reply = {"ok": False, "error": "invalid_arguments"}
            if fault.handle and not found:
                reply = {"ok": True, **slack.answer(method, given)}
            content = fault.body or json.dumps(reply).encode()
        if fault.drop:
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        self.send_response(fault.status or 200)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **fault.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def slack(shared_data, settings, drain):
    with Slack(shared_data) as server:
        settings.SLACK_BOT_TOKEN, settings.SLACK_SIGNING_SECRET = BOT_TOKEN, SIGNING_SECRET
        settings.SLACK_API_URL, server.settle = server.url, drain
        yield server
    assert not server.objections
