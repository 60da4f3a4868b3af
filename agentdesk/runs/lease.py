"""One worker at a time works on a run, and one that lost its lease can save nothing."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from agentdesk.chat.models import Run, RunStatus
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import interruptions, live
from agentdesk.core.heartbeat import Heartbeat
from agentdesk.core.prepared import prepared
from agentdesk.core.sql import in_seconds, rows_of
from agentdesk.runs import waking

_CLAIM = """
    UPDATE chat_run SET lease = %s, leased_until = statement_timestamp() + make_interval(secs => %s), due_at = NULL,
        takeovers = takeovers + (lease IS NOT NULL)::int,
        status = CASE status WHEN 'waiting' THEN 'running' ELSE status END
    WHERE id = %s AND NOT held AND (lease IS NULL AND due_at IS NOT NULL OR leased_until < statement_timestamp())
    RETURNING id
"""
# Whatever happened while the worker was busy has set `due_at` again, and then the run does not wait.
_RELEASE = """
    UPDATE chat_run run SET lease = NULL, leased_until = NULL, due_at = coalesce(due_at, look_at),
        status = CASE WHEN status = 'running' AND round > 0 AND coalesce(due_at, look_at) IS NULL
            THEN 'waiting' ELSE status END
    FROM (SELECT %s::timestamptz AS look_at) given WHERE id = %s AND lease = %s
    RETURNING status, due_at IS DISTINCT FROM look_at, (
        SELECT id FROM chat_run WHERE conversation_id = run.conversation_id AND round = 0 AND status = 'running'
        AND (run.round > 0 OR run.status <> 'running') ORDER BY created_at LIMIT 1
    )
"""


class LeaseLost(interruptions.Interrupted):
    """The run was stopped, deleted or given to another worker."""


def claim(run_id: uuid.UUID | str) -> Run | None:
    lease = uuid.uuid4()
    return _leased(run_id, lease).first() if rows_of(_CLAIM, lease, settings.RUN_LEASE_SECONDS, run_id) else None


@contextmanager
def fenced(run: Run, **fields: Any) -> Iterator[None]:
    """A transaction with the run locked and these fields set, entered only while the run is ours and not stopped."""
    with transaction.atomic():
        fields = {"status": RunStatus.RUNNING, **fields}
        renewed = in_seconds(settings.RUN_LEASE_SECONDS)
        if not _ours(run, run.lease).update(leased_until=renewed, takeovers=0, **fields):
            raise LeaseLost
        for name, value in fields.items():
            setattr(run, name, value)
        yield
        live.announce("chat", user_id=run.conversation.owner_id)


def set_draft(run: Run, draft: str) -> None:
    if draft != run.draft:
        run.draft = draft
        _ours(run, run.lease).update(draft=draft)
        live.announce("draft", user_id=run.conversation.owner_id)


def release(run: Run, *, look_at: datetime | None = None) -> None:
    """Let go, and pass on the wake-up of this run or of the message that is queued behind it."""
    for status, was_woken, following in rows_of(_RELEASE, look_at, run.pk, run.lease):
        if was_woken:
            waking.send(run.pk)
        elif status == RunStatus.WAITING:
            live.announce("chat", user_id=run.conversation.owner_id)
        if following:
            waking.send(following)


@contextmanager
def heartbeat(run: Run) -> Iterator[None]:
    """Keep the lease, and interrupt any long wait inside once the run is stopped or no longer ours."""

    def look() -> None:
        if not _ours(run, run.lease).exists():
            raise LeaseLost

    with _heart.keeping(run.lease, settings.RUN_LEASE_SECONDS), interruptions.watching(look):
        yield


@prepared
def _leased(run_id: uuid.UUID | str, lease: uuid.UUID) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_id, lease=lease).select_related("conversation__owner", "conversation__agent")


@prepared
def _ours(run: Run, lease: uuid.UUID | None) -> QuerySet[Run]:
    return Run.objects.filter(pk=run.pk, lease=lease, status__in=UNFINISHED)


def _renew(leases: list[uuid.UUID]) -> None:
    ours = Run.objects.filter(leased_until__isnull=False, lease__in=leases)
    free = ours.select_for_update(no_key=True, skip_locked=True).values("pk")
    Run.objects.filter(pk__in=free).update(leased_until=in_seconds(settings.RUN_LEASE_SECONDS))


_heart = Heartbeat(_renew)
