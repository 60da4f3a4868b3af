"""Whether one person may propose an undo, why not, and who may."""

from typing import TYPE_CHECKING

from agentdesk.core import access, snapshot
from agentdesk.core.models import User
from approvals.policy import reviewers, rights
from connectors.finding import tool_named

if TYPE_CHECKING:
    from approvals.display.presentation import ActionView


@snapshot.pinned()
def refusal(view: "ActionView") -> str:
    """Why its viewer may not propose the undo that is declared, in a reviewer's words. "" if they may."""
    user, agent = view.viewer.user, rights.agent_by_id(view.action.agent_id)
    tool = tool_named(view.declared_undo.tool) if view.declared_undo else None
    if tool is None or agent is None or tool.name not in rights.tool_names_of(agent.pk):
        return "The agent does not have the tool that undoes it."
    if not (tool.enabled and agent.enabled):
        return f"The {'agent' if tool.enabled else 'tool that undoes it'} is turned off."
    if not rights.may_use_agent(user, agent.pk):
        return "An undo is a new request of your own, and you may not use the agent that it must go through."
    if rights.missing_right(user, agent, tool):
        why = "An undo is a new request of your own, and you may not use the tool that it needs."
        return f"{why} Reviewing does not give that right." if view.viewer.standing.oversees(view.action) else why
    return "" if view.sees_undo_arguments else "An undo is built from this action's record, which you may not read."


@snapshot.pinned()
def who_may(view: "ActionView") -> list[User]:
    """Every member of staff who may propose it, with the requester first."""
    action, viewer_of = view.action, type(view.viewer)
    viewers = [viewer_of(user) for user in map(access.person, reviewers.watcher_ids(action)) if user]
    people = [viewer.user for viewer in viewers if viewer.sees(action) and not refusal(viewer.view(action))]
    people = [user for user in people if not user.is_customer]
    return sorted(people, key=lambda user: (user.pk != action.requester_id, user.display_name))
