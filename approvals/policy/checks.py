"""Mistakes in a rule or a limit that can be found when it is saved. At the gate they would deny every call."""

from collections.abc import Iterator

from django.contrib.auth.models import Group

from agentdesk.core import expressions
from approvals.contract.checks import Known, Problem, known_names, no_such, unknown_names
from approvals.contract.facts import RULE_VARIABLES
from approvals.contract.spec import contract_of
from approvals.models import Agent
from approvals.policy.specs import LimitSpec, RuleSpec
from connectors.models import Tool


def problems(spec: RuleSpec | LimitSpec) -> list[Problem]:
    tools = list(Tool.objects.all())
    found = list(_references(spec, tools))
    covered = [
        tool
        for tool in (
            Tool.objects.filter(agents__name__in=spec.agent).distinct() if spec.agent and not spec.tool else tools
        )
        if (spec.tool is None or tool.name in spec.tool)
        and spec.record_type in (None, tool.record_type)
        and (tool.writes or spec.tool or isinstance(spec, RuleSpec))
    ]
    if isinstance(spec, LimitSpec) and spec.tool and "record" in spec.per:
        nameless = [
            tool for tool in covered if tool.writes and not (contract_of(tool).state or contract_of(tool).record)
        ]
        found += [
            Problem(("per",), f"{tool.name} has no `state` or `record`, so no record to count by.") for tool in nameless
        ]
    sources = {
        "when": expressions.sources(spec.when),
        "sum": expressions.sources(spec.sum) if isinstance(spec, LimitSpec) else [],
        "message": expressions.placeholders(spec.message),
    }
    for key, each in sources.items():
        for source in each:
            found += _on_tools(key, source, covered, are_named=spec.tool is not None)
    return found


def _on_tools(key: str, source: str, tools: list[Tool], *, are_named: bool) -> list[Problem]:
    """An expression must fit each tool that it covers, unless it tells them apart itself by `has()` or `tool`."""
    anything: Known = {**RULE_VARIABLES, "args": None, "state": None, "source": None}
    by_tool = {
        tool.name: list(unknown_names((key,), [source], {**known_names(tool), **RULE_VARIABLES})) for tool in tools
    }
    misfits = {name: found[0] for name, found in by_tool.items() if found}
    is_guarded = key == "message" or "has(" in source or "tool" in expressions.variables(source)
    if not tools or (is_guarded and not are_named and len(misfits) == len(tools)):
        return list(unknown_names((key,), [source], anything))
    if not misfits or (is_guarded and len(misfits) < len(tools)):
        return []
    name, problem = next(iter(misfits.items()))
    hint = " It would deny every call of that tool: name the tools that you mean, or test with has() first."
    message = f"For the tool {name}: {problem.message}" if len(tools) > 1 else problem.message
    return [Problem(problem.path, message + (hint if len(misfits) < len(tools) else ""))]


def _references(spec: RuleSpec | LimitSpec, tools: list[Tool]) -> Iterator[Problem]:
    groups = list(Group.objects.values_list("name", flat=True))
    for key, kind, names in (
        ("tool", "tool", [tool.name for tool in tools]),
        ("agent", "agent", list(Agent.objects.values_list("name", flat=True))),
        ("groups", "group", groups),
        ("reviewed_by", "group", groups),
        ("escalate_to", "group", groups),
    ):
        for name in getattr(spec, key, None) or []:
            yield from no_such((key,), kind, name, names)
