"""Changing rules and limits. Each change is audited with its before and after, and a rule keeps every version."""

from typing import Any

from django.db import transaction

from agentdesk.core import audit
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.locks import lock
from agentdesk.core.models import User
from approvals.models import Limit, Rule, RuleVersion
from approvals.policy import checks, recounting
from approvals.policy.specs import LimitSpec, RuleSpec


@audit.atomic()
def save_rule(*, spec: RuleSpec, actor: User | None) -> Rule:
    """The caller runs `checks.problems`, once everything that the rule names is saved."""
    lock([f"rule {spec.name}"])
    rule = Rule.objects.filter(name=spec.name).first() or Rule(name=spec.name, version=0)
    if rule.definition != spec.stored():
        before, rule.definition, rule.version = rule.definition, spec.stored(), rule.version + 1
        rule.save()
        RuleVersion.objects.create(rule_id=rule.pk, number=rule.version, definition=rule.definition, author=actor)
        _record(rule, actor, before, rule.definition)
    return rule


def roll_back_rule(*, rule: Rule, number: int, actor: User | None) -> Rule:
    """Save an earlier version as the newest one."""
    if (version := RuleVersion.objects.filter(rule_id=rule.pk, number=number).first()) is None:
        raise NotFound(f"The rule “{rule.name}” has no version {number}.")
    if version.outdated_by:
        raise InvalidInput(f"Version {number} may not mean what it did. {version.outdated_by} Edit the rule instead.")
    spec = RuleSpec.model_validate(version.definition)
    if found := checks.problems(spec):
        raise InvalidInput(f"Version {number} no longer fits the workspace. {found[0].message}")
    return save_rule(spec=spec, actor=actor)


@audit.atomic()
def delete_rule(*, rule: Rule, actor: User | None) -> None:
    _record(rule, actor, rule.definition, None)
    rule.delete()


@transaction.atomic
def save_limit(*, spec: LimitSpec, actor: User | None) -> Limit:
    lock([f"limit {spec.name}"])
    limit = Limit.objects.filter(name=spec.name).first() or Limit(name=spec.name)
    if limit.definition != spec.stored():
        before, limit.definition = limit.definition, spec.stored()
        limit.save()
        recounting.recount(limit, before)
        _record(limit, actor, before, limit.definition)
    return limit


@transaction.atomic
def delete_limit(*, limit: Limit, actor: User | None) -> None:
    _record(limit, actor, limit.definition, None)
    limit.delete()


def _record(row: Rule | Limit, actor: User | None, before: Any, after: Any) -> None:
    kind = f"{row._meta.model_name}.{'deleted' if after is None else 'created' if before is None else 'changed'}"
    audit.record(kind, actor=actor, payload={"name": row.name, "before": before, "after": after}, refs=[audit.ref(row)])
