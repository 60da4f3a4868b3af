"""What people decided about a tool's actions, and what came of them."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, Subquery
from django.utils import timezone

from approvals.autonomy.models import Incident
from approvals.models import Action, Decision, Effect, GatePass, Status
from approvals.models.actions import OPEN_OR_DONE
from connectors.models import Tool

LONGEST = 20_000


@dataclass(frozen=True)
class Trial:
    """One action that a person judged."""

    arguments: dict[str, Any]
    groups: list[str]
    effect: Effect
    matched: list[int]
    flaw: str
    """Empty, or the worst of: rejected, edited, undone, incident."""
    seconds_to_decide: float | None
    days_ago: float


def trials_of(tool: Tool) -> list[Trial]:
    """Since the tool's last demotion, newest first. An edit's successor and an undo say nothing about the agent."""
    actions = Action.objects.filter(tool=tool, effect__in=[Effect.CONFIRM, Effect.REVIEW], editor=None, undoes=None)
    if demotion := tool.demotions.first():
        actions = actions.filter(created_at__gt=demotion.created_at)
    first_pass = GatePass.objects.filter(action=OuterRef("pk"), is_recheck=False)
    rows = (
        actions.annotate(
            groups=Subquery(first_pass.values("context__user__groups")[:1]),
            matched=Subquery(first_pass.values("matched")[:1]),
            decided_at=Subquery(Decision.objects.filter(action=OuterRef("pk")).values("created_at")[:1]),
            undone=Exists(Action.objects.filter(undoes=OuterRef("pk"), status__in=OPEN_OR_DONE)),
            reported=Exists(Incident.objects.filter(action=OuterRef("pk"))),
        )
        .filter(Q(status__in=[Status.SUCCEEDED, Status.REJECTED, Status.SUPERSEDED]) | Q(reported=True))
        .order_by("-created_at")
        .values("arguments", "groups", "effect", "matched", "status", "undone", "reported", "created_at", "decided_at")
    )
    now = timezone.now()
    return [
        Trial(
            arguments=row["arguments"],
            groups=row["groups"] or [],
            effect=Effect(row["effect"]),
            matched=row["matched"] or [],
            flaw=_flaw(row["status"], undone=row["undone"], reported=row["reported"]),
            seconds_to_decide=(row["decided_at"] - row["created_at"]).total_seconds() if row["decided_at"] else None,
            days_ago=(now - row["created_at"]).total_seconds() / 86400,
        )
        for row in rows[:LONGEST]
    ]


def _flaw(status: str, *, undone: bool, reported: bool) -> str:
    if reported or undone:
        return "incident" if reported else "undone"
    return {Status.REJECTED.value: "rejected", Status.SUPERSEDED.value: "edited"}.get(status, "")
