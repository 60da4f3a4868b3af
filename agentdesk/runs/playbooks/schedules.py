"""Starting playbooks on time. After an outage a schedule runs once, and not once for every time that it missed."""

from cronsim import CronSim
from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from agentdesk.chat.models import Schedule
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit
from agentdesk.core.errors import Conflict, Refusal
from agentdesk.core.models import User
from agentdesk.notifications.news import notify_admins
from agentdesk.runs import control
from agentdesk.runs.playbooks import starting
from agentdesk.runs.playbooks.specs import next_time
from approvals.text.origins import Origin, Source


def start_due() -> None:
    due = Schedule.objects.filter(next_at__lte=Now(), held=False).select_related("playbook__agent", "user")
    for pk in list(due.values_list("pk", flat=True)):
        with transaction.atomic():
            if schedule := due.select_for_update(of=["self"], skip_locked=True).filter(pk=pk).first():
                _take_turn(schedule)


@transaction.atomic
def resume(*, actor: User) -> None:
    """Let schedules that were held after a restore go on, from their next time."""
    for schedule in Schedule.objects.select_for_update().filter(held=True):
        schedule.held, schedule.next_at = False, next_time(schedule.cron, schedule.timezone, timezone.now())
        schedule.save(update_fields=["held", "next_at"])
        audit.record("schedule.resumed", actor=actor, refs=[audit.ref(schedule.playbook)])


def _take_turn(schedule: Schedule) -> None:
    playbook, problem = schedule.playbook, ""
    try:
        if playbook.enabled:
            _start(schedule)
    except Refusal as refusal:
        problem = str(refusal)
        audit.record("schedule.missed", actor=None, payload={"why": problem}, refs=[audit.ref(playbook)])
        if problem != schedule.problem:
            notify_admins(
                title=f"The playbook “{playbook.shown_name}” did not start on time", text=problem, path="/playbooks/"
            )
    schedule.problem, schedule.next_at = problem, next_time(schedule.cron, schedule.timezone, timezone.now())
    schedule.save(update_fields=["problem", "next_at"])


def _start(schedule: Schedule) -> None:
    prefix = f"schedule:{schedule.pk}:"
    if control.own_runs(schedule.user).filter(status__in=UNFINISHED, key__startswith=prefix).exists():
        raise Conflict("Its last run has not finished yet.")
    starting.start(
        playbook=starting.find(user=schedule.user, name=schedule.playbook.name),
        user=schedule.user,
        inputs=schedule.inputs,
        origins=Origin(Source.CALLER, "the schedule"),
        key=f"{prefix}{schedule.next_at.isoformat()}",
        started_by="its schedule",
        barred=schedule.playbook.set_up_by,
    )


def in_words(schedule: Schedule) -> str:
    return f"{CronSim(schedule.cron, schedule.next_at).explain()} ({schedule.timezone.replace('_', ' ')})"
