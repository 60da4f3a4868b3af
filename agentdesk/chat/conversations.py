"""Starting, finding, renaming and deleting conversations."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from agentdesk.chat import subjects
from agentdesk.chat.models import Conversation
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.models import User
from agentdesk.core.rows import insert
from agentdesk.core.sentences import say
from agentdesk.core.values import clean_text
from agentdesk.runs import control
from approvals.models import Agent, Channel
from approvals.policy import rights

LONGEST_TITLE = 120


def usable_agent(*, user: User, name: str, bound_to: int | None = None) -> Agent:
    agent = rights.usable_agents(user).filter(name=clean_text(name)).first()
    if agent is None or bound_to not in (None, agent.pk):
        raise NotFound(f"There is no agent called “{name}” that you may use.")
    return agent


def start(
    *, user: User, agent: Agent, channel: Channel | str, key: str = "", subject: Mapping[str, Any] | None = None
) -> Conversation:
    """`subject` holds the arguments of the agent's lookup, if it has one. That calls out, so open no transaction."""
    if key and (earlier := Conversation.objects.filter(owner=user, key=key).first()):
        return earlier
    record, label = subjects.look_up(user=user, agent=agent, channel=channel, given=subject or {})
    fields = {"agent": agent, "agent_name": agent.name, "subject": record, "subject_label": label}
    if key:
        return Conversation.objects.get_or_create(owner=user, key=key, defaults=fields)[0]
    return insert(Conversation(owner=user, **fields))


def owned(user: User) -> QuerySet[Conversation]:
    return Conversation.objects.filter(owner=user).order_by("-updated_at")


def find(*, user: User, conversation_id: UUID, agent_id: int | None = None) -> Conversation:
    conversation = Conversation.objects.select_related("owner", "agent").filter(owner=user, pk=conversation_id).first()
    if conversation is None or agent_id not in (None, conversation.agent_id):
        raise NotFound(say("problem.no_such_conversation"))
    return conversation


def rename(*, conversation: Conversation, title: str) -> None:
    if not (title := " ".join(clean_text(title).split())) or len(title) > LONGEST_TITLE:
        raise InvalidInput(f"Give it a name of up to {LONGEST_TITLE} characters.")
    Conversation.objects.filter(pk=conversation.pk).update(title=title, record_title="", record_basis=None)


def delete(*, conversation: Conversation, actor: User | None) -> None:
    """Stop its runs and remove it. Its actions and audit events stay."""
    for run in conversation.runs.filter(status__in=UNFINISHED):
        control.stop(run=run)
    with transaction.atomic():
        audit.record("conversation.deleted", actor=actor, refs=[audit.ref(conversation), audit.ref(conversation.owner)])
        conversation.delete()


def erase(conversations: QuerySet[Conversation], *, actor: User | None) -> int:
    """Delete these conversations, such as all of one person's, or all past their retention."""
    found = list(conversations.select_related("owner"))
    for conversation in found:
        delete(conversation=conversation, actor=actor)
    return len(found)
