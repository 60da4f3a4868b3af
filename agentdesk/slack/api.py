"""The one way to Slack's Web API. `call` raises `Failed`, and `Trouble` keeps the cause for admins."""

import logging
from datetime import timedelta
from functools import lru_cache
from http import HTTPStatus
from http.client import HTTPException
from typing import Any

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from agentdesk.core import counting, outbox
from agentdesk.core.work import Queue, wake
from agentdesk.notifications.news import notify_admins
from agentdesk.slack import blocks
from agentdesk.slack.models import Trouble

logger = logging.getLogger(__name__)

OUTBOX = "slack-app"
NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}
RATE_LIMITED = "ratelimited"
_PASSING = {RATE_LIMITED, "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}
_SHUT_OUT = {"token_revoked", "token_expired", "invalid_auth", "not_authed", "account_inactive", "missing_scope"}
_HARMLESS = {"not_found", "message_not_found", "user_not_found"}
"""Someone has closed the modal, deleted the message, or named a stranger."""


class Failed(outbox.Undelivered):
    def __init__(self, method: str, error: str, *, may_retry: bool, retry_after: float | None = None) -> None:
        super().__init__(f"Slack's {method} failed: {error}.", may_retry=may_retry, retry_after=retry_after)
        self.error = error


def is_on() -> bool:
    return bool(settings.SLACK_BOT_TOKEN)


def client(timeout: int = 10) -> WebClient:
    """It never sends a request again by itself, since a lost reply may be to a message that was posted."""
    return WebClient(settings.SLACK_BOT_TOKEN, base_url=settings.SLACK_API_URL, timeout=timeout, retry_handlers=[])


def call(method: str, *, timeout: int = 10, **arguments: Any) -> dict[str, Any]:
    """Such as `call("chat.update", channel=..., ts=..., blocks=[...])`. Open no transaction around it."""
    trouble = Trouble.objects.filter(method=method).first()
    if trouble and (left := (trouble.paused_until - timezone.now()).total_seconds()) > 0:
        raise Failed(method, RATE_LIMITED, may_retry=True, retry_after=left)
    try:
        reply = _request(method, arguments, timeout)
    except Failed as failure:
        if failure.error not in _HARMLESS:
            note(method, failure)
        raise
    if trouble:
        Trouble.objects.filter(method=method, at=trouble.at).delete()
    return reply


def note(method: str, failure: Failed) -> None:
    logger.warning("%s", failure)
    now, pause = timezone.now(), timedelta(seconds=failure.retry_after or 0)
    Trouble.objects.update_or_create(
        method=method, defaults={"problem": str(failure), "at": now, "paused_until": now + pause}
    )
    if failure.error in _SHUT_OUT:
        _tell_admins(failure)


@transaction.atomic
def _tell_admins(failure: Failed) -> None:
    """Once a day, since every call fails alike until one of them acts."""
    if counting.add("told that Slack refuses the app", until=timezone.now() + timedelta(days=1)).amount == 1:
        advice = "Install the app again from its manifest, set AGENTDESK_SLACK_BOT_TOKEN, and restart."
        notify_admins(title="Slack refuses the app", text=f"{failure} {advice}", path=reverse("admin:slack"))


def whisper(channel: str, slack_user_id: str, text: str) -> None:
    """Show one person a passing sentence, by way of the outbox. It is never updated or blanked."""
    content = {"text": blocks.escaped(text), "blocks": [blocks.section(text)]}
    later("chat.postEphemeral", channel=channel, user=slack_user_id, **content)


def tell(channel: str, text: str, *more: blocks.Block) -> None:
    """The same, but it stays in their direct messages. So it must hold nothing that a right guards."""
    content = {"text": blocks.escaped(text), "blocks": [blocks.section(text), *more]}
    later("chat.postMessage", channel=channel, mrkdwn=False, parse="none", **NO_PREVIEWS, **content)


def later(method: str, **arguments: Any) -> None:
    """Call after the commit, at least once. So it is only for what may be repeated."""
    outbox.post(OUTBOX, {"method": method, "arguments": arguments})
    wake("notifications.deliver", Queue.UPKEEP, OUTBOX)


def deliver(payload: dict[str, Any]) -> None:
    if is_on():
        call(payload["method"], **payload["arguments"])


def identity() -> dict[str, Any]:
    """The `team_id` and `team` that the app is installed in, and its own `user_id` there."""
    return _identity(settings.SLACK_API_URL, settings.SLACK_BOT_TOKEN)


@lru_cache(maxsize=1)
def _identity(url: str, token: str) -> dict[str, Any]:
    return call("auth.test")


def _request(method: str, arguments: dict[str, Any], timeout: int) -> dict[str, Any]:
    # Methods that only read take no JSON.
    body: dict[str, Any] = {"json" if method.startswith(("chat.", "views.")) else "params": arguments}
    try:
        return dict(client(timeout).api_call(method, **body).data)  # type: ignore[arg-type]
    except SlackApiError as refusal:
        reply = refusal.response
        if reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            wait = {name.lower(): value for name, value in reply.headers.items()}.get("retry-after", "")
            raise Failed(
                method, RATE_LIMITED, may_retry=True, retry_after=int(wait) if wait.isdigit() else 30
            ) from None
        error = str(reply.get("error")) if reply.status_code == HTTPStatus.OK else f"status {reply.status_code}"
        raise Failed(method, error[:100], may_retry=error in _PASSING or reply.status_code >= 500) from None
    except (OSError, HTTPException) as error:
        raise Failed(method, f"no answer ({type(error).__name__})", may_retry=True) from None
