"""What the chat's templates look up for themselves."""

from collections.abc import Iterable
from typing import Any

from django import template

from agentdesk.chat import conversations
from agentdesk.chat.models import Conversation, Run, Step
from agentdesk.chat.showing import markers, sources
from agentdesk.chat.showing.background import background_of
from agentdesk.core.models import User
from agentdesk.planning.tables import described
from agentdesk.runs.run_state import RunState
from agentdesk.runs.turns import unmarked
from approvals.display.presentation import doubts_about
from approvals.display.requester import NOT_DONE
from approvals.models import Action, Comment
from approvals.text.wording import label
from retrieval.search import spelling

register = template.Library()

register.filter(unmarked)
register.simple_tag(background_of)
register.filter("with_markers", markers.linked)
register.filter("is_correction", spelling.is_note)
register.simple_tag(sources.sources_of)

_RECENT = 15
_STEP_WORDS = {"pending": "To do", **dict.fromkeys(["denied", "rejected", "stale", "expired", "cancelled"], NOT_DONE)}


@register.simple_tag
def recent_conversations(user: User) -> Iterable[Conversation]:
    return conversations.owned(user).only("title")[:_RECENT]


@register.simple_tag
def plan_around(action: Action) -> list[dict[str, Any]]:
    """For reviewers. A planner's titles may quote live state, so only a playbook's are shown."""
    run = Run.objects.select_related("conversation__owner").filter(pk=action.run_id).first() if action.run_id else None
    if run is None:
        return []
    state = RunState(run)
    steps = [step for step in state.descendants(None) if step.kind != "answer" and not step.is_playbook]
    lines = [
        {"step": step, "title": _plain_title(state, step), "is_this": step.action_id == action.pk} for step in steps
    ]
    return lines if len(lines) > 1 else []


@register.simple_tag
def comments_on(action: Action) -> list[Comment]:
    return list(action.comments.select_related("author")) if action.requirements or action.editor_id else []


@register.filter
def step_words(status: str) -> str:
    return _STEP_WORDS.get(status) or label(status)


@register.filter
def is_doubted(action: Action) -> bool:
    return bool(doubts_about(action))


@register.filter
def as_table(value: Any) -> str:
    return described(value)


def _plain_title(state: RunState, step: Step) -> str:
    return step.title if state.playbook_of(step) else label(step.written.get("tool") or step.kind)
