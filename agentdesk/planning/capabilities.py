"""What a planner may choose from: the tools and playbooks that this user may use through this agent.

They are worked out once for each generation of the workspace, and people with the same tools share one Catalogue.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.functional import cached_property

from agentdesk.core import snapshot
from agentdesk.core.models import User
from agentdesk.core.values import digest
from agentdesk.planning.filling.fields import Field, fields_of
from agentdesk.planning.plans import Situation
from agentdesk.planning.words import spaced, stems, words
from approvals.contract.spec import open_parameters
from approvals.models import Agent
from approvals.policy import rights
from approvals.text import wording
from connectors.models import Tool
from connectors.schemas import plain


@dataclass(frozen=True, kw_only=True, eq=False)
class Capability:
    name: str
    title: str = ""
    description: str = ""
    examples: tuple[str, ...] = ()
    parameters: Mapping[str, Any]
    writes: bool = True
    tool: Tool | None = None
    """None for a playbook."""
    pickers: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For each argument that has `options`, the tool and the argument that declare them."""

    @cached_property
    def label(self) -> str:
        return self.title or wording.label(self.name.replace("-", "_"))

    @cached_property
    def properties(self) -> dict[str, Mapping[str, Any]]:
        listed = self.parameters.get("properties", {})
        return {name: plain(schema, self.parameters) for name, schema in listed.items()}

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return fields_of(json.dumps(self.parameters))

    @cached_property
    def topic(self) -> set[str]:
        return stems(spaced(self.name))

    @cached_property
    def vocabulary(self) -> set[str]:
        return self.topic | stems(
            " ".join([self.title, self.description, *self.examples, *map(spaced, self.properties)])
        )

    @cached_property
    def verbs(self) -> set[str]:
        """The first words of its name, its description and its examples."""
        firsts = (word for phrase in (self.description, *self.examples) for word in words(phrase)[:1])
        return {*spaced(self.name).split()[:1], *firsts}

    def ids_in(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that say which record is meant."""
        names = {each.name for each in self.fields if each.required and each.identifies and not each.many}
        return {name: value for name, value in arguments.items() if name in names}

    def missing(self, arguments: Mapping[str, Any]) -> list[str]:
        properties = self.properties
        required = self.parameters.get("required", [])
        return [name for name in required if name not in arguments and "default" not in properties.get(name, {})]


class Catalogue:
    """It never changes and is compared by identity, so what is worked out from one can be cached under it."""

    def __init__(self, capabilities: Iterable[Capability]) -> None:
        self.all = tuple(capabilities)

    @cached_property
    def verbs(self) -> frozenset[str]:
        """Those of its writes."""
        return frozenset(verb for each in self.all if each.writes for verb in each.verbs)

    @cached_property
    def digest(self) -> str:
        """The same in every process, as long as nothing is added or taken away."""
        return digest([[each.name, each.tool is None] for each in self.all])[:16]


def catalogues(situation: Situation) -> tuple[Catalogue, Catalogue]:
    """What the user may use, and the same followed by the agent's other tools, which only ever explain a refusal."""
    return _of_user(situation.user, situation.agent, json.dumps([vars(each) for each in situation.playbooks]))


def of_agent(agent: Agent, playbooks: Iterable[Mapping[str, Any]]) -> Catalogue:
    """All that anyone could be offered."""
    return _of_holders(agent.pk, frozenset(), json.dumps(list(playbooks)))[1]


@snapshot.kept
def _of_user(user: User, agent: Agent, playbooks: str) -> tuple[Catalogue, Catalogue]:
    return _of_holders(agent.pk, frozenset(tool.pk for tool in rights.offered_tools(user, agent)), playbooks)


@snapshot.kept
def _of_holders(agent_id: int, tool_ids: frozenset[int], playbooks: str) -> tuple[Catalogue, Catalogue]:
    tools = _of_agent(agent_id)
    held = [capability for pk, capability in tools.items() if pk in tool_ids] + [
        Capability(
            name=each["name"],
            title=each["title"],
            description=each["description"],
            examples=tuple(each["examples"]),
            parameters=each["inputs"],
            pickers={name: (tool, argument) for name, (tool, argument) in each["pickers"].items()},
        )
        for each in json.loads(playbooks)
    ]
    own, names = Catalogue(held), {each.name for each in held}
    withheld = [each for each in tools.values() if each.name not in names]
    return own, Catalogue(held + withheld) if withheld else own


@snapshot.kept
def _of_agent(agent_id: int) -> dict[int, Capability]:
    return {tool.pk: _of_tool(tool) for tool in rights.tools_of(agent_id).values() if tool.enabled}


def _of_tool(tool: Tool) -> Capability:
    return Capability(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        examples=tuple(tool.examples),
        parameters=open_parameters(tool),
        writes=tool.writes,
        tool=tool,
        pickers={name: (tool.name, name) for name in tool.contract.get("options", {})},
    )
