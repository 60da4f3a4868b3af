"""The currency of a form's amounts, where only the live records say what it is."""

from collections.abc import Mapping
from typing import Any

from agentdesk.core import money
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError
from approvals.contract import reading
from approvals.contract.facts import Facts
from approvals.contract.reading import Reader, Snapshot, Unreadable
from approvals.contract.spec import contract_of
from approvals.gate.proposals import Proposal
from approvals.policy import rights
from approvals.text import wording
from approvals.text.sentences import Denial
from connectors import amounts


def amount_names(parameters: Mapping[str, Any]) -> list[str]:
    schemas = {name: wording.field_schema(parameters, name) for name in parameters.get("properties", {})}
    return [name for name, schema in schemas.items() if money.unit_of(name, schema)]


def of_records(draft: Proposal) -> set[str] | None:
    """The currencies that its amounts could be in. None if it does not yet lead to its records. Raises Unreadable."""
    tool, contract, schema = draft.tool, contract_of(draft.tool), amounts.schema_of(draft.tool)
    if not amount_names(schema):
        return set()
    if not contract.state or amounts.is_settled(schema, draft.arguments):
        return amounts.currencies_of(schema, draft.arguments)
    if rights.missing_right(draft.requester, draft.agent, tool):
        return None
    base = draft.setting()
    reader, snapshot = Reader(draft.requester, base), Snapshot()
    try:
        facts = Facts(tool, contract, base, reading.bind(tool, base, draft.arguments))
        for name, read in contract.state.items():
            reader.read_state(facts, name, read, snapshot)
    except Unreadable:
        raise
    except (Denial, ExpressionError, InvalidInput):
        return amounts.currencies_of(schema, draft.arguments, snapshot.state) or None  # The preview says what is wrong.
    return amounts.currencies_of(schema, draft.arguments, snapshot.state)
