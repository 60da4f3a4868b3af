"""One worker at a time works on an action."""

import random
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from agentdesk.core.heartbeat import Heartbeat
from agentdesk.core.prepared import prepared, update
from agentdesk.core.sql import in_seconds, rows_of
from agentdesk.core.work import MOST_WAITING, Queue, wake_again
from approvals.actions import deadlines, holds
from approvals.execution import room
from approvals.gate import events
from approvals.gate.events import EXECUTE
from approvals.models import Action, Status

LONGEST_BACKOFF = 60.0
_SECONDS_LEFT = """
    SELECT extract(epoch FROM due_at - statement_timestamp()) FROM approvals_action
    WHERE id = %s AND lease = %s FOR NO KEY UPDATE
"""


class LeaseLost(Exception):
    """The action was cancelled, or given to another worker. This one must commit nothing more."""


@transaction.atomic
def claim(action_id: UUID | str, job: ExitStack | None = None) -> Action | None:
    """Lease the action and hold its records, if it is due and they are free.

    Given a worker's job, it also takes one of its connector's threads until that job ends, or else waits for one.
    """
    if (action := _due(action_id).first()) is None:
        return None
    if deadlines.is_overdue(action):
        deadlines.expire(action)
        return None
    if job is not None and not room.take(action, job):
        return None
    if action.status == Status.APPROVED and not holds.take(action):
        if holds.is_behind_unknown(action):
            postpone(action, "An earlier write to this record has an unknown outcome, which a person must resolve.")
        else:
            postpone(action, "Another write to this record is running.")
        return None
    update(action, lease=uuid.uuid4(), due_at=in_seconds(settings.ACTION_LEASE_SECONDS))
    return action


@contextmanager
def fenced(action: Action) -> Iterator[None]:
    """A transaction with the action locked, entered only while this worker still has the lease."""
    with transaction.atomic():
        if not (found := rows_of(_SECONDS_LEFT, action.pk, action.lease)):
            raise LeaseLost
        if (found[0][0] or 0) < settings.ACTION_LEASE_SECONDS * 0.75:  # What follows must have time to happen.
            update(action, due_at=in_seconds(settings.ACTION_LEASE_SECONDS))
        yield


def backoff(action: Action, at_least: float | None = None) -> float:
    return max(min(0.5 * 2.0 ** min(action.retries, 10), LONGEST_BACKOFF) * random.uniform(0.75, 1), at_least or 0)


def postpone(action: Action, why: str, *, at_least: float | None = None) -> None:
    """Give up the lease on a locked action, and have the sweeper bring it back."""
    is_news = why != action.waiting_for
    due_at = in_seconds(backoff(action, at_least))
    update(action, lease=None, due_at=due_at, retries=action.retries + 1, waiting_for=why)
    if is_news:
        events.report(action, "waiting", note={"for": why})


def heartbeat(action: Action) -> AbstractContextManager[None]:
    return _heart.keeping(action.lease, settings.ACTION_LEASE_SECONDS)


@prepared
def _due(action_id: UUID | str) -> QuerySet[Action]:
    rows = Action.objects.select_for_update(of=["self"], no_key=True).filter(pk=action_id, due_at__lte=Now())
    return rows.select_related("requester", "agent", "tool__connector")


def _renew(leases: list[UUID]) -> None:
    ours = Action.objects.filter(due_at__isnull=False, lease__in=leases)
    free = ours.select_for_update(no_key=True, skip_locked=True).values("pk")
    Action.objects.filter(pk__in=free).update(due_at=in_seconds(settings.ACTION_LEASE_SECONDS))


_heart = Heartbeat(_renew)


def sweep() -> None:
    """Due work is a lost wake-up, a retry whose time has come, or a lease that nobody renews."""
    due = Action.objects.filter(due_at__lte=Now()).order_by("due_at").values_list("pk", flat=True)
    wake_again(EXECUTE, Queue.EXECUTION, due[:MOST_WAITING])
