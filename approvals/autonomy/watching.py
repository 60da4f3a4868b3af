"""What the outcome of an action sets off: a sample, an incident, or a demotion."""

import random

from django.db.models import Exists, OuterRef
from django.urls import reverse

from approvals.autonomy.demotion import Alarm, alarm_raised, demote
from approvals.autonomy.incidents import open_incident
from approvals.autonomy.models import Appetite, Cause, Sample, Severity
from approvals.gate.events import ActionEvent
from approvals.models import Action, Effect, Status

RECENT = 20
EARLIER = 200
FEWEST_MISHAPS = 3


def on_action_event(event: ActionEvent) -> None:
    action = event.action
    if not action.writes:
        return
    if event.kind == "flagged":
        said = action.warnings.get("late_reply") or action.warnings.get("readback", "")
        open_incident(action, None, Severity.MEDIUM, Cause.TARGET, said)
    elif event.kind == Status.FAILED:
        _check_for_a_rise(action)
    elif event.kind == Status.SUCCEEDED:
        if action.effect == Effect.ALLOW and random.random() < Appetite.current().sampled_share:
            Sample.objects.create(action=action)
        if action.undoes is not None:
            _check_for_a_rise(action.undoes)


def _check_for_a_rise(action: Action) -> None:
    """A rise is three or more failures and undos among the last twenty, at twice the earlier rate or more."""
    if (tool := action.tool) is None or not (tool.stage or (action.agent and action.agent.stage)):
        return
    ran = Action.objects.filter(tool=tool, status__in=[Status.SUCCEEDED, Status.FAILED], undoes=None)
    if demotion := tool.demotions.first():
        ran = ran.filter(created_at__gt=demotion.created_at)
    # A customer who changes their mind has found no fault, and must not be able to demote a tool for everyone.
    undone = Exists(Action.objects.filter(undoes=OuterRef("pk"), status=Status.SUCCEEDED, requester__audience=None))
    rows = ran.annotate(undone=undone).order_by("-created_at").values_list("status", "undone")[: RECENT + EARLIER]
    mishaps = [status == Status.FAILED or was_undone for status, was_undone in rows]
    recent, earlier = mishaps[:RECENT], mishaps[RECENT:]
    if sum(recent) < FEWEST_MISHAPS or sum(recent) * len(earlier) < 2 * sum(earlier) * len(recent):
        return
    reason = f"{sum(recent)} of its last {len(recent)} actions failed or were undone."
    if consequence := demote(tool=tool, agent=action.agent, reason=reason):
        alarm_raised.fire(
            Alarm(f"{tool.shown_name} was demoted", f"{reason} {consequence}", reverse("autonomy:tool", args=[tool.pk]))
        )
