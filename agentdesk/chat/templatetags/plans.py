"""What the templates of plans, action cards and playbooks look up for themselves."""

from dataclasses import dataclass

from django import template

from agentdesk.chat.models import Conversation, Run
from agentdesk.chat.showing import marks
from agentdesk.core.models import User
from agentdesk.runs import progress
from agentdesk.runs.playbooks import naming
from agentdesk.runs.run_state import RunState
from approvals.display.presentation import ActionView, Viewer
from approvals.models import Action

register = template.Library()

register.filter("mark", marks.of_action)
register.filter(marks.stages)


@dataclass(frozen=True)
class PlannedStep:
    title: str
    mark: marks.Mark
    is_this: bool


@register.simple_tag
def plan_around(action: Action) -> list[PlannedStep]:
    """For reviewers. A planner's titles may quote live state, so only a playbook's are shown."""
    run = Run.objects.select_related("conversation__owner").filter(pk=action.run_id).first() if action.run_id else None
    if run is None:
        return []
    state = RunState(run)
    lines = [
        PlannedStep(
            step.title if state.playbook_of(step) else progress.plain_title(step).replace("Ask you", "Ask a question"),
            marks.of_step(step),
            step.action_id is not None and step.action_id in (action.pk, action.undoes_id),
        )
        for step in state.descendants(None)
        if step.kind != "answer" and not step.is_playbook and not state.children(step)
    ]
    return lines if len(lines) > 1 else []


@register.filter
def named_for(conversation: Conversation, user: User) -> str:
    return naming.of_conversation(Viewer(user), conversation)


@register.filter
def amount(view: ActionView) -> str:
    is_shown = not view.action.amount_is_restricted or (view.sees_state and not view.withheld)
    return view.action.amount if is_shown else ""
