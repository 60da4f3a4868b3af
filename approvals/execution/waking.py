"""Waking the executor, at once and after a lost message."""

from uuid import UUID

from django.db.models.functions import Now

from agentdesk.core.work import MOST_WAITING, Queue, wake, wake_again
from approvals.models import Action

EXECUTE = "approvals.execute"


def wake_executor(action_id: UUID) -> None:
    wake(EXECUTE, Queue.EXECUTION, str(action_id))


def sweep() -> None:
    """Due work is a lost wake-up, a retry whose time has come, or a lease that nobody renews."""
    due = Action.objects.filter(due_at__lte=Now()).order_by("due_at").values_list("pk", flat=True)
    wake_again(EXECUTE, Queue.EXECUTION, due[:MOST_WAITING])
