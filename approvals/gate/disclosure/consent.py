"""What the requester is asked before text leaves."""

from collections.abc import Iterator

from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from approvals.contract.spec import contract_of
from approvals.display.presentation import Viewer
from approvals.gate import digests
from approvals.gate.disclosure.tracing import state_readers
from approvals.models import Action, Effect, Status
from approvals.policy import reviewers
from approvals.policy.rules import Floor, Ruling
from approvals.text import wording
from approvals.text.sentences import Sentence
from connectors.models import Connector, Tool
from connectors.names import shown_name

_ONLY_CONSENT = "consent"
_FIRST = "Even checking this against live state would send that text, so nothing has been checked yet."
_LOST = Explained(
    "It repeats something that the requester may no longer read.", "It repeats something that you may no longer read."
)
_UNREAD = "Part of it was withheld from those who approved it, so the requester must confirm it."


def departures(action: Action) -> Iterator[tuple[str, str]]:
    """Each argument that would take text to a system that does not have it, with a sentence that says so."""
    for name, origin in action.origins.items():
        if leaving := origin.get("carries", {}).get("leaves"):
            label = wording.label(name, wording.field_schema(action.tool.parameters if action.tool else {}, name))
            sent = (f"{what} to {shown_name(Connector, to)}" for to, what in leaving.items())
            yield name, " ".join(f"This would send {each}, in “{label}”." for each in sent)


def warnings(action: Action) -> dict[str, str]:
    """A reviewer sees each argument's origin anyway, and is warned only where it quotes a document."""
    is_reviewed = action.writes and action.effect != Effect.CONFIRM
    return {
        f"leaves:{name}": sentence
        for name, sentence in departures(action)
        if not is_reviewed or "quotes" in action.origins[name]["carries"]
    }


def floors(action: Action) -> list[Floor]:
    """A write's reviewer reads its arguments before they go. Nobody but its requester is there to judge a read's."""
    asks = [Floor(Effect.CONFIRM, sentence, needs_requester=not action.writes) for _, sentence in departures(action)]
    if asks and Viewer(action.requester).clearance.withheld(action.origins, action, to_review=action.writes):
        return [Floor(Effect.DENY, _LOST)]
    if unread := _unread_by_approvers(action):
        if unread & Viewer(action.requester).view(action).withheld.keys():
            return [Floor(Effect.DENY, _LOST)]
        asks.append(Floor(Effect.CONFIRM, _UNREAD, needs_requester=True))
    return asks


def _unread_by_approvers(action: Action) -> set[str]:
    """The arguments that are withheld from everyone who has approved. Before the first vote there are none."""
    if not any("quotes" in origin.get("carries", {}) for origin in action.origins.values()):
        return set()
    approvers = User.objects.filter(pk__in=[each.user_id for each in reviewers.approvers(action)])
    withheld = [set(Viewer(user).view(action).withheld) for user in approvers]
    return set.intersection(*withheld) if withheld else set()


def precedes_state(action: Action, tool: Tool) -> bool:
    """Whether the gate's own reads of the tool's state would send the text."""
    return any(
        connector.name in action.origins[name]["carries"]["leaves"]
        for name, _ in departures(action)
        for connector in state_readers(tool, name)
    )


def ask_first(action: Action, tool: Tool) -> None:
    """Make it wait with nothing read. It is never sent: confirming it puts the call through the gate anew."""
    action.status, action.effect = Status.AWAITING_CONFIRMATION, Effect.CONFIRM
    action.warnings = warnings(action)
    action.reasons = [Sentence(sentence).stored() for sentence in (*action.warnings.values(), _FIRST)]
    action.binding = {**digests.tool_parts(tool, action.requester), _ONLY_CONSENT: "only"}
    ruling = Ruling(effect=Effect.CONFIRM, reasons=(), requirements=(), rule_versions={}, matched=())
    for name, value in reviewers.deadlines_for(action, ruling, contract_of(tool)).items():
        setattr(action, name, value)


def was_asked_first(action: Action) -> bool:
    return _ONLY_CONSENT in action.binding
