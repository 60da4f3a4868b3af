"""Holds make writes to one record run in turn. They are rows, so they outlast a crash, until the outcome is known."""

from django.db.models.functions import Now

from agentdesk.core import leases
from agentdesk.core.rows import query
from approvals.gate.events import wake_executor
from approvals.models import Action, Hold, Status
from approvals.models.actions import WAITING

_TAKE = """
    INSERT INTO approvals_hold (record, action_id) SELECT record, %s FROM unnest(%s::text[]) record
    ON CONFLICT DO NOTHING RETURNING record
"""
_RELEASE = """
    WITH freed AS (DELETE FROM approvals_hold WHERE action_id = %(id)s RETURNING record)
    SELECT DISTINCT status FROM approvals_action WHERE records && %(records)s::varchar[]
    AND status IN ('approved', 'unknown', 'awaiting_confirmation', 'awaiting_review') AND EXISTS (SELECT FROM freed)
"""
# A time in the past puts them first. A locked row is being decided, and waiting for it could deadlock.
_READ_SOON = """
    UPDATE approvals_action SET next_read_at = created_at WHERE id IN (
        SELECT id FROM approvals_action WHERE records && %s::varchar[] AND status = ANY(%s::text[])
        AND next_read_at IS DISTINCT FROM created_at FOR NO KEY UPDATE SKIP LOCKED
    )
"""


def take_free(action: Action) -> int:
    return len(query(_TAKE, [action.pk, sorted(action.records)]))


def take(action: Action) -> bool:
    """Take all of the action's holds, or none."""
    wanted = len(action.records)
    if not wanted or not action.writes or take_free(action) == wanted or action.holds.count() == wanted:
        return True
    action.holds.all().delete()
    return False


def is_behind_unknown(action: Action) -> bool:
    return Hold.objects.filter(record__in=action.records, action__status=Status.UNKNOWN).exists()


def release(action: Action, *, wake: bool = True) -> None:
    """Free the action's records, and wake whatever waits for them."""
    found = query(_RELEASE, {"id": action.pk, "records": action.records}) if action.records else []
    statuses = {status for (status,) in found if wake}
    if action.status == Status.SUCCEEDED and statuses.intersection(WAITING):
        query(_READ_SOON, [action.records, list(WAITING)])
    if not statuses.difference(WAITING):
        return
    others = Action.objects.filter(~leases.held(Action), records__overlap=action.records).exclude(pk=action.pk)
    # A locked row is being claimed at this moment, and waiting for it could deadlock.
    waiting = others.filter(status__in=[Status.APPROVED, Status.UNKNOWN]).select_for_update(
        no_key=True, skip_locked=True
    )
    for other in waiting.only("status", "records").order_by("-status", "approved_at")[:10]:
        if other.status == Status.UNKNOWN:  # After a restore, several may be unknown on one record.
            take_free(other)
        else:
            Action.objects.filter(pk=other.pk).update(due_at=Now())
            wake_executor(other.pk)
