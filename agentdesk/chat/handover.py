"""Handing a conversation to staff, and back."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from agentdesk.chat import messages
from agentdesk.chat.models import Conversation, Handover, Message
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import access, audit, live
from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.models import User
from agentdesk.core.sentences import say
from agentdesk.notifications.models import Kind
from agentdesk.notifications.news import News, notify
from agentdesk.planning.guided.acts import PERSON
from approvals.models import Agent, Channel


def has_staff(agent: Agent | None, user: User) -> bool:
    """Whether anyone could take this person's conversation over from the agent."""
    groups = agent.options.get("hand_over_to", []) if agent else []
    return bool(groups) and User.objects.filter(is_active=True, groups__name__in=groups).exclude(pk=user.pk).exists()


def require_staff(agent: Agent | None, user: User) -> None:
    if not has_staff(agent, user):
        raise Conflict(say("problem.nobody_to_take_over"))


def ask_for_a_person(conversation: Conversation) -> None:
    """As the conversation's owner. Asking again changes nothing while the first request stands."""
    asking = conversation.runs.filter(chosen=PERSON, status__in=UNFINISHED)
    if not (asking.exists() or conversation.handovers.filter(closed_at=None).exists()):
        with conversation.speaking():
            messages.send(
                conversation=conversation, text=say("choice.person.sends"), channel=Channel.CHAT, chosen=PERSON
            )


def is_staff(user: User) -> bool:
    named = Agent.objects.filter(options__hand_over_to__has_any_keys=access.staff_group_names(user.pk))
    return named.exists() or queue(user).exists()


def queue(user: User) -> QuerySet[Handover]:
    """Staff see a conversation only while it is handed to one of their groups."""
    waiting = Handover.objects.filter(closed_at=None, groups__overlap=access.staff_group_names(user.pk))
    return waiting.exclude(conversation__owner=user).select_related("conversation__owner", "taken_by")


def find(*, user: User, handover_id: int) -> Handover:
    if (handover := queue(user).filter(pk=handover_id).first()) is None:
        raise NotFound("That conversation is not in your queue. It may have been handed back.")
    return handover


def readable(*, user: User, conversation_id: UUID) -> Conversation:
    """Their own conversation, or one that is in their queue."""
    seen = Conversation.objects.filter(Q(owner=user) | Q(pk__in=queue(user).values("conversation")))
    if (conversation := seen.select_related("owner", "agent").filter(pk=conversation_id).first()) is None:
        raise NotFound(say("problem.no_such_conversation"))
    return conversation


@transaction.atomic
def reply(*, handover: Handover, user: User, text: str, key: str) -> None:
    conversation, text = handover.conversation, messages.tidy(text)
    Conversation.objects.filter(pk=conversation.pk).update(updated_at=timezone.now())
    if key and conversation.messages.filter(key=key).exists():
        return
    Message.objects.create(
        conversation=conversation, run_id=handover.run_id, author=user, from_staff=True, text=text, key=key
    )
    if Handover.objects.filter(pk=handover.pk).exclude(taken_by=user).update(taken_by=user):
        title, path = (
            f"{user.display_name} replied in your conversation",
            reverse("chat:conversation", args=[conversation.pk]),
        )
        notify(News(kind=Kind.QUESTION, title=title, path=path, user_id=conversation.owner_id))
    _report(handover, "handover.replied", user)


@transaction.atomic
def close(*, handover: Handover, user: User) -> None:
    """By staff, or by the conversation's owner. Messages go to the agent again."""
    if Handover.objects.filter(pk=handover.pk, closed_at=None).update(closed_at=timezone.now()):
        _report(handover, "handover.closed", user)


def _report(handover: Handover, kind: str, user: User) -> None:
    audit.record(kind, actor=user, run_id=handover.run_id, refs=[audit.ref(handover.conversation)])
    live.announce("chat", user_id=handover.conversation.owner_id)
    live.announce("handovers")
