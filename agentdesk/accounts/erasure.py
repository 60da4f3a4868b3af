"""Erasing a person. Their row stays, nameless, so that actions and events still say that someone did them."""

import secrets
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import CASCADE, Q
from django.urls import reverse

from agentdesk.accounts import customers
from agentdesk.accounts.deactivation import end_access
from agentdesk.accounts.memberships import set_groups
from agentdesk.chat import conversations
from agentdesk.chat.models import Conversation, Message, Run, RunStatus
from agentdesk.core import audit, timeouts
from agentdesk.core.errors import Conflict
from agentdesk.core.models import AuditEvent, OutboxMessage, User
from agentdesk.notifications.models import Notification
from approvals import erasure
from approvals.models import Action, Comment, Decision
from approvals.models.actions import OPEN
from retrieval.models import Gap


@dataclass(frozen=True)
class Erased:
    conversations: int
    actions: int
    events: int


@transaction.atomic
def erase_person(*, user: User, actor: User | None) -> Erased:
    timeouts.allow_long_transaction()
    user = User.everyone.select_for_update().get(pk=user.pk)  # Also keeps out new rows that would refer to them.
    if user.is_customer:  # Nobody else can withdraw what waits for them.
        customers.block(user=user, actor=actor)
    actions = Action.objects.filter(requester=user)
    runs = Run.objects.filter(conversation__owner=user)
    if waiting := actions.filter(status__in=OPEN).count() + runs.filter(status=RunStatus.RUNNING).count():
        raise Conflict(f"{user.username} has unfinished actions or runs ({waiting}). Finish or cancel them first.")
    if user.is_admin and not User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk).exists():
        raise Conflict(f"{user.username} is the only admin. Make another first.")

    end_access(user=user, actor=actor)
    set_groups(user=user, groups=[], actor=actor)
    theirs = Q(actor_id=user.pk) | Q(refs__contains=[audit.ref(user)])
    about_their_work = Q(action_id__in=actions.values("pk")) | Q(run_id__in=list(runs.values_list("pk", flat=True)))
    events = AuditEvent.objects.filter(theirs | about_their_work)
    erased = Erased(
        conversations=conversations.erase(Conversation.objects.filter(owner=user), actor=actor),
        actions=erasure.erase(actions),
        events=audit.erase(events, actor=actor, reason="a person was erased"),
    )
    _erase_what_they_told_others(user)
    _delete_belongings(user)
    nameless = User(pk=user.pk, username=f"erased-{user.pk}", is_active=False, date_joined=user.date_joined)
    nameless.erased_name = user.erased_name or User.hash_of_name(user.username)
    if user.is_customer:  # They never become staff, and their `sub` is free for a new person.
        nameless.audience_id, nameless.sub = user.audience_id, f"erased-{secrets.token_hex(16)}"
    nameless.set_unusable_password()
    nameless.save()
    audit.record("user.erased", actor=actor, refs=[audit.ref(user)])
    return erased


def _erase_what_they_told_others(user: User) -> None:
    involved = Q(action__requester=user) | Q(action__decisions__user=user) | Q(action__comments__author=user)
    Notification.objects.filter(involved).delete()
    about_them = Q(news__path=reverse("admin:edit", args=["users", user.pk])) | Q(news__actor_id=user.pk)
    Notification.objects.filter(about_them, action=None).delete()
    OutboxMessage.objects.filter(due_at=None).delete()  # Copies of what was sent. None says whom it is about.
    Decision.objects.filter(user=user).update(comment="")
    Action.objects.filter(decisions__user=user, decisions__verdict="reject").update(reasons=[])  # They quote the vote.
    Comment.objects.filter(author=user).delete()
    Action.objects.filter(editor=user).update(edit_reason="")
    Action.objects.filter(replacements__editor=user).update(reasons=[])
    Message.objects.filter(author=user).update(text="(erased)")
    Gap.objects.filter(user=user).delete()


def _delete_belongings(user: User) -> None:
    """Whatever would be deleted with the person: tokens, grants, connections, and any added later."""
    relations: list[Any] = [field for field in User._meta.get_fields(include_hidden=True) if field.auto_created]
    for relation in relations:
        if getattr(relation, "on_delete", None) is CASCADE:
            relation.related_model._base_manager.filter(**{relation.field.name: user}).delete()
