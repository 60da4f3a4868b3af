"""Slack's Socket Mode: deliveries come over a connection that this process opens, so no address need be public."""

import signal
import time
from threading import Event
from typing import Any

from django.conf import settings
from django.db import connections
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.errors import SlackApiError

from agentdesk.slack import api, receiving
from agentdesk.slack.models import Trouble

_METHOD = "apps.connections.open"
_PAUSE_SECONDS = 15


class _Handler(SocketModeHandler):
    def handle(self, client: Any, req: Any) -> None:
        try:
            super().handle(client, req)
        finally:
            connections.close_all()


def connect() -> SocketModeHandler:
    """Tries until it has connected once. From then on the SDK connects again by itself."""
    handler = _Handler(receiving.app(), settings.SLACK_APP_TOKEN)
    while True:
        try:
            handler.connect()  # type: ignore[no-untyped-call]
        except (SlackApiError, OSError) as error:
            cause = error.response.get("error") if isinstance(error, SlackApiError) else "no answer"
            api.note(_METHOD, api.Failed(_METHOD, str(cause), may_retry=True))
            time.sleep(_PAUSE_SECONDS)
        else:
            Trouble.objects.filter(method=_METHOD).delete()
            return handler


def listen() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A container's first process has no default.
    connect()
    connections.close_all()
    Event().wait()
