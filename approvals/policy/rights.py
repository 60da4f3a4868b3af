"""Who may use which agent and tool."""

from django.db.models import Exists, QuerySet

from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.core.prepared import prepared
from approvals.models import Agent
from connectors.models import Tool


def usable_agents(user: User) -> QuerySet[Agent]:
    return access.permitted(user, "use_agent", Agent.objects.filter(enabled=True))


def usable_tools(user: User, agent: Agent) -> QuerySet[Tool]:
    """The tools to offer. The gate decides again on every call."""
    tools = Tool.objects.filter(enabled=True, agents__in=usable_agents(user).filter(pk=agent.pk))
    return access.permitted(user, "use_tool", tools).select_related("connector").order_by("name")


def may_use_agent(user: User, agent_id: int | None) -> bool:
    return agent_id is not None and _usable_agent(user, agent_id).exists()


def offered_tools(user: User, agent: Agent) -> list[Tool]:
    """`usable_tools`, as a list."""
    return _usable_tools(user, agent).all()


def missing_right(user: User, agent: Agent | None, tool: Tool | None) -> str:
    """Why this user may not call this tool through this agent, or "" when they may."""
    if agent is None or tool is None:
        return f"The {'agent' if agent is None else 'tool'} no longer exists."
    if not user.is_active:
        return f"{user.username} has been deactivated."
    if not agent.enabled:
        return f"The agent {agent.name} is turned off."
    has_agent, agent_has_tool, has_tool = _grants(user, agent, tool).first() or (False, False, False)
    if not has_agent:
        return f"{user.username} may not use the agent {agent.name}. An admin can grant it."
    if not agent_has_tool:
        return f"The agent {agent.name} does not have the tool {tool.name}."
    if not tool.enabled:
        return f"The tool {tool.name} is turned off."
    if not has_tool:
        return f"{user.username} may not use the tool {tool.name}. An admin can grant it."
    return ""


_usable_tools = prepared(usable_tools)


@prepared
def _usable_agent(user: User, agent_id: int) -> QuerySet[Agent]:
    return usable_agents(user).filter(pk=agent_id)


@prepared
def _grants(user: User, agent: Agent, tool: Tool) -> QuerySet[User, tuple[bool, bool, bool]]:
    return User.objects.filter(pk=user.pk).values_list(
        Exists(access.permitted(user, "use_agent", Agent.objects.filter(pk=agent.pk))),
        Exists(Agent.tools.through.objects.filter(agent=agent.pk, tool=tool.pk)),
        Exists(access.permitted(user, "use_tool", Tool.objects.filter(pk=tool.pk))),
    )
