"""What a planner may choose from: the tools and playbooks that this user may use through this agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.functional import cached_property

from agentdesk.planning.plans import Situation
from approvals.contract.spec import open_parameters
from approvals.policy import rights
from approvals.text import wording
from connectors.models import Tool
from connectors.schemas import plain


@dataclass(frozen=True, kw_only=True, eq=False)
class Capability:
    name: str
    description: str = ""
    examples: tuple[str, ...] = ()
    parameters: Mapping[str, Any]
    writes: bool = True
    tool: Tool | None = None
    """None for a playbook."""

    @property
    def label(self) -> str:
        return wording.label(self.name.replace("-", "_"))

    @cached_property
    def properties(self) -> dict[str, Mapping[str, Any]]:
        listed = self.parameters.get("properties", {})
        return {name: plain(schema, self.parameters) for name, schema in listed.items()}

    def missing(self, arguments: Mapping[str, Any]) -> list[str]:
        properties = self.properties
        required = self.parameters.get("required", [])
        return [name for name in required if name not in arguments and "default" not in properties.get(name, {})]


def capabilities(situation: Situation) -> list[Capability]:
    tools = [_of_tool(tool) for tool in rights.offered_tools(situation.user, situation.agent)]
    return tools + [
        Capability(name=each.name, description=each.description, examples=tuple(each.examples), parameters=each.inputs)
        for each in situation.playbooks
    ]


def withheld(situation: Situation, available: Sequence[Capability]) -> list[Capability]:
    """The agent's tools that this user may not use. They are never offered, only named as the cause of a refusal."""
    tools = situation.agent.tools.filter(enabled=True).exclude(name__in=[each.name for each in available])
    return [_of_tool(tool) for tool in tools.select_related("connector").order_by("name")]


def _of_tool(tool: Tool) -> Capability:
    return Capability(
        name=tool.name,
        description=tool.description,
        examples=tuple(tool.examples),
        parameters=open_parameters(tool),
        writes=tool.writes,
        tool=tool,
    )
