"""Asking a worker to look at a run. `due_at` is the request; the message only makes it quick."""

from datetime import timedelta
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from agentdesk.chat.models import Run
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import outside, work
from agentdesk.core.prepared import prepared
from approvals.gate.events import ActionEvent
from approvals.models import Status

JOB = "chat.advance"
_GRACE = timedelta(seconds=1)


def wake(run_id: UUID) -> None:
    Run.objects.filter(pk=run_id).update(due_at=Now())
    send(run_id)


def send(run_id: UUID) -> None:
    work.wake(JOB, work.Queue.PLANNING, str(run_id))


def wake_for_action(event: ActionEvent) -> None:
    action = event.action
    if action.run_id and outside.is_marked() and event.actor and event.actor.pk == action.requester_id:
        # What it does to one of a run's actions decides what the run does next, such as rolling back.
        Run.objects.filter(pk=action.run_id, status__in=UNFINISHED, outside_agent=False).update(outside_agent=True)
    moves_the_run = event.kind == action.status and (not action.is_open or action.status == Status.UNKNOWN)
    if action.run_id and moves_the_run and _under_way(action.run_id).update(due_at=Now()):
        send(action.run_id)


@prepared
def _under_way(run_id: UUID) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_id, status__in=UNFINISHED, held=False)


def sweep() -> None:
    """Find the runs whose message was lost, or whose worker died."""
    unclaimed = Q(due_at__lt=Now() - _GRACE, lease=None)
    lost = Run.objects.filter(unclaimed | Q(leased_until__lt=Now()), held=False)
    # A run whose worker died has no `due_at`, and must not stand behind a backlog.
    ids = lost.order_by(F("due_at").asc(nulls_first=True)).values_list("pk", flat=True)
    work.wake_again(JOB, work.Queue.PLANNING, ids[: work.MOST_WAITING])
