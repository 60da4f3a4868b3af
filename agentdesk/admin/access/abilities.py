"""Everything that can be done in the workspace, each with the grants that it takes and what bars it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Prefetch, TextChoices

from agentdesk.chat.models import Playbook
from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.core.templatetags.ui import label
from approvals.contract.spec import contract_of
from approvals.models import Agent, Stage
from approvals.policy import reviewers
from approvals.policy.rules import Requirement
from approvals.policy.specs import RuleSpec, Selector
from connectors.models import Risk, Tool
from retrieval.models import Collection
from retrieval.rights import READ_COLLECTION

Holder = str | int
"""A group's name, or a person's id."""
EVERYONE = ""


class Right(TextChoices):
    USE = "use"
    REVIEW = "review"
    ESCALATION = "escalation", "Review once escalated"
    AUDIT = "audit"
    READ = "read"
    START = "start"
    CHAT = "chat", "Chat with"
    ROLE = "role", "Act as"


class Role(NamedTuple):
    name: str
    shown_name: str
    column: str


_ROLES = (Role("admin", "Admin", "is_superuser"), Role("auditor", "Auditor", "is_auditor"))


class Clause(NamedTuple):
    """It holds for anyone who is one of the holders, or is in one."""

    words: str
    holders: frozenset[Holder]


@dataclass(frozen=True)
class Ability:
    """Two are equal if the same grants would give them."""

    right: Right
    thing: Tool | Collection | Playbook | Agent | Role = field(compare=False)
    agent: Agent | None = field(compare=False)
    needs: Sequence[Clause]
    """It takes all of these. The first is the grant on the thing itself."""
    bars: Sequence[Clause] = ()
    rules: Sequence[RuleSpec] = field(default=(), compare=False)
    """For a review: those that ask for it."""


def context_of(tool: Tool, agent_name: str, groups: Iterable[str]) -> dict[str, Any]:
    """As much of a call as rules are selected by."""
    about = {"name": tool.name, "risk": str(tool.risk), "record_type": tool.record_type}
    return {"tool": about, "agent": agent_name, "user": {"groups": list(groups)}}


def covers(spec: Selector, tool: Tool, agent: Agent | None = None, groups: Iterable[str] | None = None) -> bool:
    """Whether a rule or a limit applies, leaving its condition aside. What is not given may be anything."""
    agent_name = agent.name if agent else next(iter(spec.agent or ()), "")
    context = context_of(tool, agent_name, (spec.groups or ()) if groups is None else groups)
    return spec.applies(context) and not getattr(spec, "shadow", False)


def all_abilities(tools: Sequence[Tool], rules: Sequence[RuleSpec]) -> Iterator[Ability]:
    agents = Agent.objects.prefetch_related(Prefetch("tools", Tool.objects.only("name")), "collections")
    doors = {
        agent: Clause(f"the agent {agent.shown_name}", holders) for agent, holders in _granted("use_agent", agents)
    }
    offered = {agent: {tool.name for tool in agent.tools.all()} for agent in doors}
    users, reviewing, auditing = (dict(_granted(f"{verb}_tool", tools)) for verb in ("use", "review", "audit"))
    for tool in tools:
        own, covering = Clause("the tool", users[tool]), [rule for rule in rules if covers(rule, tool)]
        through = [agent for agent in doors if tool.name in offered[agent]]
        for agent in through:
            bars = [*_off(agent, tool), *_denials(tool, agent, covering)]
            yield Ability(Right.USE, tool, agent, [own, doors[agent]], bars)
        if not through:
            yield Ability(Right.USE, tool, None, [own], [_bar("No agent has this tool.")])
        yield from _reviews(tool, reviewing[tool], covering)
        yield Ability(Right.AUDIT, tool, None, [Clause("the audit grant", auditing[tool])])
    for collection, readers in _granted(READ_COLLECTION, Collection.objects.all()):
        own = Clause("the collection", readers)
        through = [agent for agent in doors if collection in agent.collections.all()]
        if collection.public:
            chatting = (doors[agent].holders for agent in through if agent.enabled)
            own = Clause("the public collection", readers.union(*chatting))
        yield Ability(Right.READ, collection, None, [own])
        for agent in through:
            yield Ability(Right.READ, collection, agent, [own, doors[agent]], _off(agent))
    named = {tool.name: tool for tool in tools}
    for playbook in Playbook.objects.select_related("agent"):
        agent, names = playbook.agent, dict.fromkeys(step["tool"] for step in playbook.steps if "tool" in step)
        called = [named[name] for name in names if name in named]
        needs = [doors[agent], *(Clause(f"the tool {tool.shown_name}", users[tool]) for tool in called)]
        lacks = [_bar("Its agent lacks one of its tools.")] if names.keys() - offered[agent] else []
        yield Ability(Right.START, playbook, agent, needs, [*_off(playbook, agent, *called), *lacks])
    for agent, door in doors.items():
        yield Ability(Right.CHAT, agent, None, [door], _off(agent))
    for role in _ROLES:
        people = User.objects.filter(**{role.column: True}).values_list("pk", flat=True)
        yield Ability(Right.ROLE, role, None, [Clause("the role", frozenset(people))])


def _granted(right: str, rows: Iterable[Any]) -> list[tuple[Any, frozenset[Holder]]]:
    rows = list(rows)
    grantees = access.grantees(right, type(rows[0])) if rows else {}
    return [(row, frozenset(grantees.get(row.pk, ()))) for row in rows]


def _bar(words: str, groups: Iterable[str] | None = None) -> Clause:
    return Clause(words, frozenset(groups or [EVERYONE]))


def _off(*rows: Agent | Tool | Playbook) -> list[Clause]:
    return [_bar(f"The {row._meta.model_name} {row.shown_name} is turned off.") for row in rows if not row.enabled]


def _denials(tool: Tool, agent: Agent, rules: Iterable[RuleSpec]) -> Iterator[Clause]:
    """What denies every call, whatever it asks for."""
    for row in (agent, tool):
        if row.stage == Stage.OFF or (row.stage == Stage.READ_ONLY and tool.writes):
            yield _bar(f"The {row._meta.model_name} {row.shown_name} is at the stage “{label(row.stage)}”.")
    for rule in rules:
        if rule.effect == "deny" and rule.when is None and covers(rule, tool, agent):
            yield _bar(f"The rule “{rule.name}” denies every call.", rule.groups)


def _reviews(tool: Tool, granted: frozenset[Holder], rules: Sequence[RuleSpec]) -> Iterator[Ability]:
    asking = {rule.name: rule for rule in rules if rule.effect == "review"}
    wanted = [Requirement(rule.name, rule.quorum, rule.reviewed_by, rule.escalate_to) for rule in asking.values()]
    always = [rule for rule in rules if not (rule.when or rule.agent or rule.groups)]
    names_the_tool = tool.risk != Risk.HIGH_STAKES or any(rule.tool for rule in always)
    if not (names_the_tool and any(rule.effect == "review" for rule in always)):
        wanted.append(Requirement())  # The default for high stakes, and what a floor or a limit asks for.
    fields = reviewers.fields_for(wanted, contract_of(tool), escalated=True)
    bars = [] if fields["needs_tool_reviewer"] else [_bar("Rules send every review of it to other groups.")]
    theirs = [rule for rule in asking.values() if not rule.reviewed_by]
    yield Ability(Right.REVIEW, tool, None, [Clause("the review grant", granted)], bars, theirs)
    for rule in asking.values():
        for right, groups in ((Right.REVIEW, rule.reviewed_by), (Right.ESCALATION, rule.escalate_to)):
            if groups:
                named = Clause(f"a vote under the rule “{rule.name}”", frozenset(groups))
                yield Ability(right, tool, None, [named], rules=[rule])
    if (groups := contract_of(tool).escalate_to) and not all(each.escalate_to for each in wanted):
        yield Ability(Right.ESCALATION, tool, None, [Clause("a vote on the tool’s escalations", frozenset(groups))])
