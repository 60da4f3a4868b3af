"""Applying rules. This is a pure function of a stored context, so any past pass can be run again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from agentdesk.core import snapshot
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.plain import NOT_ALLOWED, OUR_FAULT
from agentdesk.core.rows import query
from agentdesk.core.specs import duration
from approvals.contract.facts import describe
from approvals.models import Effect
from approvals.policy.specs import RuleSpec
from approvals.text.sentences import Sentence

DEFAULTS = {
    "read": (Effect.ALLOW, "Reads are allowed unless a rule says otherwise."),
    "reversible": (Effect.CONFIRM, "A change needs the requester's confirmation unless a rule says otherwise."),
    "high_stakes": (Effect.REVIEW, "A high-stakes action needs a review unless a rule says otherwise."),
}
_VERBS = {
    Effect.ALLOW: "allows it",
    Effect.CONFIRM: "asks for the requester's confirmation",
    Effect.REVIEW: "asks for a review",
    Effect.DRAFT: "leaves it to a person to carry out",
    Effect.DENY: "denies it",
}


@dataclass(frozen=True)
class LiveRule:
    id: int
    version: int
    spec: RuleSpec


@dataclass(frozen=True)
class Floor:
    """An effect that no rule can go below."""

    effect: Effect
    reason: str
    kind: str = ""
    needs_requester: bool = False
    """For `confirm`: a review does not stand in for it, as it does for a floor that only asks for some person."""


@dataclass(frozen=True)
class Requirement:
    """So many different people must approve: from these groups, or else from the tool's reviewers."""

    rule: str = ""
    quorum: int = 1
    groups: Sequence[str] = ()
    escalate_to: Sequence[str] = ()


@dataclass(frozen=True)
class Ruling:
    effect: Effect
    reasons: tuple[Sentence, ...]
    requirements: tuple[Requirement, ...]
    rule_versions: Mapping[int, int]
    matched: tuple[int, ...]
    expires_after: timedelta | None = None
    escalate_after: timedelta | None = None
    shadow_effect: str = ""
    is_broken: bool = False
    needs_requester: bool = False
    """The requester must confirm, whoever else approves."""


@snapshot.kept
def load_rules() -> Sequence[LiveRule]:
    rows = query("SELECT id, version, definition::text FROM approvals_rule ORDER BY name")
    return [LiveRule(pk, version, _parse(definition)) for pk, version, definition in rows]


@snapshot.kept
def rules_for(tool_name: str) -> Sequence[LiveRule]:
    """Without those that name only other tools."""
    return [rule for rule in load_rules() if rule.spec.tool is None or tool_name in rule.spec.tool]


@lru_cache(maxsize=2048)
def _parse(text: str) -> RuleSpec:
    return RuleSpec.model_validate_json(text)


def rule_on(
    scope: Scope, rules: Iterable[LiveRule], floors: Sequence[Floor] = (), schema: Mapping[str, Any] | None = None
) -> Ruling:
    applying = [rule for rule in rules if rule.spec.applies(scope.variables)]
    live = [rule for rule in applying if not rule.spec.shadow]
    ruling = _rule_on(scope, live, floors, schema or {})
    if len(live) == len(applying):
        return ruling
    shadow = _rule_on(scope, applying, floors, schema or {})
    return replace(ruling, shadow_effect=shadow.effect.value, rule_versions=shadow.rule_versions)


def restored(context: Mapping[str, Any], floors: Iterable[Mapping[str, Any]]) -> tuple[Scope, list[Floor]]:
    """What a stored pass gave to `rule_on`, so that other rules can be tried on it."""
    scope = Scope(
        {"outside_agent": context["channel"] == "mcp", **context, "now": datetime.fromisoformat(context["now"])}
    )
    return scope, [Floor(**{**floor, "effect": Effect(floor["effect"])}) for floor in floors]


def _rule_on(scope: Scope, rules: list[LiveRule], floors: Sequence[Floor], schema: Mapping[str, Any]) -> Ruling:
    findings: list[tuple[Effect, Sentence]] = []
    matched: list[LiveRule] = []
    is_broken = False
    for rule in rules:
        try:
            if rule.spec.when is None or scope.holds(rule.spec.when):
                matched.append(rule)
                findings.append((Effect(rule.spec.effect), _reason(rule.spec, scope, schema)))
        except ExpressionError as error:
            is_broken = True
            broken = Sentence(f"The rule “{rule.spec.name}” is broken, so it denies: {error}", plain=OUR_FAULT)
            findings.append((Effect.DENY, broken))

    asking = [reason for found, reason in findings if found == Effect.CONFIRM]
    asking += [Sentence(floor.reason) for floor in floors if floor.needs_requester]
    reviews = [rule.spec for rule in matched if rule.spec.effect == "review"]
    requirements = [Requirement(spec.name, spec.quorum, spec.reviewed_by, spec.escalate_to) for spec in reviews]
    if not any(rule.spec.tool for rule in matched):
        default, why = DEFAULTS[scope.variables["tool"]["risk"]]
        findings.append((default, Sentence(why)))
        if default == Effect.REVIEW and all(requirement.groups for requirement in requirements):
            requirements.append(Requirement())
    findings += [(floor.effect, Sentence(floor.reason)) for floor in floors]

    effect = max((found for found, _ in findings), key=lambda found: found.strictness)
    reasons = [reason for found, reason in findings if found == effect]
    return Ruling(
        effect=effect,
        reasons=(*(asking if effect == Effect.REVIEW else ()), *reasons),
        requirements=tuple(requirements or [Requirement()]) if effect == Effect.REVIEW else (),
        rule_versions={rule.id: rule.version for rule in rules},
        matched=tuple(rule.id for rule in matched),
        expires_after=_shortest(rule.spec.expires_after for rule in matched),
        escalate_after=_shortest(spec.escalate_after for spec in reviews),
        is_broken=is_broken,
        needs_requester=bool(asking) and effect in (Effect.CONFIRM, Effect.REVIEW),
    )


def _reason(spec: RuleSpec, scope: Scope, schema: Mapping[str, Any]) -> Sentence:
    people = f" by {spec.quorum} people" if spec.quorum > 1 else ""
    groups = f" from {' or '.join(spec.reviewed_by)}" if spec.reviewed_by else ""
    sentence = f"The rule “{spec.name}” {_VERBS[Effect(spec.effect)]}{people}{groups}."
    if not spec.message:
        return Sentence(sentence, plain=NOT_ALLOWED if spec.effect == "deny" else "")
    message = describe(scope, spec.message, schema).for_everyone()
    return replace(
        message, text=f"{message.text} {sentence}", redacted=message.redacted and f"{message.redacted} {sentence}"
    )


def _shortest(lengths: Iterable[str | None]) -> timedelta | None:
    return min((duration(length) for length in lengths if length), default=None)
