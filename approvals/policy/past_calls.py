"""What an earlier call's expressions saw, and which records it was about, worked out from what was stored."""

from collections.abc import Mapping
from typing import Any

from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError, Scope
from approvals.contract import reading, records
from approvals.contract.facts import Facts
from approvals.contract.records import Records
from approvals.contract.spec import contract_of
from approvals.models import Action
from approvals.policy.rules import restored
from approvals.text.sentences import Denial
from connectors import arguments as tool_arguments
from connectors.models import Tool


def facts_in(context: Mapping[str, Any], tool: Tool) -> Facts:
    """From a pass's context. Each `let` is worked out again, since it may be newer than the call."""
    contract = contract_of(tool)
    base = Scope(
        {name: value for name, value in restored(context, [])[0].variables.items() if name not in contract.let}
    )
    return Facts(tool, contract, base, context["args"]).learn(context.get("state", {}))


def records_of(action: Action, context: Mapping[str, Any] | None, tools: Mapping[str, Tool]) -> Records | None:
    """None if its content was erased, or no longer fits its tools."""
    if context is None:
        return None
    try:
        facts = facts_in(context, tools[action.tool_name])
        base = restored(context, [])[0]
        found = {}
        for lookup in action.lookups:
            tool, state = tools[lookup["tool"]], action.state[lookup["name"]]
            given = [tool_arguments.validate(tool, reading.bind(tool, base, each)) for each in lookup["calls"]]
            found[lookup["name"]] = [
                records.of_read(Facts(tool, contract_of(tool), base, arguments), body)
                for arguments, body in zip(given, state if lookup["many"] else [state], strict=True)
            ]
        return records.of_call(facts, found)
    except (KeyError, Denial, ExpressionError, InvalidInput):
        return None
