"""Reminders, escalation and expiry. They are times on the action's row, which a sweeper looks at."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agentdesk.core.plain import Explained
from agentdesk.core.rows import update
from approvals.actions import lifecycle
from approvals.contract.spec import Contract
from approvals.gate import events
from approvals.models import Action, Status
from approvals.models.actions import UNSENT
from approvals.policy import reviewers

BATCH = 200
_EXPIRED: dict[str, str] = {
    Status.AWAITING_CONFIRMATION: "You did not confirm it in time, so it has expired.",
    Status.AWAITING_REVIEW: "Nobody reviewed it in time, so it has expired.",
    Status.DRAFTED: "Nobody carried it out in time, so it has expired.",
    Status.APPROVED: "It was approved, but could not be sent in time, so it has expired.",
}


def is_overdue(action: Action) -> bool:
    return action.status in UNSENT and action.expires_at is not None and action.expires_at <= timezone.now()


def expire(action: Action) -> None:
    if action.status == Status.APPROVED:
        why = f"It was approved, but could not be sent in time. {action.waiting_for}".strip()
    else:
        why = "Nobody acted on it in time."
    lifecycle.move(action, Status.EXPIRED, reasons=[Explained(why, _EXPIRED[action.status])])


def sweep() -> None:
    now = timezone.now()
    _each(Q(status__in=UNSENT, expires_at__lte=now), expire)
    _each(Q(status=Status.AWAITING_REVIEW, escalate_at__lte=now), _escalate)
    _each(Q(remind_at__lte=now), _remind)


def _each(due: Q, act: Callable[[Action], None]) -> None:
    for action_id in Action.objects.filter(due).values_list("pk", flat=True)[:BATCH]:
        with transaction.atomic():
            rows = Action.objects.select_for_update(no_key=True, skip_locked=True)
            if action := rows.filter(due, pk=action_id).first():
                act(action)


def _escalate(action: Action) -> None:
    fields = reviewers.fields_for(reviewers.requirements_of(action), Contract(), escalated=True)
    update(action, escalated=True, escalate_at=None, **fields)
    update(action, **reviewers.roster(action))
    events.report(action, "escalated", note={"groups": action.reviewer_groups})


def _remind(action: Action) -> None:
    update(action, remind_at=None)
    events.report(action, "reminded")
