"""What a tool needs before it may act alone."""

from approvals.contract.spec import contract_of
from connectors.models import Risk, Tool
from retrieval.audit.running import passes
from retrieval.models import Collection


def unfit_by_design(tool: Tool) -> str:
    """Why the tool can never be autonomous as it is defined, or ""."""
    contract = contract_of(tool)
    if tool.risk == Risk.HIGH_STAKES:
        return "A high-stakes tool always needs a person."
    if tool.writes and not (contract.state and contract.undo):
        return "Only a tool with `state` and an `undo` can be autonomous."
    return ""


def unfit(tool: Tool) -> str:
    """Why the tool may not be autonomous at this moment, or ""."""
    evidence = contract_of(tool).evidence
    if (why := unfit_by_design(tool)) or evidence is None:
        return why
    collection = Collection.objects.filter(name=evidence.collection).first()
    if collection is None or not passes(collection):
        return f"The collection {evidence.collection} does not pass its retrieval audit."
    return ""
