"""Slack's deliveries, by either transport. Slack waits three seconds, so each is only stored, for a worker."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.utils.crypto import salted_hmac
from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient

from agentdesk.core import encryption
from agentdesk.core.values import canonical
from agentdesk.core.work import Queue, wake
from agentdesk.slack import api, blocks, deliveries, interactions
from agentdesk.slack.models import Delivery

_ANY = re.compile("")
_WRITTEN = (None, "file_share", "thread_broadcast")
"""The subtypes of a message that a person has just written. The others are edits, deletions, joins and the like."""


def app() -> App:
    return _app(settings.SLACK_API_URL, settings.SLACK_BOT_TOKEN, settings.SLACK_SIGNING_SECRET)


@lru_cache(maxsize=1)
def _app(*configuration: str) -> App:
    """Left to itself, Bolt would ask Slack who the app is before it acknowledged anything."""
    bolt = App(
        name="agentdesk",
        logger=logging.getLogger("slack_bolt"),
        client=WebClient(base_url=settings.SLACK_API_URL),
        signing_secret=settings.SLACK_SIGNING_SECRET,
        authorize=lambda team_id: AuthorizeResult(enterprise_id=None, team_id=team_id),
        process_before_response=True,
        ssl_check_enabled=False,
    )
    bolt.event("message")(_on_message)
    bolt.event("app_mention")(_on_message)
    bolt.action(_ANY)(_on_click)
    bolt.view(_ANY)(_on_submit)
    return bolt


def _on_message(body: dict[str, Any], event: dict[str, Any]) -> None:
    is_for_us = event["type"] == "app_mention" or event.get("channel_type") == "im"
    is_a_persons = event.get("user") not in (None, "USLACKBOT") and not event.get("bot_id")
    if is_for_us and is_a_persons and event.get("subtype") in _WRITTEN and "edited" not in event:
        # One message can come as two events, so it goes by the message and not by the event's id.
        _store(_key(event["channel"], event["ts"]), event["user"], body)
        wake(deliveries.HANDLE, Queue.PLANNING, event["user"])


def _on_click(ack: Ack, body: dict[str, Any]) -> None:
    name, key = interactions.name_in(body), _key(body["trigger_id"])
    if name in interactions.handlers and _store(key, body["user"]["id"], body):
        if name in interactions.opening:
            with suppress(api.Failed):  # The worker finds no modal, and says so.
                api.call("views.open", timeout=2, trigger_id=body["trigger_id"], view=_waiting(key))
        wake(deliveries.HANDLE, Queue.PLANNING, body["user"]["id"])
    ack()


def _on_submit(ack: Ack, body: dict[str, Any]) -> None:
    """After a late acknowledgement Slack keeps the form, which can come again with other values under the same hash."""
    view = body["view"]
    state = salted_hmac("slack.receiving", canonical(view.get("state")), algorithm="sha256")  # It may hold a secret.
    key = _key(view["id"], view["hash"], state.hexdigest())
    if _store(key, body["user"]["id"], body):
        wake(deliveries.HANDLE, Queue.PLANNING, body["user"]["id"])
    ack(response_action="update", view=_waiting(key))


def _waiting(key: str) -> blocks.Block:
    return {**blocks.notice("One moment…"), "external_id": key}


def _key(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _store(key: str, sender: str, body: dict[str, Any]) -> bool:
    """False if it was delivered before."""
    fields = {
        "sender": sender,
        "modal": body.get("view", {}).get("id", ""),
        "body": encryption.encrypt(json.dumps(body)),
    }
    return Delivery.objects.get_or_create(key=key, defaults=fields)[1]
