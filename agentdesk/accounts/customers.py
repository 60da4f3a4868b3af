"""Shutting an embed's customers out, and clearing away what their visits leave."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agentdesk.accounts.deactivation import end_access
from agentdesk.chat.models import Conversation, Embed, Handover, Run
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import ApiToken, AuditEvent, User
from approvals.models import Action
from approvals.models.actions import UNSENT

GONE_AFTER = timedelta(days=2)
"""Longer than any limit counts, so that being deleted gives a visitor nothing back."""
_BATCH = 1000


@transaction.atomic
def block(*, user: User, actor: User | None) -> list[str]:
    """Return sentences that say what ended."""
    return end_access(user=user, actor=actor) if _set_active(user, False, "customer.blocked", actor) else []


@transaction.atomic
def unblock(*, user: User, actor: User | None) -> None:
    """They may start a session again. What the block ended stays ended."""
    if user.erased_name:
        raise InvalidInput("This customer was erased. If they come back, it is as a new person.")
    _set_active(user, True, "customer.unblocked", actor)


@transaction.atomic
def end_all_of(embed: Embed, *, actor: User | None) -> None:
    """Once it is deleted. Only those for whom something waits cost any statements."""
    people = User.everyone.filter(audience__in=(embed.customers_id, embed.visitors_id))
    waiting = Action.objects.filter(status__in=UNSENT, requester__in=people).values("requester")
    running = Run.objects.filter(status__in=UNFINISHED).values("conversation__owner")
    queued = Handover.objects.filter(closed_at=None).values("conversation__owner")
    concerned = people.filter(pk__in=waiting.union(running, queued))
    concerned.update(is_active=False)  # The rest lose every right with their audience.
    for user in concerned.order_by("pk"):
        end_access(user=user, actor=actor)


def tokens() -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(user__audience__isnull=False)


def sweep() -> None:
    _delete(tokens().filter(expires_at__lte=timezone.now()))
    old = Conversation.objects.filter(owner__audience__isnull=False, updated_at__lt=timezone.now() - GONE_AFTER)
    _delete(old.filter(runs=None))
    while _delete_some_visitors():
        pass


def _delete(rows: QuerySet[Any]) -> None:
    while rows.filter(pk__in=rows.values("pk")[:_BATCH]).delete()[0]:
        pass


@transaction.atomic
def _delete_some_visitors() -> int:
    """Those of whom nothing is kept but that they came. The lock holds back one who returns at this moment."""
    done = AuditEvent.objects.filter(actor_id=OuterRef("pk"), payload__isnull=False).exclude(kind="customer.created")
    gone = User.everyone.filter(
        ~Exists(Conversation.objects.filter(owner=OuterRef("pk"))),
        ~Exists(Action.objects.filter(requester=OuterRef("pk"))),
        ~Exists(done),
        audience__is_anonymous=True,
        is_active=True,
        last_login__lt=timezone.now() - GONE_AFTER,
    )
    ids = list(gone.select_for_update(of=["self"], skip_locked=True).values_list("pk", flat=True)[:_BATCH])
    return User.everyone.filter(pk__in=ids).delete()[0]


def _set_active(user: User, is_active: bool, kind: str, actor: User | None) -> bool:
    if not user.is_customer:
        raise InvalidInput(f"{user.username} is a member of staff, and no customer.")
    user.is_active = is_active
    if is_changed := bool(User.everyone.filter(pk=user.pk, is_active=not is_active).update(is_active=is_active)):
        audit.record(kind, actor=actor, refs=[audit.ref(user)])
    return is_changed
