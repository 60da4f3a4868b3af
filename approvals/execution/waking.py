"""Waking the executor, at once and after a lost message."""

from uuid import UUID

from django.db.models.functions import Now

from agentdesk.core.work import Queue, wake
from approvals.models import Action

EXECUTE = "approvals.execute"
BATCH = 100


def wake_executor(action_id: UUID) -> None:
    wake(EXECUTE, Queue.EXECUTION, str(action_id))


def sweep() -> None:
    """Due work is a lost wake-up, a retry whose time has come, or a lease that nobody renews."""
    for action_id in Action.objects.filter(due_at__lte=Now()).order_by("due_at").values_list("pk", flat=True)[:BATCH]:
        wake_executor(action_id)
