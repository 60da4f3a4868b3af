"""Each connector's share of an execution worker. An action waits for room before any attempt, and holds no thread."""

import math
from contextlib import ExitStack
from uuid import UUID

from django.db.models.functions import Now

from agentdesk.core.prepared import update
from agentdesk.core.shares import Shares
from agentdesk.core.sql import in_seconds
from agentdesk.core.work import Queue
from approvals.gate.events import wake_executor
from approvals.models import Action, Status
from connectors import bulkhead

WAITS = "It waits its turn, because the system that it goes to is busy or answering slowly."


def take(action: Action, job: ExitStack) -> bool:
    """For a locked action. Without room it is put off, and that does not count as a retry."""
    if action.tool is None:
        return True
    connector = action.tool.connector
    if action.status == Status.APPROVED and (rest := bulkhead.rest_left(connector)):
        return _put_off(action, math.ceil(rest))
    if not job.enter_context(_connectors.turn(connector.pk, action.pk)):
        return _put_off(action, _connectors.seconds_to_wait(connector.pk))
    if action.waiting_for == WAITS:
        update(action, waiting_for="")
    return True


def _put_off(action: Action, seconds: int) -> bool:
    update(action, lease=None, due_at=in_seconds(seconds), waiting_for=WAITS)
    return False


def _call_up(action_id: UUID) -> None:
    # Another worker may have taken it since, and a pause that its target then asked for must stand.
    if Action.objects.filter(pk=action_id, waiting_for=WAITS, lease=None, due_at__isnull=False).update(due_at=Now()):
        wake_executor(action_id)


_connectors = Shares(Queue.EXECUTION, wake=_call_up)
