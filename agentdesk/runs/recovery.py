"""What a restore from backup means for runs and schedules."""

from django.db import transaction

from agentdesk.chat.models import Run, RunStatus, Schedule
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit


@transaction.atomic
def hold_after_restore() -> int:
    """They may have moved on after the backup, so a person decides: a run's owner, and for a schedule an admin."""
    idle = {"status": RunStatus.WAITING, "due_at": None, "lease": None, "leased_until": None, "draft": ""}
    runs = Run.objects.filter(status__in=UNFINISHED).update(held=True, **idle)
    schedules = Schedule.objects.update(held=True)
    audit.record("runs.held", actor=None, payload={"runs": runs, "schedules": schedules})
    return runs + schedules
