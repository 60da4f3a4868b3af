from collections.abc import Iterator

from agentdesk.core import expressions
from agentdesk.core.specs import Name, Names, Spec, Title
from agentdesk.planning.specs import AgentOptions
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.consistency import unknown
from agentdesk.workspace.problems import Problem
from agentdesk.workspace.section import Author, Section, without_defaults
from agentdesk.workspace.sections.tools import StageName
from approvals.contract.checks import unknown_names
from approvals.contract.facts import VARIABLES
from approvals.models import Agent
from connectors.models import Tool
from retrieval.models import Collection


class AgentBasics(Spec):
    name: Name
    title: Title = ""
    description: str = ""
    """What people read when they choose an agent."""
    instructions: str = ""
    """What its model is told."""
    model: Name | None = None
    """Without one, the guided planner runs it."""
    tools: Names = []
    """A call needs both the agent and the person to have the tool."""
    collections: Names = []
    """Where it searches, as far as the person may read."""
    used_by: Names = []
    """The groups that may use it, and people as `user:NAME`."""
    enabled: bool = True
    stage: StageName | None = None
    """The most that rules may let it do."""


class AgentSpec(AgentOptions, AgentBasics):
    pass


class Agents(Section[Agent, AgentSpec]):
    key = "agents"
    noun = "agent"
    order = 70
    model = Agent
    spec = AgentSpec
    references = {"model": "models", "tools": "tools", "collections": "collections", "hand_over_to": "groups"}
    grants = {"used_by": "use_agent"}

    def describe(self, row: Agent) -> Entry:
        basics = {
            **{key: getattr(row, key) for key in ("name", "title", "description", "instructions")},
            "model": row.model_name or None,
            "tools": list(row.tools.values_list("name", flat=True)),
            "collections": list(row.collections.values_list("name", flat=True)),
            "enabled": row.enabled,
            "stage": row.stage or None,
        }
        return {**without_defaults(AgentSpec, basics), **row.options}

    def save(self, spec: AgentSpec, author: Author) -> Agent:
        columns = {
            **{key: getattr(spec, key) for key in ("title", "description", "instructions", "enabled")},
            "model_name": spec.model or "",
            "stage": spec.stage or "",
            "options": spec.model_dump(mode="json", exclude_defaults=True, include=set(AgentOptions.model_fields)),
        }
        agent, _ = Agent.objects.update_or_create(name=spec.name, defaults=columns)
        agent.tools.set(Tool.objects.filter(name__in=spec.tools))
        agent.collections.set(Collection.objects.filter(name__in=spec.collections))
        return agent

    def check(self, row: Agent) -> Iterator[Problem]:
        if (subject := AgentOptions.model_validate(row.options).subject) is None:
            return
        tool = row.tools.filter(name=subject.tool).first()
        if tool is None or tool.writes:
            message = unknown("tools", subject.tool) or f"`{subject.tool}` must be a read among the agent's `tools`."
            yield Problem(("subject", "tool"), message)
        for key, sources, known in (
            ("arguments", expressions.sources(subject.arguments), {"user": VARIABLES["user"]}),
            ("label", expressions.placeholders(subject.label), {"subject": None}),
        ):
            yield from (Problem(each.path, each.message) for each in unknown_names(("subject", key), sources, known))


section = Agents()
