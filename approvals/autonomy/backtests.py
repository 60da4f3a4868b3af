"""Replaying changed rules over past actions, through the gate's own rule code and with no outside call."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agentdesk.core import audit
from agentdesk.core.models import User
from agentdesk.core.work import Queue, wake, wake_again
from approvals.autonomy.models import Backtest, Incident
from approvals.models import Action, Agent, Effect, GatePass, Stage, Status
from approvals.policy import history, remembering
from approvals.policy.rules import Floor, LiveRule, Ruling, load_rules, restored, rule_on
from approvals.policy.specs import RuleSpec
from connectors.models import Tool

JOB = "approvals.backtest"
BATCH = 2000
STEP = 200
"""It reports this often, which is well within SILENCE even if each action needs its earlier ones counted."""
EXAMPLES = 25
SILENCE = timedelta(seconds=60)


@transaction.atomic
def start(*, changes: Mapping[str, RuleSpec | None], actor: User | None, lifted_tool: str = "") -> Backtest:
    """Compare today's rules with the same after these changes. None removes a rule."""
    stored = {name: spec and spec.stored() for name, spec in changes.items()}
    backtest = Backtest.objects.create(changes=stored, lifted_tool=lifted_tool)
    audit.record("rule.backtested", actor=actor, payload={"changes": stored})
    wake(JOB, Queue.INGESTION, backtest.pk)
    return backtest


def _unattended() -> QuerySet[Backtest]:
    return Backtest.objects.filter(Q(heard_at=None) | Q(heard_at__lt=timezone.now() - SILENCE), outcome__isnull=True)


def sweep() -> None:
    Backtest.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
    wake_again(JOB, Queue.INGESTION, _unattended().values_list("pk", flat=True))


def run(backtest_id: int) -> None:
    if not _unattended().filter(pk=backtest_id).update(heard_at=timezone.now()):
        return
    backtest, row = Backtest.objects.get(pk=backtest_id), Backtest.objects.filter(pk=backtest_id)
    today = [rule for rule in load_rules() if not rule.spec.shadow or rule.spec.name in backtest.changes]
    # A shadow rule is tried as if it were live, since otherwise it would change nothing.
    new = [RuleSpec.model_validate({**each, "shadow": False}) for each in backtest.changes.values() if each]
    proposed = [rule for rule in today if rule.spec.name not in backtest.changes] + [
        LiveRule(0, 0, spec) for spec in new
    ]
    passes = _passes([*new, *(rule.spec for rule in today if rule.spec.name in backtest.changes)])
    row.update(total=passes.count(), done=0)

    tally, specs = _Tally(), [*new, *(rule.spec for rule in today)]
    agents, tools = dict(Agent.objects.values_list("name", "stage")), dict(Tool.objects.values_list("name", "stage"))
    for done, past in enumerate(_in_batches(passes), 1):
        action = Action(**{name: past[f"action__{name}"] for name in history.ASKER})
        scope, floors = restored(remembering.replayed(past["context"], action, specs), past["floors"])
        tool = past["context"]["tool"]["name"]
        stages = {"agent stage": agents.get(past["context"]["agent"], ""), "tool stage": tools.get(tool, "")}
        floors = _eased(floors, stages)
        lifted = _eased(floors, {**stages, "tool stage": ""}) if tool == backtest.lifted_tool else floors
        tally.add(past, rule_on(scope, today, floors), rule_on(scope, proposed, lifted))
        if done % STEP == 0:
            row.update(done=done, heard_at=timezone.now())
    row.update(total=tally.count, done=tally.count, outcome=tally.outcome())


def _passes(changed: list[RuleSpec]) -> QuerySet[GatePass]:
    passes = GatePass.objects.filter(is_recheck=False)
    if all(spec.tool for spec in changed):
        return passes.filter(action__tool_name__in={name for spec in changed for name in spec.tool or []})
    return passes


def _in_batches(passes: QuerySet[GatePass]) -> Iterator[Mapping[str, Any]]:
    """Newest first, so that the examples are recent."""
    reported = Exists(Incident.objects.filter(action=OuterRef("action")))
    rows = passes.annotate(reported=reported).order_by("-pk")
    of_action = [f"action__{name}" for name in ("status", "effect", *history.ASKER)]
    rest = rows.values("pk", "action_id", "context", "floors", "reported", *of_action)
    batch = list(rest[:BATCH])
    while batch:
        yield from batch
        batch = list(rest.filter(pk__lt=batch[-1]["pk"])[:BATCH])


def _eased(floors: list[Floor], stages: Mapping[str, str]) -> list[Floor]:
    """A stage that has been raised since must not hide what a rule would let through today."""
    return [
        replace(floor, effect=Effect.CONFIRM) if stages.get(floor.kind) == Stage.WITH_APPROVAL else floor
        for floor in floors
        if stages.get(floor.kind) not in ("", Stage.AUTONOMOUS)
    ]


def _demand(ruling: Ruling) -> str:
    people = max((requirement.quorum for requirement in ruling.requirements), default=1)
    groups = sorted({group for requirement in ruling.requirements for group in requirement.groups})
    effect = "confirm, then review" if ruling.needs_requester and ruling.requirements else ruling.effect.value
    return effect + (f" by {people}" if people > 1 else "") + (f" from {', '.join(groups)}" if groups else "")


class _Tally:
    def __init__(self) -> None:
        self.count = 0
        self.moves: Counter[tuple[str, str]] = Counter()
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {"let_through": [], "broken": [], "blocked": []}

    def add(self, past: Mapping[str, Any], before: Ruling, after: Ruling) -> None:
        self.count += 1
        if after.is_broken and not before.is_broken:
            self._note("broken", past)
        if (move := (_demand(before), _demand(after)))[0] == move[1]:
            return
        self.moves[move] += 1
        status = past["action__status"]
        # A confirmation is the requester's own, so it does not stand in for a review that said no.
        was_stopped = status in (Status.REJECTED, Status.SUPERSEDED) or past["reported"]
        if was_stopped and after.effect.strictness < min(before.effect.strictness, Effect.REVIEW.strictness):
            self._note("let_through", past)
        elif status == Status.SUCCEEDED and after.effect == Effect.DENY != before.effect and not after.is_broken:
            self._note("blocked", past)

    def outcome(self) -> dict[str, Any]:
        return {
            "changed": self.moves.total(),
            "moves": [{"before": old, "after": new, "count": count} for (old, new), count in self.moves.most_common()],
            **{name: {"count": self.counts[name], "examples": ids} for name, ids in self.examples.items()},
        }

    def _note(self, name: str, past: Mapping[str, Any]) -> None:
        self.counts[name] += 1
        if len(self.examples[name]) < EXAMPLES:
            self.examples[name].append(str(past["action_id"]))
