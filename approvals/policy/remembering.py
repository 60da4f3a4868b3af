"""What a call's checks, rules and limits ask about earlier actions, and what follows from the answers."""

from collections.abc import Iterable, Mapping
from typing import Any

from agentdesk.core.expressions import Scope
from agentdesk.core.expressions.history_calls import ANSWERS, Question, questions
from approvals.contract import reading
from approvals.contract.facts import Facts, Unmet, sources_of
from approvals.models import Action
from approvals.policy import history
from approvals.policy.limits import limits_for
from approvals.policy.rules import rules_for
from approvals.policy.specs import Selector


def asked_of(facts: Facts, specs: Iterable[Selector] | None = None) -> list[Question]:
    """By the tool's contract, and by these rules and limits, or else by all that are saved."""
    contract, name = facts.contract, facts.tool.name
    if specs is None:
        specs = [*(rule.spec for rule in rules_for(name)), *(spec for _, _, spec in limits_for(name))]
    in_checks = (source for check in contract.requires for source in sources_of(check))
    return questions([*contract.let.values(), *in_checks, *_sources(specs, facts.over().variables)])


def apply(facts: Facts, scope: Scope, answers: history.Answers) -> tuple[Scope, Unmet | None]:
    """The scope with the answers and each `let` that uses them, and the checks that they fail."""
    knowing = facts.knowing(answers)
    try:
        reading.require_remembering_checks(knowing)
    except Unmet as unmet:
        return scope.plus(**{ANSWERS: answers}), unmet
    return scope.plus(**knowing.whole().variables), None


def replayed(context: Mapping[str, Any], action: Action, specs: Iterable[Selector]) -> Mapping[str, Any]:
    """A pass's context, for other rules. What it was not asked then is answered as of the action's own time."""
    if not (asked := questions(_sources(specs, context))):
        return context
    stored = context.get(ANSWERS, {})
    new = [
        each
        for each in asked
        if each.key not in stored or (stored[each.key]["stopped"] and stored[each.key]["count"] < each.stops_at)
    ]
    found = history.answers(new, action, action.created_at, until=action.created_at)
    return {**context, ANSWERS: {**stored, **found}}


def _sources(specs: Iterable[Selector], context: Mapping[str, Any]) -> list[str]:
    return [source for spec in specs if spec.applies(context) for each in spec.sources().values() for source in each]
