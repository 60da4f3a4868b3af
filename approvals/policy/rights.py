"""Who may use which agent and tool."""

from collections.abc import Mapping

from django.db.models import QuerySet

from agentdesk.core import access, snapshot
from agentdesk.core.models import User
from agentdesk.core.plain import NO_ACCESS, Explained
from approvals.models import Action, Agent
from connectors.finding import shared_tools, tool_by_id, tool_named
from connectors.models import Tool


def usable_agents(user: User) -> QuerySet[Agent]:
    return access.permitted(user, "use_agent", Agent.objects.filter(enabled=True))


@snapshot.kept
def agent_by_id(agent_id: int | None) -> Agent | None:
    return Agent.objects.filter(pk=agent_id).first() if agent_id else None


@snapshot.kept
def tools_of(agent_id: int) -> Mapping[str, Tool]:
    """By name, and in that order. Some may be turned off."""
    return {tool.name: tool for tool in shared_tools(agents=agent_id)}


@snapshot.kept
def tool_names_of(agent_id: int) -> frozenset[str]:
    return frozenset(Tool.objects.filter(agents=agent_id).values_list("name", flat=True))


@snapshot.kept
def collection_ids_of(agent_id: int) -> frozenset[int]:
    return frozenset(Agent.collections.through.objects.filter(agent=agent_id).values_list("collection", flat=True))


@snapshot.pinned()
def may_use_agent(user: User, agent_id: int | None) -> bool:
    agent = agent_by_id(agent_id) if agent_id in access.held_ids(user.pk, "use_agent", Agent) else None
    return agent is not None and agent.enabled


@snapshot.pinned()
def offered_tools(user: User, agent: Agent) -> tuple[Tool, ...]:
    """The gate decides again on every call. People with the same grants get the very same tuple."""
    return _granted(agent.pk, access.held_ids(user.pk, "use_tool", Tool)) if may_use_agent(user, agent.pk) else ()


@snapshot.kept
def _granted(agent_id: int, tool_ids: frozenset[int]) -> tuple[Tool, ...]:
    return tuple(tool for tool in tools_of(agent_id).values() if tool.enabled and tool.pk in tool_ids)


@snapshot.kept
def usable_tool(user_id: int, name: str) -> Tool | None:
    """The tool, if any agent offers it to this user."""
    tool, agents = tool_named(name), map(agent_by_id, access.held_ids(user_id, "use_agent", Agent))
    if tool is None or not tool.enabled or tool.pk not in access.held_ids(user_id, "use_tool", Tool):
        return None
    return tool if any(agent and agent.enabled and name in tool_names_of(agent.pk) for agent in agents) else None


@snapshot.pinned()
def with_parties(action: Action) -> Action:
    """Give it its requester, agent and tool as they are now."""
    requester = access.person(action.requester_id)
    assert requester is not None
    action.requester, action.agent = requester, agent_by_id(action.agent_id)
    action.tool = tool_by_id(action.tool_id) if action.tool_id else None
    return action


@snapshot.pinned()
def missing_right(user: User, agent: Agent | None, tool: Tool | None) -> str:
    """Why this user may not call this tool through this agent, or "" when they may."""
    cause = _missing_right(user, agent, tool)
    return cause and Explained(cause, NO_ACCESS)


def _missing_right(user: User, agent: Agent | None, tool: Tool | None) -> str:
    if agent is None or tool is None:
        return f"The {'agent' if agent is None else 'tool'} no longer exists."
    if not user.is_active:
        return f"{user.username} has been deactivated."
    if not agent.enabled:
        return f"The agent {agent.name} is turned off."
    if agent.pk not in access.held_ids(user.pk, "use_agent", Agent):
        return f"{user.username} may not use the agent {agent.name}. An admin can grant it."
    if tool.name not in tool_names_of(agent.pk):
        return f"The agent {agent.name} does not have the tool {tool.name}."
    if not tool.enabled:
        return f"The tool {tool.name} is turned off."
    if tool.pk not in access.held_ids(user.pk, "use_tool", Tool):
        return f"{user.username} may not use the tool {tool.name}. An admin can grant it."
    return ""


@snapshot.pinned()
def names_another(action: Action) -> bool:
    """Whether its agent or its tool was renamed while it was on its way, so that the rules would miss it."""
    agent, tool = agent_by_id(action.agent_id), tool_by_id(action.tool_id) if action.tool_id else None
    return bool((agent and agent.name != action.agent_name) or (tool and tool.name != action.tool_name))
