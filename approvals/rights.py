"""Who may use which agent and tool."""

from django.db.models import QuerySet

from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.core.sql import rows_of
from approvals.models import Agent
from connectors.models import Tool


def usable_agents(user: User) -> QuerySet[Agent]:
    return access.permitted(user, "use_agent", Agent.objects.filter(enabled=True))


def usable_tools(user: User, agent: Agent) -> QuerySet[Tool]:
    """The tools to offer. The gate decides again on every call."""
    tools = Tool.objects.filter(enabled=True, agents__in=usable_agents(user).filter(pk=agent.pk))
    return access.permitted(user, "use_tool", tools).select_related("connector").order_by("name")


def missing_right(user: User, agent: Agent | None, tool: Tool | None) -> str:
    """Why this user may not call this tool through this agent, or "" when they may."""
    if agent is None or tool is None:
        return f"The {'agent' if agent is None else 'tool'} no longer exists."
    if not user.is_active:
        return f"{user.username} has been deactivated."
    if not agent.enabled:
        return f"The agent {agent.name} is turned off."
    if not access.may(user, "use_agent", agent):
        return f"{user.username} may not use the agent {agent.name}. An admin can grant it."
    if not rows_of("SELECT 1 FROM approvals_agent_tools WHERE agent_id = %s AND tool_id = %s", agent.pk, tool.pk):
        return f"The agent {agent.name} does not have the tool {tool.name}."
    if not tool.enabled:
        return f"The tool {tool.name} is turned off."
    if not access.may(user, "use_tool", tool):
        return f"{user.username} may not use the tool {tool.name}. An admin can grant it."
    return ""
