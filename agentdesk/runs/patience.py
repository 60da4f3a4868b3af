"""Waiting for a busy system. The step is put off, so its run holds no thread meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core.errors import Busy
from agentdesk.core.shares import Shares
from agentdesk.core.work import Queue
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from connectors.models import Connector

CHAT_SECONDS = 300
_LONGEST_PAUSE = timedelta(seconds=60)

_connectors = Shares(Queue.PLANNING)


@contextmanager
def turn_at(connector: Connector) -> Iterator[None]:
    """However many people ask about a system that hangs, threads are left for those who ask about something else."""
    with _connectors.turn(connector.pk) as has_room:
        if not has_room:
            raise Busy(f"{connector.name} has too many calls waiting for it. Try again in a moment.")
        yield


def put_off(state: RunState, step: Step, busy: Busy) -> Progress:
    assert step.started_at is not None
    if later := next_try(busy, since=step.started_at, in_playbook=bool(state.playbook_of(step))):
        return Progress(StepStatus.PENDING, detail="It waits for a system that is busy.", fields={"not_before": later})
    return Progress(StepStatus.FAILED, detail=str(busy))


def next_try(busy: Busy, *, since: datetime, in_playbook: bool) -> datetime | None:
    """None when that would be too late: someone is waiting for a chat's answer, while a playbook would roll back."""
    now = timezone.now()
    later = now + max(timedelta(seconds=busy.wait), min((now - since) / 4, _LONGEST_PAUSE))
    seconds = settings.ACTION_RETRY_SECONDS if in_playbook else CHAT_SECONDS
    return later if later <= since + timedelta(seconds=seconds) else None
