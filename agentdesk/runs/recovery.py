"""What a restore from backup means for runs and schedules."""

from django.db import transaction

from agentdesk.chat.models import Run, RunStatus, Schedule
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit, leases
from agentdesk.runs import control


@transaction.atomic
def hold_after_restore() -> int:
    """They may have moved on after the backup, so a person decides: a run's owner, and for a schedule an admin."""
    for run in Run.objects.filter(status__in=UNFINISHED, conversation__owner__audience__isnull=False):
        control.stop(run=run)  # A customer cannot check what has happened since.
    idle = {"status": RunStatus.WAITING, "due_at": None, "draft": ""}
    runs = Run.objects.filter(status__in=UNFINISHED).update(held=True, **idle)
    leases.on(Run).delete()
    schedules = Schedule.objects.update(held=True)
    audit.record("runs.held", actor=None, payload={"runs": runs, "schedules": schedules})
    return runs + schedules
