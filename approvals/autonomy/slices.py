"""What people decided about a tool's actions, and the parts of that history that could be promoted on their own."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, Subquery
from django.utils import timezone

from approvals.autonomy.models import Incident
from approvals.models import Action, Decision, Effect, GatePass, Status
from approvals.models.actions import OPEN_OR_DONE
from approvals.text import wording
from connectors.arguments import secret_names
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
    # That a customer agrees to their own request is no judgement of the company's.
    actions = actions.exclude(effect=Effect.CONFIRM, requester__audience__isnull=False)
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


MOST = 60
_GROUPS = 10
# A fixed ladder, so that no threshold is ever fitted to where the errors happened to fall.
_THRESHOLDS = [step * 10**power for power in range(13) for step in (1, 2, 5)]


@dataclass(frozen=True)
class Slice:
    words: str
    condition: str
    """CEL that is true of exactly the calls that `holds` accepts. Empty for all calls."""
    holds: Callable[[Trial], bool]


def slices_of(tool: Tool, trials: Sequence[Trial]) -> list[Slice]:
    found = [Slice("All calls", "", lambda trial: True)]
    for name in tool.parameters.get("properties", {}):
        schema = wording.field_schema(tool.parameters, name)
        if name in secret_names(tool) or not re.fullmatch(r"[A-Za-z_]\w*", name):
            continue
        guard = "" if name in tool.parameters.get("required", []) else f"has(args.{name}) && "
        if "enum" in schema:
            found += _values(name, schema, guard)
        elif schema.get("type") in ("integer", "number") and not re.search(r"(^|_)(id|number|index)$", name):
            found += _thresholds(name, schema, guard, trials)
    groups = Counter(group for trial in trials for group in trial.groups)
    return [*found, *(_group(name) for name, _ in groups.most_common(_GROUPS))][:MOST]


def _values(name: str, schema: Mapping[str, Any], guard: str) -> Iterator[Slice]:
    def equal_to(value: Any) -> Slice:
        words = f"{wording.label(name, schema)} is {wording.show(name, value, schema)}"
        condition = f"{guard}args.{name} == {json.dumps(value, ensure_ascii=False)}"
        return Slice(words, condition, lambda trial: trial.arguments.get(name) == value)

    return (equal_to(value) for value in schema["enum"] if isinstance(value, str | int))


def _thresholds(name: str, schema: Mapping[str, Any], guard: str, trials: Sequence[Trial]) -> Iterator[Slice]:
    def value_of(trial: Trial) -> float | None:
        value = trial.arguments.get(name)
        return value if isinstance(value, int | float) and value >= 0 else None

    # Without a lower edge, "up to 50" would let a large negative amount through.
    floor = "" if schema.get("minimum", schema.get("exclusiveMinimum", -1)) >= 0 else f"args.{name} >= 0 && "

    def up_to(limit: int) -> Slice:
        words = f"{wording.label(name, schema)} up to {wording.show(name, limit, schema)}"
        condition = f"{guard}{floor}args.{name} <= {limit}"
        return Slice(words, condition, lambda trial: (value := value_of(trial)) is not None and value <= limit)

    values = [value for trial in trials if (value := value_of(trial)) is not None]
    return (up_to(limit) for limit in _THRESHOLDS if values and min(values) <= limit < max(values) * 2.5)


def _group(name: str) -> Slice:
    condition = f"{json.dumps(name, ensure_ascii=False)} in user.groups"
    return Slice(f"Requested by {name}", condition, lambda trial: name in trial.groups)
