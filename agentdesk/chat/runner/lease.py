"""One worker at a time works on a run, and one that lost its lease can save nothing."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connections, transaction
from django.db.models import Case, F, QuerySet, Value, When
from django.db.models.functions import Now

from agentdesk.chat.models import Run, RunStatus
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.chat.runner import waking
from agentdesk.core import live

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The run was stopped, deleted or given to another worker."""


def claim(run_id: uuid.UUID | str) -> Run | None:
    rows = Run.objects.filter(pk=run_id, held=False)
    lease = uuid.uuid4()
    status = Case(When(status=RunStatus.WAITING, then=Value(RunStatus.RUNNING)), default=F("status"))
    taken = {"lease": lease, "leased_until": _renewed(), "due_at": None, "status": status}
    if rows.filter(lease=None, due_at__isnull=False).update(**taken) or rows.filter(leased_until__lt=Now()).update(
        takeovers=F("takeovers") + 1, **taken
    ):
        return rows.filter(lease=lease).select_related("conversation__owner", "conversation__agent").first()
    return None


@contextmanager
def fenced(run: Run, **fields: Any) -> Iterator[None]:
    """A transaction with the run locked and these fields set, entered only while the run is ours and not stopped."""
    with transaction.atomic():
        fields = {"status": RunStatus.RUNNING, **fields}
        if not ours(run).filter(status__in=UNFINISHED).update(leased_until=_renewed(), takeovers=0, **fields):
            raise LeaseLost
        for name, value in fields.items():
            setattr(run, name, value)
        yield
        live.announce("chat", user_id=run.conversation.owner_id)


@transaction.atomic
def release(run: Run, *, look_at: datetime | None = None) -> None:
    """Whatever happened while the worker was busy has set `due_at` again, so that wake-up is passed on."""
    current = ours(run).select_for_update(no_key=True).only("due_at", "status").first()
    if current is None:
        return
    waits = current.is_unfinished and not current.due_at and run.round
    ours(run).update(
        lease=None,
        leased_until=None,
        due_at=current.due_at or look_at,
        status=RunStatus.WAITING if waits and not look_at else current.status,
    )
    if current.due_at:
        waking.send(run.pk)
    elif waits:
        live.announce("chat", user_id=run.conversation.owner_id)
    queued = Run.objects.filter(round=0, status=RunStatus.RUNNING, conversation=run.conversation_id)
    if (run.round or not current.is_unfinished) and (following := queued.values_list("pk", flat=True).first()):
        waking.send(following)


def ours(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(pk=run.pk, lease=run.lease)


@contextmanager
def heartbeat(run: Run) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(settings.RUN_LEASE_SECONDS / 4):
            try:
                ours(run).update(leased_until=_renewed())
            except Error as error:
                logger.warning("Could not renew the lease on run %s: %s", run.pk, error)
            finally:
                connections.close_all()

    threading.Thread(target=beat, name="run heartbeat", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _renewed() -> Any:
    return Now() + timedelta(seconds=settings.RUN_LEASE_SECONDS)
