"""A call whose state could not be read until its requester let its text go, once they have."""

from dataclasses import replace

from agentdesk.core.errors import Busy
from agentdesk.core.plain import Explained
from approvals import gate
from approvals.actions import edits, lifecycle
from approvals.execution import claiming
from approvals.gate import digests
from approvals.gate.assessment import Assessment, assess
from approvals.models import Action, Status
from approvals.text.origins import Origin


def put_through_the_gate(action: Action) -> None:
    """What they confirmed was only that the text may leave, so a new action takes its place and needs all the rest."""
    try:
        assessment = _assess_again(action)
    except Busy as busy:
        with claiming.fenced(action):
            claiming.postpone(action, str(busy), at_least=busy.wait)
        return
    goes_on = Explained(
        "It was confirmed, and goes on as a new request.", "You confirmed it, and it goes on as a new request."
    )
    why = goes_on if assessment else "Its tool changed while it waited."
    with claiming.fenced(action):
        lifecycle.move(action, Status.STALE, reasons=[why])
        if assessment:
            gate.store(assessment)


def _assess_again(action: Action) -> Assessment | None:
    if action.tool is None or action.agent is None or digests.digest_of(action) != action.digest:
        return None
    if digests.changed(action, digests.tool_parts(action.tool, action.requester)):
        return None
    proposal = edits.as_proposal(action)
    return assess(replace(proposal, origins={name: _let_go(origin) for name, origin in proposal.origins.items()}))


def _let_go(origin: Origin) -> Origin:
    return replace(origin, carries={part: value for part, value in origin.carries.items() if part != "leaves"})
