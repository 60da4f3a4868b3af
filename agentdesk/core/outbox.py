"""The outbox: a message is written with the change that it reports, and delivered afterwards, at least once."""

import json
import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from agentdesk.core import leases
from agentdesk.core.models import OutboxMessage
from agentdesk.core.rows import query
from agentdesk.core.values import clean, clean_text

logger = logging.getLogger(__name__)

Send = Callable[..., None]
Message = tuple[str, Mapping[str, Any], str]
"""A channel, a payload and a destination."""

WAITS = (5, 30, 120, 600, 1800, 7200, 18000, 36000)
"""Seconds before each further attempt: nine attempts, over about 18 hours."""
LEASE_SECONDS = 60
LONGEST_PAUSE = timedelta(minutes=2)
KEPT = timedelta(days=7)
_BATCH = 50
_POST = """
    INSERT INTO core_outboxmessage (channel, destination, payload, created_at, due_at, attempts, last_error)
    SELECT channel, destination, payload, %(now)s, %(now)s, 0, ''
    FROM json_to_recordset(%(messages)s::json) AS each (channel text, destination text, payload jsonb)
"""


class Undelivered(Exception):
    def __init__(self, message: str, *, may_retry: bool, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.may_retry, self.retry_after = may_retry, retry_after


@dataclass(frozen=True)
class _Carrier:
    send: Send
    is_local: bool
    busy: threading.Lock = field(default_factory=threading.Lock)


_carriers: dict[str, _Carrier] = {}


def register(channel: str, send: Send, *, is_local: bool = False) -> None:
    """A local carrier only writes rows, and takes any number of payloads. It runs in the transaction that marks them
    delivered, so just once.
    """
    _carriers[channel] = _Carrier(send, is_local)


def post(channel: str, payload: Mapping[str, Any], *, destination: str = "") -> None:
    """One insert, and nothing else: the sweep finds it."""
    post_all([(channel, payload, destination)])


def post_all(messages: list[Message]) -> None:
    if rows := [
        {"channel": channel, "payload": clean(payload), "destination": to} for channel, payload, to in messages
    ]:
        query(_POST, {"now": timezone.now(), "messages": json.dumps(rows)})


def due_channels() -> list[str]:
    return list(_due().filter(channel__in=_carriers).values_list("channel", flat=True).distinct())


def deliver_due(channel: str) -> None:
    """One thread per channel and process, so that a dead receiver cannot take up a worker's other threads."""
    carrier = _carriers[channel]
    if carrier.busy.acquire(blocking=False):
        try:
            if carrier.is_local and _deliver_batches(channel, carrier):
                return
            while ticket := leases.take(_next(channel), LEASE_SECONDS, attempts=F("attempts") + 1):
                with ticket.renewing():
                    _attempt(OutboxMessage.objects.get(pk=ticket.key), carrier)
                ticket.drop()
        finally:
            carrier.busy.release()


def troubled() -> QuerySet[OutboxMessage]:
    """Messages that have failed: those still being retried, and those given up."""
    return OutboxMessage.objects.filter(delivered_at=None).exclude(last_error="").order_by("-pk")


def retry_now(messages: QuerySet[OutboxMessage]) -> int:
    return messages.filter(delivered_at=None).update(due_at=timezone.now(), attempts=0)


def prune() -> None:
    OutboxMessage.objects.filter(due_at=None, created_at__lt=timezone.now() - KEPT).delete()


def _due() -> QuerySet[OutboxMessage]:
    return OutboxMessage.objects.filter(due_at__lte=timezone.now())


def _next(channel: str) -> QuerySet[OutboxMessage]:
    return _due().filter(channel=channel).order_by("due_at", "pk")


def _deliver_batches(channel: str, carrier: _Carrier) -> bool:
    """Many under one commit. If one fails, none of them is delivered here, and taking them singly finds out which."""
    with suppress(Exception):
        while True:
            with transaction.atomic():
                rows = _next(channel).select_for_update(skip_locked=True)
                if payloads := dict(rows.values_list("pk", "payload")[:_BATCH]):
                    carrier.send(*payloads.values())
                    done = {"due_at": None, "delivered_at": timezone.now(), "attempts": F("attempts") + 1}
                    OutboxMessage.objects.filter(pk__in=payloads).update(**done)
            if len(payloads) < _BATCH:
                return True
    return False


def _attempt(message: OutboxMessage, carrier: _Carrier) -> None:
    unsettled = OutboxMessage.objects.filter(pk=message.pk, delivered_at=None)
    try:
        if not carrier.is_local:
            carrier.send(message.payload)
        with transaction.atomic():
            if unsettled.update(due_at=None, delivered_at=timezone.now()) and carrier.is_local:
                carrier.send(message.payload)
    except Undelivered as failure:
        _postpone(message, failure)
    except Exception as error:  # One message that breaks its carrier must not hold up those behind it.
        logger.exception("Could not deliver %s", message)
        _postpone(message, Undelivered(f"An internal error ({type(error).__name__}).", may_retry=True))


def _postpone(message: OutboxMessage, failure: Undelivered) -> None:
    due_at = None
    if failure.may_retry and message.attempts <= len(WAITS):
        wait = timedelta(seconds=max(WAITS[message.attempts - 1], min(failure.retry_after or 0, WAITS[-1])))
        due_at = timezone.now() + wait
        if message.destination:
            same_way = _due().filter(channel=message.channel, destination=message.destination)
            same_way.update(due_at=timezone.now() + min(wait, LONGEST_PAUSE))
    unsettled = OutboxMessage.objects.filter(pk=message.pk, delivered_at=None)
    unsettled.update(due_at=due_at, last_error=clean_text(str(failure))[:500])
