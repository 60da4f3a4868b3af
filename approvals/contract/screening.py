"""What a person may see of a reply: checks over `result`, the row filter and the field mask."""

from typing import Any

from agentdesk.core.expressions import ExpressionError, as_text, variables
from approvals.contract import paths
from approvals.contract.facts import Facts, Unmet, expand, uses_result
from approvals.contract.spec import Check, Contract, contract_of
from approvals.text.sentences import Kind, Sentence
from connectors.arguments import secret_names
from connectors.finding import tools_named
from connectors.models import Tool


def screen(facts: Facts, body: Any) -> Any:
    contract = facts.contract
    ownership = ownership_check(contract)
    for check in sorted(filter(uses_result, contract.requires), key=lambda each: each is not ownership):
        # The message is filled without `result`, so a refusal cannot quote the record that it refuses.
        if not facts.over(check.that).plus(result=body).holds(check.that):
            raise Unmet(facts, [check])
    if contract.filter:
        rows = paths.follow(body, contract.rows)
        if not isinstance(rows, list):
            raise ExpressionError(f"`filter` needs a list, and the reply of {facts.tool.name} has none there.")
        scope = facts.over(contract.filter)
        body = paths.put(body, contract.rows, [row for row in rows if scope.plus(row=row).holds(contract.filter)])
    return hide(contract.hide, body)


def hidden_in_reply(tool: Tool) -> list[str]:
    """A write often echoes the record, so what its state reads hide is hidden in its reply too."""
    contract = contract_of(tool)
    reads = tools_named({read.tool for read in contract.state.values()})
    return [*contract.hide, *(path for read in reads for path in contract_of(read).hide)]


def hide(hidden: list[str], body: Any) -> Any:
    for path in hidden:
        body = paths.without(body, path)
    return body


def ownership_check(contract: Contract) -> Check | None:
    """The check that a missing record must seem to fail, so that nobody can probe for other people's."""
    for check in filter(uses_result, contract.requires):
        if any({"user", "subject"} & variables(source) for source in expand(contract, [check.that])):
            return check
    return None


def not_found(facts: Facts) -> Sentence:
    if check := ownership_check(facts.contract):
        return facts.complaint(check)
    if facts.contract.not_found:
        return facts.say(facts.contract.not_found).as_tools_own()
    arguments = facts.over().variables["args"]
    shown = as_text([value for name, value in arguments.items() if name not in secret_names(facts.tool)])
    kind = Kind.NOT_FOUND.value
    unnamed = Sentence(f"The record was not found by {facts.tool.name}.", plain="The record was not found.", kind=kind)
    if not shown:
        return unnamed
    told = f"{shown} was not found. Check it, and try again."
    return Sentence(f"{shown} was not found by {facts.tool.name}.", unnamed.text, told, unnamed.plain, kind)
