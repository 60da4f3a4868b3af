"""Forgetting the content of finished work once it is older than the retention period."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agentdesk.chat import conversations
from agentdesk.chat.models import Conversation
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import admin_links, audit
from agentdesk.core.audit.events import ERASURE
from agentdesk.core.models import AdminLink, AuditEvent, OutboxMessage, User
from agentdesk.notifications.models import Notification
from approvals import erasure
from approvals.models import Action
from approvals.models.actions import OPEN
from approvals.text.sentences import ERASED
from retrieval.models import Gap

BATCH = 1000
_UNSIGNED: dict[str, Any] = {"first_name": "", "claimed_email": "", "attributes": {}}
"""What a customer's site says of them, which it says again if they return."""


def forget_before(cutoff: datetime) -> None:
    kept = Action.objects.filter(status__in=OPEN) | Action.objects.filter(finished_at__gte=cutoff)
    old = Conversation.objects.filter(updated_at__lt=cutoff)
    # A customer who has gone never answers the question that their run waits for.
    left = old.filter(~Exists(kept.filter(conversation_id=OuterRef("pk"))), owner__audience__isnull=False)
    for idle in (old.exclude(runs__status__in=UNFINISHED), left):
        _in_batches(idle, lambda rows: conversations.erase(rows, actor=None))
    gone = User.everyone.filter(audience__isnull=False, last_login__lt=cutoff).exclude(pk__in=kept.values("requester"))
    _in_batches(gone.exclude(**_UNSIGNED), lambda rows: rows.update(**_UNSIGNED))
    old_actions = Action.objects.filter(created_at__lt=cutoff).exclude(pk__in=kept).exclude(summary=ERASED)
    _in_batches(old_actions, erasure.erase)
    events = AuditEvent.objects.filter(at__lt=cutoff, payload__isnull=False).exclude(kind=ERASURE)
    _in_batches(
        events.exclude(action_id__in=kept.values("pk")), lambda rows: audit.erase(rows, actor=None, reason="retention")
    )
    _in_batches(Notification.objects.filter(created_at__lt=cutoff), _delete)
    _in_batches(OutboxMessage.objects.filter(created_at__lt=cutoff, due_at=None), _delete)
    _in_batches(Gap.objects.filter(asked_at__lt=cutoff), _delete)
    unwatched = min(cutoff, timezone.now() - admin_links.WATCHED)
    never_used = Q(made_at__lt=unwatched, used_at=None, is_invitation=False)
    _in_batches(AdminLink.objects.filter(Q(used_at__lt=unwatched) | never_used), _delete)


def _in_batches(rows: QuerySet[Any], forget: Callable[[QuerySet[Any]], int]) -> None:
    """Short transactions, so that the first run on years of history blocks nobody."""
    while forget(rows.filter(pk__in=list(rows.values_list("pk", flat=True)[:BATCH]))):
        pass


def _delete(rows: QuerySet[Any]) -> int:
    return rows.delete()[0]
