"""Claiming an action: its lease, the holds on its records, and a share of the worker for its connector."""

import math
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models.functions import Now

from agentdesk.core import audit, leases, snapshot
from agentdesk.core.rows import build, columns, in_seconds, query, update
from agentdesk.core.shares import Shares
from agentdesk.core.work import MOST_WAITING, Queue, wake_again
from approvals.actions import deadlines, holds
from approvals.gate import events
from approvals.models import Action, Status
from approvals.policy import rights
from connectors import bulkhead

LONGEST_BACKOFF = 60.0
WAITS = "It waits its turn, because the system that it goes to is busy or answering slowly."

_CLAIM = f"""
    WITH wanted AS (
        SELECT * FROM approvals_action WHERE id = %(id)s AND due_at <= statement_timestamp() FOR NO KEY UPDATE
    ), taken AS ({leases.TAKE})
    SELECT generation, {columns(Action, "wanted")} FROM wanted, taken
"""
_FENCE = f"WITH wanted AS (SELECT FROM approvals_action WHERE id = %(id)s FOR NO KEY UPDATE) {leases.KEEP}"
_DUE = """
    SELECT id FROM approvals_action WHERE due_at <= statement_timestamp() AND NOT EXISTS (
        SELECT FROM core_lease WHERE kind = 'approvals.action' AND key = id::text AND until > statement_timestamp()
    ) ORDER BY due_at LIMIT %s
"""


@audit.atomic()
def claim(action_id: UUID | str, job: ExitStack | None = None) -> Action | None:
    """Lease the action and hold its records, if it is due and they are free.

    Given a worker's job, it also takes one of its connector's threads until that job ends, or else waits for one.
    """
    ticket = leases.Ticket(Action, action_id, settings.ACTION_LEASE_SECONDS)
    if not (found := query(_CLAIM, ticket.values)):
        return None
    snapshot.notice(found[0][0])
    action = rights.with_parties(build(Action, found[0]))
    action.ticket = ticket
    if deadlines.is_overdue(action):
        deadlines.expire(action)
        return None
    if job is not None and (seconds := _wait_for_room(action, job)):
        let_go(action, due_at=in_seconds(seconds), waiting_for=WAITS)  # That does not count as a retry.
        return None
    if action.status == Status.APPROVED and not holds.take(action):
        if holds.is_behind_unknown(action):
            postpone(action, "An earlier write to this record has an unknown outcome, which a person must resolve.")
        else:
            postpone(action, "Another write to this record is running.")
        return None
    return action


@contextmanager
def fenced(action: Action) -> Iterator[None]:
    """A transaction with the action locked, entered only while this worker still has the lease."""
    with audit.atomic():
        if not lock(action):
            raise leases.LeaseLost
        yield


def lock(action: Action) -> bool:
    """Lock the action, and say whether this worker still has the lease."""
    return action.ticket.keep(_FENCE)


def let_go(action: Action, **fields: Any) -> None:
    """Give up the lease on a locked action. Its `due_at` says when the sweeper brings it back."""
    update(action, **fields)
    action.ticket.drop()


def postpone(action: Action, why: str, *, at_least: float | None = None) -> None:
    is_news = why != action.waiting_for
    backoff = min(0.5 * 2.0 ** min(action.retries, 10), LONGEST_BACKOFF) * random.uniform(0.75, 1)
    let_go(action, due_at=in_seconds(max(backoff, at_least or 0)), retries=action.retries + 1, waiting_for=why)
    if is_news:
        events.report(action, "waiting", note={"for": why})


def sweep() -> None:
    """Due work is a lost wake-up, a retry whose time has come, or a lease that nobody renews."""
    wake_again(events.EXECUTE, Queue.EXECUTION, [pk for (pk,) in query(_DUE, [MOST_WAITING])])


def _wait_for_room(action: Action, job: ExitStack) -> int:
    """An action waits for room before any attempt, and holds no thread meanwhile."""
    if action.tool is None:
        return 0
    connector = action.tool.connector
    if action.status == Status.APPROVED and (rest := bulkhead.rest_left(connector)):
        return math.ceil(rest)
    if not job.enter_context(_connectors.turn(connector.pk, action.pk)):
        return _connectors.seconds_to_wait(connector.pk)
    if action.waiting_for == WAITS:
        update(action, waiting_for="")
    return 0


def _call_up(action_id: UUID) -> None:
    # Another worker may have taken it since, and a pause that its target then asked for must stand.
    if Action.objects.filter(pk=action_id, waiting_for=WAITS, due_at__isnull=False).update(due_at=Now()):
        events.wake_executor(action_id)


_connectors = Shares(Queue.EXECUTION, wake=_call_up)
