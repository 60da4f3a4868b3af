"""Keeping a change that is only typed from being a way to ask about what its author may not read.

With `state.order.total_cents > N` and a few values of N, "would be denied" tells the total. So where a change touches
a condition that reads something hidden, the admin is told that the action may be affected, whether it is or not.
"""

import json
import re
from collections.abc import Iterator, Set
from typing import Any, NamedTuple

from agentdesk.admin.access.abilities import covers
from agentdesk.core import expressions
from agentdesk.core.expressions import history_calls
from approvals.contract.facts import setting_of
from approvals.display.presentation import ActionView
from approvals.models import Action
from approvals.policy.limits import limits_for
from approvals.policy.rules import rules_for
from approvals.policy.specs import Selector
from connectors.models import Tool

_PUBLIC = {"user", "agent", "channel", "now", "tool", "action", "source", "routing", "outside_agent"}


class Condition(NamedTuple):
    definition: str
    """With what it reads of the requester, since a number can be typed there as well."""
    reads: frozenset[str]
    reads_other_actions: bool = False
    """A limit is worked out for every call in its window, and those have state and texts of their own."""


def conditions_on(action: Action) -> Iterator[Condition]:
    if (tool := action.tool) is None:
        return
    user = setting_of(action, action.created_at).variables["user"]
    for rule in rules_for(tool.name):
        if rule.spec.when and covers(rule.spec, tool, action.agent, user["groups"]):
            yield Condition(_about(user, rule.spec), _reads(rule.spec.when))
    for _, _, limit in limits_for(tool.name):
        if covers(limit, tool, action.agent, user["groups"]):
            sources = [source for source in (limit.when, limit.sum) if source]
            beyond_amounts = _reads(*(_without_numbers(source, tool) for source in sources))
            yield Condition(_about(user, limit), _reads(*sources), not beyond_amounts <= _PUBLIC)
    if own := _facts_used(user, json.dumps([tool.contract, tool.call])):
        yield Condition(own, frozenset({"state", "args"}))


def would_tell(view: ActionView, changed: Set[Condition]) -> bool:
    """Whether the outcome of these conditions would tell the viewer something that they may not read."""
    if any(condition.reads_other_actions for condition in changed):
        return True
    action, reads = view.action, {name for condition in changed for name in condition.reads} - _PUBLIC
    if reads and (view.withheld or action.secret_arguments):
        return True
    if not reads - {"args"}:
        return False
    sees_state = view.may_read_live if "state" in action.last_read else view.sees_state
    # The subject is a record too, and the strength of the evidence is measured on the whole collection.
    has_more = action.subject or "evidence" in reads
    return not sees_state or bool(has_more and not view.viewer.reads_as_reviewer(action))


def _facts_used(user: dict[str, Any], text: str) -> str:
    used = {key: value for key, value in user.items() if re.search(rf"\buser\W+{key}\b", text)}
    return json.dumps(used, sort_keys=True) if used else ""


def _about(user: dict[str, Any], spec: Selector) -> str:
    definition = spec.model_dump_json(exclude={"message", "expires_after", "escalate_after"})
    return definition + _facts_used(user, definition)


def _reads(*sources: str) -> frozenset[str]:
    names = {name for source in sources for name in expressions.variables(source)}
    return frozenset({*names, history_calls.ANSWERS} if history_calls.questions(sources) else names)


def _without_numbers(source: str, tool: Tool) -> str:
    """Every admin sees the amount of every action."""
    properties = tool.parameters.get("properties", {})
    numbers = {
        name
        for name, each in properties.items()
        if isinstance(each, dict) and each.get("type") in ("integer", "number")
    }
    return re.sub(r"(?<![\w.])args\.(\w+)", lambda found: "now" if found[1] in numbers else found[0], source)
