"""Deciding several actions of one plan together. Each is still a decision of its own, under its own digest."""

from collections.abc import Mapping
from uuid import UUID

from agentdesk.core.errors import Conflict, InvalidInput, Refusal
from agentdesk.core.models import User
from approvals.actions import decisions
from approvals.console import queues
from approvals.display.presentation import Viewer
from approvals.models import Action, Verdict

LARGEST = 200


def waiting(viewer: Viewer, run_id: UUID) -> list[Action]:
    actions = queues.rows(queues.INBOX, viewer).filter(run_id=run_id).select_related("tool")
    return list(actions.order_by("created_at")[:LARGEST])


def decide(*, run_id: UUID, user: User, verdict: str, digests: Mapping[str, str], comment: str) -> list[str]:
    """`digests` is by action id. Returns a sentence for each action that someone else got to first."""
    if not digests:
        raise InvalidInput("Tick at least one action.")
    if verdict == Verdict.REJECT and not comment.strip():
        raise InvalidInput("Say why you reject them, so that the requester knows what to do.")
    viewer = Viewer(user)
    chosen = [action for action in waiting(viewer, run_id) if str(action.pk) in digests]
    if len(chosen) != len(digests):
        raise Conflict("Nothing was decided: one of these no longer waits for you. Look at the list again.")
    for action in chosen:
        decisions.require_digest(action, digests[str(action.pk)])
        if action.warnings:
            raise Conflict("Nothing was decided: an action with a warning must be decided on its own page.")
    missed = []
    for action in chosen:
        try:
            decisions.decide(action_id=action.pk, user=user, verdict=verdict, digest=action.digest, comment=comment)
        except Refusal as refusal:
            missed.append(f"{viewer.view(action).summary}: {refusal}")
    return missed
