"""One worker at a time works on an action. "Stalled" means no heartbeat, never merely slow."""

import logging
import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models.functions import Now

from agentdesk.core.sql import rows_of
from approvals import deadlines, lifecycle
from approvals.execution import holds
from approvals.models import Action, Status

logger = logging.getLogger(__name__)

LONGEST_BACKOFF = 60.0
_RENEW = """
    UPDATE approvals_action SET due_at = statement_timestamp() + make_interval(secs => %s)
    WHERE id = %s AND lease = %s RETURNING id
"""

_held: set[UUID] = set()
_heart: threading.Thread | None = None
_starting = threading.Lock()


class LeaseLost(Exception):
    """The action was cancelled, or given to another worker. This one must commit nothing more."""


def in_seconds(seconds: float) -> Any:
    """By the database's clock, the only one that all workers share."""
    return Now() + timedelta(seconds=seconds)


@transaction.atomic
def claim(action_id: UUID | str) -> Action | None:
    """Lease the action and hold its records, if it is due and they are free."""
    rows = Action.objects.select_for_update(of=["self"], no_key=True).select_related(
        "requester", "agent", "tool__connector"
    )
    action = rows.filter(pk=action_id, due_at__lte=Now()).first()
    if action is None:
        return None
    if deadlines.is_overdue(action):
        deadlines.expire(action)
        return None
    if action.status == Status.APPROVED and not holds.take(action):
        if holds.is_behind_unknown(action):
            postpone(action, "An earlier write to this record has an unknown outcome, which a person must resolve.")
        else:
            postpone(action, "Another write to this record is running.")
        return None
    lifecycle.update(action, lease=uuid.uuid4(), due_at=in_seconds(settings.ACTION_LEASE_SECONDS))
    return action


@contextmanager
def fenced(action: Action) -> Iterator[None]:
    """A transaction with the action locked, entered only while this worker still has the lease."""
    with transaction.atomic():
        if not rows_of(_RENEW, settings.ACTION_LEASE_SECONDS, action.pk, action.lease):
            raise LeaseLost
        yield


def backoff(action: Action, at_least: float | None = None) -> float:
    return max(min(0.5 * 2.0 ** min(action.retries, 10), LONGEST_BACKOFF) * random.uniform(0.75, 1), at_least or 0)


def postpone(action: Action, why: str, *, at_least: float | None = None) -> None:
    """Give up the lease on a locked action, and have the sweeper bring it back."""
    is_news = why != action.waiting_for
    due_at = in_seconds(backoff(action, at_least))
    lifecycle.update(action, lease=None, due_at=due_at, retries=action.retries + 1, waiting_for=why)
    if is_news:
        lifecycle.report(action, "waiting", note={"for": why})


@contextmanager
def heartbeat(action: Action) -> Iterator[None]:
    global _heart
    assert action.lease is not None
    lease = action.lease
    _held.add(lease)
    with _starting:
        if _heart is None or not _heart.is_alive():
            _heart = threading.Thread(target=_beat, name="lease heartbeat", daemon=True)
            _heart.start()
    try:
        yield
    finally:
        _held.discard(lease)


def _beat() -> None:
    while True:
        time.sleep(settings.ACTION_LEASE_SECONDS / 4)
        if leases := list(_held):
            try:
                ours = Action.objects.filter(due_at__isnull=False, lease__in=leases)
                with transaction.atomic():
                    free = ours.select_for_update(no_key=True, skip_locked=True).values("pk")
                    Action.objects.filter(pk__in=free).update(due_at=in_seconds(settings.ACTION_LEASE_SECONDS))
            except Error as error:
                logger.warning("Could not renew leases: %s", error)
            finally:
                connection.close()
