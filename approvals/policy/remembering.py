"""What a call's checks, rules and limits ask about earlier actions, and what follows from the answers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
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
from connectors.names import name_today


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
    stored = {question.key: answer for question, answer in by_todays_names(context.get(ANSWERS, {}), action).items()}
    new = [
        each
        for each in asked
        if each.key not in stored or (stored[each.key]["stopped"] and stored[each.key]["count"] < each.stops_at)
    ]
    found = history.answers(new, action, action.created_at, until=action.created_at)
    return {**context, ANSWERS: {**stored, **found}}


def by_todays_names(stored: history.Answers, action: Action) -> dict[Question, dict[str, Any]]:
    """A pass's answers, by questions that call each tool by the name that it has today."""
    found = {}
    for key, answer in stored.items():
        question = Question.of(key)
        tools = sorted(name_today("tool", name, action.created_at) for name in question.tools)
        found[replace(question, tools=tuple(tools))] = answer
    return found


def _sources(specs: Iterable[Selector], context: Mapping[str, Any]) -> list[str]:
    return [source for spec in specs if spec.applies(context) for each in spec.sources().values() for source in each]
