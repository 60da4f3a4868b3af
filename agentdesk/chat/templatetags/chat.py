"""What the chat's templates look up for themselves."""

from collections.abc import Iterable
from typing import Any

from django import template

from agentdesk.chat import conversations
from agentdesk.chat.models import Conversation
from agentdesk.chat.showing import markers, sources
from agentdesk.chat.showing.background import background_of
from agentdesk.core.models import User
from agentdesk.planning.tables import described
from agentdesk.runs.turns import unmarked
from approvals.models import Action, Comment
from retrieval.search import spelling

register = template.Library()

register.filter(unmarked)
register.simple_tag(background_of)
register.filter("with_markers", markers.linked)
register.filter("is_correction", spelling.is_note)
register.simple_tag(sources.sources_of)

_RECENT = 15


@register.simple_tag
def recent_conversations(user: User) -> Iterable[Conversation]:
    return conversations.owned(user).defer("memory", "memory_basis")[:_RECENT]


@register.simple_tag
def comments_on(action: Action) -> list[Comment]:
    may_have_some = action.requirements or action.editor_id or (action.writes and action.status == "succeeded")
    return list(action.comments.select_related("author")) if may_have_some else []


@register.filter
def as_table(value: Any) -> str:
    return described(value)
