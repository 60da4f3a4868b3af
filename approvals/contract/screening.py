"""What a person may see of a reply: checks over `result`, the row filter and the field mask."""

from typing import Any

from agentdesk.core.expressions import ExpressionError, as_text
from approvals.contract import paths
from approvals.contract.facts import Facts, uses_result
from approvals.contract.spec import Contract
from approvals.lines import Denial, Line
from connectors.arguments import secret_names


def screen(facts: Facts, body: Any) -> Any:
    contract = facts.contract
    for check in filter(uses_result, contract.requires):
        # The message is filled without `result`, so a refusal cannot quote the record that it refuses.
        if not facts.over(check.that).plus(result=body).holds(check.that):
            raise Denial(facts.complaint(check))
    if contract.filter:
        rows = paths.follow(body, contract.rows)
        if not isinstance(rows, list):
            raise ExpressionError(f"`filter` needs a list, and the reply of {facts.tool.name} has none there.")
        scope = facts.over(contract.filter)
        body = paths.put(body, contract.rows, [row for row in rows if scope.plus(row=row).holds(contract.filter)])
    return hide(contract, body)


def hide(contract: Contract, body: Any) -> Any:
    for path in contract.hide:
        body = paths.without(body, path)
    return body


def guards_existence(facts: Facts) -> bool:
    """Whether a missing record must look like a forbidden one, so that nobody can probe for other people's."""
    return any(map(uses_result, facts.contract.requires))


def not_found(facts: Facts) -> Line:
    if facts.contract.not_found:
        return facts.say(facts.contract.not_found)
    if guards_existence(facts):
        return facts.complaint(next(filter(uses_result, facts.contract.requires)))
    arguments = facts.over().variables["args"]
    shown = as_text([value for name, value in arguments.items() if name not in secret_names(facts.tool)])
    plain = f"The record was not found by {facts.tool.name}."
    return Line(f"{shown} was not found by {facts.tool.name}.", plain) if shown else Line(plain)
