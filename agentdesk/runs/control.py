"""What people do to a run: start, stop, resume and rate it."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from agentdesk.chat.models import Conversation, Run, RunStatus, StepStatus
from agentdesk.chat.models.runs import OPEN_STEPS, UNFINISHED
from agentdesk.core import live
from agentdesk.core.errors import Conflict, InvalidInput, NotFound
from agentdesk.core.models import User
from agentdesk.core.rows import insert
from agentdesk.core.sentences import fixed, say
from agentdesk.core.values import clean_text
from agentdesk.runs import lease, progress
from approvals.actions import decisions
from approvals.models import Action, Channel
from approvals.models.actions import UNSENT

LONGEST_FEEDBACK = 2000


def own_runs(user: User) -> QuerySet[Run]:
    return Run.objects.filter(conversation__owner=user.pk).select_related("conversation__owner", "conversation__agent")


def find(*, user: User, run_id: UUID, agent_id: int | None = None) -> Run:
    run = own_runs(user).filter(pk=run_id).first()
    if run is None or agent_id not in (None, run.conversation.agent_id):
        raise NotFound(say("problem.no_such_run"))
    return run


def start(
    conversation: Conversation, *, text: str, channel: Channel | str, chosen: str = "", barred: Iterable[int] = ()
) -> Run:
    """The caller opens the transaction."""
    chosen = clean_text(chosen)[:200]
    run = Run(conversation=conversation, text=text, channel=channel, chosen=chosen, barred=sorted(barred), due_at=Now())
    insert(run)
    # Its text is recorded with its first plan, by when any secret in it is known.
    progress.record(run, "run.started", {"agent": conversation.agent_name, "channel": str(channel)})
    lease.send(run.pk)
    return run


def stop(*, run: Run) -> None:
    """Nothing more starts, and what still waits for a decision is cancelled. What was done stays done."""
    with transaction.atomic():
        stopped = {"status": RunStatus.CANCELLED, "finished_at": timezone.now(), "draft": "", "held": False}
        if not Run.objects.filter(pk=run.pk, status__in=UNFINISHED).update(**stopped):
            return
        progress.record(run, "run.cancelled")
        lease.wake(run.pk)  # A worker withdraws it again, in case this process dies or a proposal is under way.
    withdraw(run)


def withdraw(run: Run) -> None:
    """Cancel what a stopped or failed run left waiting. Each action is locked on its own, before the run ever is."""
    owner = run.conversation.owner
    why = fixed("step.withdrawn_after_error" if run.status == RunStatus.FAILED else "step.withdrawn_after_stop")
    waiting = Action.objects.filter(run_id=run.pk, requester=owner, status__in=UNSENT, undoes=None)
    for action in waiting if owner.is_active else ():
        cancel_if_unsent(action, owner, because=why)
    run.steps.filter(status__in=OPEN_STEPS).update(status=StepStatus.CANCELLED, finished_at=timezone.now())
    live.announce("chat", user_id=owner.pk)


def cancel_if_unsent(action: Action, user: User, *, because: str) -> bool:
    if action.status not in UNSENT:
        return False
    try:
        decisions.cancel(action_id=action.pk, user=user, because=because)
    except Conflict:
        return False
    return True


@transaction.atomic
def resume(*, run: Run) -> None:
    """Let a run go on that was held after a restore."""
    if Run.objects.filter(pk=run.pk, held=True).update(held=False, status=RunStatus.RUNNING):
        progress.record(run, "run.resumed")
        lease.wake(run.pk)


@transaction.atomic
def rate(*, run: Run, helpful: bool, comment: str = "") -> None:
    comment = clean_text(comment).strip()
    if len(comment) > LONGEST_FEEDBACK:
        raise InvalidInput(say("problem.feedback_too_long", limit=LONGEST_FEEDBACK))
    Run.objects.filter(pk=run.pk).update(helpful=helpful, feedback=comment)
    progress.record(run, "run.rated", {"helpful": helpful, "comment": comment})
