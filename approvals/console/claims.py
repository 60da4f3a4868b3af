"""A claim tells other reviewers that someone is looking at an action. They can still decide it, or take it over."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentdesk.core.errors import Forbidden
from agentdesk.core.models import User
from approvals.console.models import Claim
from approvals.display.presentation import ActionView, Viewer
from approvals.gate import events
from approvals.models import Action

LASTS = timedelta(hours=4)


def holder(action: Action) -> User | None:
    claim: Claim | None = getattr(action, "claim", None)
    return claim.user if claim and action.is_open and claim.lapses_at > timezone.now() else None


def may_claim(view: ActionView) -> bool:
    return view.may_review or view.may_resolve or (view.may_mark_done and not view.is_own)


@transaction.atomic
def claim(*, action_id: UUID, user: User) -> None:
    viewer = Viewer(user)
    action = viewer.lock(action_id)
    if not may_claim(viewer.view(action)):
        raise Forbidden("Only someone who can decide an action now can claim it.")
    Claim.objects.update_or_create(action=action, defaults={"user": user, "lapses_at": timezone.now() + LASTS})
    events.record(action, "action.claimed", actor=user)
    events.tell_inboxes(action)


@transaction.atomic
def release(*, action_id: UUID, user: User) -> None:
    action = Viewer(user).lock(action_id)
    if Claim.objects.filter(action=action, user=user).delete()[0]:
        events.record(action, "action.released", actor=user)
        events.tell_inboxes(action)


def drop_when_done(event: events.ActionEvent) -> None:
    """A vote that leaves the quorum short ends its reviewer's claim, so that the next one picks the action up."""
    if event.kind == "voted":
        Claim.objects.filter(action=event.action, user=event.actor).delete()
