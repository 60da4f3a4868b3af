"""What a restore from backup must do about unfinished actions."""

from django.db import transaction

from approvals import stops
from approvals.actions import holds, lifecycle
from approvals.models import Action, Status, StopScope
from approvals.models.actions import OPEN

_WHY = "This was unfinished when the backup was made, so it may have run since. Check the target."


@transaction.atomic
def hold_after_restore() -> int:
    """Stop everything, and hand each unfinished write to a person as `unknown`. Returns how many there were."""
    stops.turn_on(scope=StopScope.EVERYTHING, reason="The data was restored from a backup.", actor=None)
    count = 0
    for action in Action.objects.select_for_update().filter(status__in=OPEN).exclude(risk="read").iterator():
        lifecycle.enter(action, Status.UNKNOWN, actor=None, reasons=[_WHY], remind_at=None, escalate_at=None)
        holds.take_free(action)
        count += 1
    return count
