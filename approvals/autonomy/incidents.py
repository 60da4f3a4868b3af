"""Reports that an action was wrong, and reviews of sampled ones."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.core.models import User
from approvals.actions import decisions
from approvals.autonomy.demotion import Alarm, alarm_raised, demote
from approvals.autonomy.models import Cause, Incident, Sample, Severity
from approvals.display.presentation import Viewer
from approvals.gate import events
from approvals.models import Action, Status

REPORTABLE = (Status.SUCCEEDED, Status.FAILED, Status.UNKNOWN)


def is_involved(viewer: Viewer, action: Action) -> bool:
    return viewer.user.pk == action.requester_id or viewer.user.is_admin or viewer.standing.oversees(action)


def visible(viewer: Viewer) -> QuerySet[Incident]:
    return Incident.objects.filter(action__in=viewer.actions()).select_related(
        "reporter", "action__tool", "action__requester"
    )


@transaction.atomic
def report(*, action_id: UUID, user: User, severity: str, cause: str, description: str = "") -> Incident:
    if severity not in Severity.values or cause not in Cause.values:
        raise InvalidInput("Choose a severity and a cause.")
    viewer = Viewer(user)
    action = viewer.lock(action_id)
    if not is_involved(viewer, action):
        raise Forbidden("An action's requester, its reviewers and admins can report it.")
    if action.status not in REPORTABLE or not action.writes:
        raise Conflict("Only a change that was carried out, or attempted, can be reported.")
    is_staff = viewer.resolves(action)
    if is_staff:
        _close_sample(action, user)
    # A requester's word alone can end a tool's autonomy, but cannot halt the tool for everyone.
    to_draft = severity == Severity.HIGH and (is_staff or user.is_admin)
    return open_incident(action, user, severity, cause, decisions.tidy(action, description, user), to_draft=to_draft)


def open_incident(
    action: Action, reporter: User | None, severity: str, cause: str, description: str, *, to_draft: bool = False
) -> Incident:
    """Call this with the action locked. A report that repeats an open one word for word returns that one."""
    incident, is_new = Incident.objects.get_or_create(
        action=action, reporter=reporter, severity=severity, cause=cause, description=description, closed_at=None
    )
    if not is_new:
        return incident
    why = f"{incident} ({severity}: {Cause(cause).label.lower()})."
    if action.tool is not None:
        incident.consequence = demote(tool=action.tool, agent=action.agent, reason=why, to_draft=to_draft)
        incident.save(update_fields=["consequence"])
    note = {"severity": severity, "cause": cause, "restricted": {"description": description}}
    events.record(action, "incident.opened", actor=reporter, note=note)
    text = f"{why} {incident.consequence}".strip()
    alarm_raised.fire(Alarm(f"An action went wrong: {action.tool_title}", text, reverse("autonomy:incidents")))
    return incident


@transaction.atomic
def close(*, incident: Incident, user: User) -> None:
    if not user.is_admin:
        raise Forbidden("Only an admin can close an incident.")
    if Incident.objects.filter(pk=incident.pk, closed_at=None).update(closed_at=timezone.now()):
        events.record(incident.action, "incident.closed", actor=user, note={"incident": incident.pk})


@transaction.atomic
def pass_sample(*, action_id: UUID, user: User) -> None:
    """Say that a sampled action was right."""
    viewer = Viewer(user)
    action = viewer.get(action_id)
    if not viewer.resolves(action):
        raise Forbidden("A reviewer or an admin, other than the requester, reviews a sampled action.")
    if _close_sample(action, user):
        events.record(action, "sample.passed", actor=user)


def _close_sample(action: Action, user: User) -> int:
    return Sample.objects.filter(action=action, reviewed_at=None).update(reviewer=user, reviewed_at=timezone.now())
