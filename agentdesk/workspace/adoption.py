"""An admin's decisions about imported tools. They pass the same checks as a workspace file."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction

from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.changes import Report
from approvals.models import Agent
from connectors import upstream
from connectors.importing.catalogue import imported_tools
from connectors.models import Risk, Tool


def grant_entry(risk: str, used_by: Sequence[str], reviewed_by: Sequence[str]) -> dict[str, Any]:
    """A list that is left empty changes no grant."""
    grants = {"used_by": list(used_by), "reviewed_by": [] if risk == Risk.READ else list(reviewed_by)}
    return {key: groups for key, groups in grants.items() if groups}


def agent_entries(agents: Sequence[str], tools: Sequence[str]) -> list[dict[str, Any]]:
    """Each agent keeps its tools, and gains these."""
    known = {agent.name: agent for agent in Agent.objects.filter(name__in=agents)}
    if unknown := [name for name in agents if name not in known]:
        raise InvalidInput(f"There is no agent called {unknown[0]}.")
    return [
        {"name": name, "tools": sorted({*agent.tools.values_list("name", flat=True), *tools})}
        for name, agent in known.items()
    ]


def state_read_of(tool: Tool, imported: Mapping[str, Tool]) -> Tool | None:
    return imported.get(tool.suggested_contract.get("read", ""))


@transaction.atomic
def enable_tools(
    *,
    risks: Mapping[Tool, str],
    with_suggestion: Sequence[Tool],
    used_by: Sequence[str],
    reviewed_by: Sequence[str],
    agents: Sequence[str],
    actor: User,
) -> Report:
    if not risks:
        raise InvalidInput("Choose a risk class for at least one tool.")
    imported = imported_tools(next(iter(risks)).connector)
    entries = []
    for tool, risk in risks.items():
        entry = {"name": tool.name, "risk": risk, "enabled": True, **grant_entry(risk, used_by, reviewed_by)}
        if tool in with_suggestion and risk != Risk.READ:
            entry |= _suggested(tool, state_read_of(tool, imported), risks)
            Tool.objects.filter(pk=tool.pk).update(suggested_contract={})
        entries.append(entry)
    workspace = {"tools": entries, "agents": agent_entries(agents, [tool.name for tool in risks])}
    return apply_data(workspace, actor=actor, from_web=True)


def _suggested(tool: Tool, read: Tool | None, risks: Mapping[Tool, str]) -> dict[str, Any]:
    suggestion = tool.suggested_contract
    call = {**tool.call, **suggestion.get("call", {})}
    if read is None:
        return {"call": {key: value for key, value in call.items() if key != "if_match"}}
    if risks.get(read, read.risk if read.enabled else "") != Risk.READ:
        raise InvalidInput(f"The contract of {tool.name} reads its state with {read.name}. Enable that as a read too.")
    name, lookup = suggestion["state"], {"tool": read.name, "arguments": suggestion["arguments"]}
    contract: dict[str, Any] = {"state": {name: lookup}}
    contract |= for_a_delete(name, lookup) if suggestion.get("deletes") else {}
    if taken := [key for key in contract if key in tool.contract]:
        raise InvalidInput(f"{tool.name} already has its own `{taken[0]}`. Untick its suggested contract.")
    return {"call": call, **contract}


def for_a_delete(name: str, lookup: Mapping[str, Any]) -> dict[str, Any]:
    """The contract of a write whose read-back is meant to find nothing."""
    exists = {"that": f"state.{name} != null", "message": f"There is no such {name.replace('_', ' ')}."}
    return {"state": {name: {**lookup, "optional": True}}, "requires": [exists], "verify": f"after.{name} == null"}


@transaction.atomic
def accept_change(*, tool_id: int, seen: str, actor: User) -> None:
    """`seen` is the digest of the definition that the admin was shown."""
    tool = upstream.lock_held(tool_id, seen)
    apply_data({"tools": [{"name": tool.name, **upstream.fields_after(tool)}]}, actor=actor, from_web=True)
    upstream.mark_accepted(tool=tool, actor=actor)
