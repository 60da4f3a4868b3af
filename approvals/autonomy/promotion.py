"""Accepting a recommendation. It becomes ordinary, audited changes to rules."""

from dataclasses import dataclass

from django.db import transaction

from agentdesk.core import audit
from agentdesk.core.errors import Conflict, Forbidden
from agentdesk.core.locks import lock
from agentdesk.core.models import User
from agentdesk.core.values import digest
from approvals.autonomy import stages
from approvals.autonomy.advice import SliceRecord, advise
from approvals.autonomy.models import Promotion
from approvals.models import Effect, Rule, Stage
from approvals.policy.changes import save_rule
from approvals.policy.rules import load_rules
from approvals.policy.specs import RuleSpec
from connectors.models import Tool


@dataclass(frozen=True)
class Plan:
    tool: Tool
    record: SliceRecord
    new_rule: RuleSpec
    narrowed: list[tuple[RuleSpec, RuleSpec]]
    stage: str

    @property
    def changes(self) -> dict[str, RuleSpec | None]:
        return {spec.name: spec for spec in (self.new_rule, *(after for _, after in self.narrowed))}

    @property
    def digest(self) -> str:
        return digest([self.stage, [spec and spec.stored() for spec in self.changes.values()]])


def plan(*, tool: Tool, condition: str) -> Plan:
    """The changes that would promote a slice. Raises unless its record supports that now."""
    advice = advise(tool)
    record = next((each for each in advice.recommended if each.slice.condition == condition), None)
    if record is None:
        raise Conflict("This promotion is not recommended, or no longer is. Look at the tool's record again.")
    name = f"{tool.name}: {record.slice.words}"[:130]
    taken = Rule.objects.filter(name__startswith=name).count()
    new_rule = RuleSpec.model_validate(
        {
            "name": f"{name} (promoted{f', {taken + 1}' if taken else ''})",
            "tool": tool.name,
            "when": condition or None,
            "effect": advice.target.value,
        }
    )
    narrowed = [(rule.spec, _without(rule.spec, tool, condition)) for rule in record.narrows]
    stage = Stage.AUTONOMOUS if advice.target == Effect.ALLOW else tool.stage or Stage.WITH_APPROVAL
    if condition and tool.stage == Stage.WITH_APPROVAL != stage:
        narrowed += [(spec, _without(spec, tool, "")) for spec in _held_back(tool)]
    return Plan(tool, record, new_rule, narrowed, str(stage))


@transaction.atomic
def accept(*, tool: Tool, condition: str, shown: str, actor: User) -> Promotion:
    """`shown` is the digest of the plan that the admin looked at."""
    if not actor.is_admin:
        raise Forbidden("Only an admin can accept a promotion.")
    lock([f"stage of {tool.name}"])
    tool.refresh_from_db()
    chosen = plan(tool=tool, condition=condition)
    if chosen.digest != shown:
        raise Conflict("The rules have changed since this promotion was shown. Look at it again.")
    for spec in (chosen.new_rule, *(after for _, after in chosen.narrowed)):
        save_rule(spec=spec, actor=actor)
    stages.set_stage(holder=tool, stage=chosen.stage, actor=actor)
    record = chosen.record
    promotion = Promotion.objects.create(
        tool=tool,
        words=record.slice.words,
        condition=condition,
        rule_name=chosen.new_rule.name,
        amended=[{"before": before.stored(), "after": after.stored()} for before, after in chosen.narrowed],
        accepted_by=actor,
    )
    grounds = {
        "tool": tool.name,
        "slice": promotion.words,
        "trials": record.trials,
        "flaws": record.flaws,
        "bound": record.bound,
    }
    audit.record("autonomy.promoted", actor=actor, payload=grounds, refs=[audit.ref(tool)])
    return promotion


def _held_back(tool: Tool) -> list[RuleSpec]:
    """The rules that only the tool's stage keeps from letting calls run alone. Raising it must not free them."""
    live = [rule.spec for rule in load_rules() if rule.spec.enabled and not rule.spec.shadow]
    return [spec for spec in live if spec.effect == "allow" and tool.name in (spec.tool or ())]


def _without(spec: RuleSpec, tool: Tool, condition: str) -> RuleSpec:
    """The same rule, no longer covering the slice."""
    tests = [] if spec.tool == [tool.name] else [f"tool.name == {tool.name!r}"]
    tests += [condition] if condition else []
    if not tests:
        return spec.model_copy(update={"enabled": False})
    exception = f"!({' && '.join(tests)})"
    return spec.model_copy(update={"when": f"({spec.when}) && {exception}" if spec.when else exception})
