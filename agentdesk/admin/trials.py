"""Asking the gate what it would say. It reads live state, and stores, reserves and sends nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agentdesk.core import audit
from agentdesk.core.models import User
from approvals import gate
from approvals.display.presentation import ActionView, Viewer
from approvals.gate.proposals import Proposal
from approvals.models import Agent, Channel, Status
from approvals.policy import reviewers
from connectors.models import Tool

_ANSWERS: dict[str, tuple[str, str]] = {
    Status.APPROVED: ("success", "Yes. It would run without a person."),
    Status.AWAITING_CONFIRMATION: ("info", "Yes, once they confirm it."),
    Status.AWAITING_REVIEW: ("info", "Yes, once it has been reviewed."),
    Status.DRAFTED: ("warning", "Only as a draft, for a person to carry out."),
}
_MOST_NAMED = 12


@dataclass(frozen=True)
class Verdict:
    tone: str
    answer: str
    view: ActionView
    """As the admin may see it, so with none of the state that they could not read themselves."""
    reviewers: list[User] | None
    """None when no review is needed."""


def try_the_gate(*, user: User, agent: Agent, tool: Tool, arguments: Mapping[str, Any], actor: User) -> Verdict:
    action = gate.preview(Proposal(requester=user, agent=agent, tool=tool, arguments=arguments, channel=Channel.API))
    # The question used another person's credentials, so it is on record although nothing changed.
    asked = {"user": user.username, "agent": agent.name, "tool": tool.name, "arguments": action.arguments}
    refs = [audit.ref(user), audit.ref(tool)]
    audit.record("gate.tried", actor=actor, payload={**asked, "status": action.status}, refs=refs)
    tone, answer = _ANSWERS.get(action.status, ("danger", "No. It would be denied."))
    people = reviewers.possible_reviewers(action).order_by("username")[:_MOST_NAMED]
    needs_review = bool(action.requirements)
    if needs_review and action.status == Status.AWAITING_CONFIRMATION:
        answer = "Yes, once they confirm it and it has been reviewed."
    return Verdict(tone, answer, Viewer(actor).view(action), list(people) if needs_review else None)
