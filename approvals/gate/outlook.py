"""Whose word a tool's calls need, as far as that can be told with no arguments and no state."""

from dataclasses import replace
from typing import NamedTuple

from django.utils import timezone

from agentdesk.core.models import User
from approvals.contract.facts import Facts, setting
from approvals.contract.spec import contract_of
from approvals.gate.floors import floors_for
from approvals.models import Action, Agent, Channel, Effect
from approvals.policy.rules import rule_on, rules_for
from connectors.models import Tool


class Outlook(NamedTuple):
    usually: list[Effect]
    """When no rule with a condition matches."""
    at_times: list[Effect]
    """What else such a rule could decide. The conditions are not told."""


def outlook(user: User, agent: Agent, tool: Tool) -> Outlook:
    contract = contract_of(tool)
    base = setting(user=user, agent_name=agent.name, channel=Channel.CHAT, subject=None, now=timezone.now(), key="")
    scope = Facts(tool, contract, base, {}).over()
    rules = [rule for rule in rules_for(tool.name) if not rule.spec.shadow and rule.spec.applies(scope.variables)]
    lookups = [{"name": name} for name in contract.state]
    floors = floors_for(Action(requester=user, tool=tool, risk=str(tool.risk), lookups=lookups), agent, tool)
    plain = [rule for rule in rules if rule.spec.when is None]
    ruling = rule_on(scope, plain, floors)
    usually = dict.fromkeys([Effect.CONFIRM] * ruling.needs_requester + [ruling.effect])
    if ruling.effect == Effect.DENY:
        return Outlook([Effect.DENY], [])
    # With its condition taken as true, the gate's own ruling says what each of the others would come to.
    sure = (replace(rule, spec=rule.spec.model_copy(update={"when": None})) for rule in rules if rule.spec.when)
    rulings = [rule_on(scope, [*plain, rule], floors) for rule in sure]
    others = [each.effect for each in rulings] + [Effect.CONFIRM for each in rulings if each.needs_requester]
    return Outlook(list(usually), [each for each in dict.fromkeys(others) if each not in usually])
