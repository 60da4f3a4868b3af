"""What people outside the company get through an embed."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from agentdesk.admin.access import lines
from agentdesk.admin.access.abilities import Right
from agentdesk.admin.access.holdings import Holdings
from agentdesk.chat.models import Embed
from agentdesk.core import expressions
from agentdesk.core.models import Audience
from approvals.contract.facts import expand
from approvals.contract.spec import Contract, contract_of
from approvals.models import Agent
from connectors.finding import tool_named
from connectors.models import Tool
from retrieval.models import Collection

_RECORDS = {"result", "row", "state", "args"}
_SENT = ("query", "headers", "body", "arguments", "values")


@dataclass(frozen=True)
class Exposure:
    audience: Audience
    can_chat: bool
    collections: list[Collection]
    tools: list[tuple[Tool, bool]]
    """Each with whether anything ties it to the person who asks. Those that are not tied come first."""


def exposures(embed: Embed) -> list[Exposure]:
    holdings, found = Holdings(pk=None), []
    for audience in (embed.customers, embed.visitors):
        held = [line.ability for line in lines.of_person(holdings.people[-audience.pk], holdings.abilities) if line.can]
        things = dict.fromkeys(each.thing for each in held)
        tools = [(tool, is_tied(tool, embed.agent)) for tool in things if isinstance(tool, Tool)]
        collections = [each for each in things if isinstance(each, Collection)]
        can_chat = any(each.right == Right.CHAT for each in held)
        found.append(Exposure(audience, can_chat, collections, sorted(tools, key=lambda each: each[1])))
    return found


def is_tied(tool: Tool, agent: Agent, passed: Set[str] = frozenset()) -> bool:
    """Whether it sends who is asking, or checks a record against them, itself or in a read that it cannot do without.

    It reads the expressions and does not judge them, so a yes is no proof that the check is the right one.
    """
    contract = contract_of(tool)
    sent = expressions.sources([contract.bind, *(tool.call.get(key) for key in _SENT)])
    checks = [*(check.that for check in contract.requires), *filter(None, [contract.filter])]
    of_records = [check for check in checks if _RECORDS & _variables(expand(contract, [check]))]
    if _names_the_person(contract, [*sent, *of_records], agent):
        return True
    reads = (tool_named(read.tool) for read in contract.state.values() if not read.optional and read.tool not in passed)
    return any(is_tied(read, agent, {*passed, tool.name}) for read in reads if read)


def _names_the_person(contract: Contract, sources: Iterable[str], agent: Agent) -> bool:
    """Their groups do not count, since all customers have the same."""
    sources = expand(contract, sources)
    if "subject" in _variables(sources):
        sources += expressions.sources(agent.options.get("subject", {}).get("arguments"))
    return any(
        "user" in expressions.variables(each) and expressions.fields(each, "user") != {"groups"} for each in sources
    )


def _variables(sources: Iterable[str]) -> set[str]:
    return {name for source in sources for name in expressions.variables(source)}
