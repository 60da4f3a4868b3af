"""Mistakes in a rule or a limit that can be found when it is saved. At the gate they would deny every call."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from django.contrib.auth.models import Group

from agentdesk.core import expressions, snapshot
from approvals.contract import questions
from approvals.contract.checks import MAY_REMEMBER, Known, Problem, known_names, missing_fields, no_such, unknown_names
from approvals.contract.facts import RULE_VARIABLES
from approvals.contract.spec import contract_of
from approvals.models import Agent
from approvals.policy.specs import LimitSpec, RuleSpec
from connectors.models import Tool

_REFERENCES = {"tool": "tool", "agent": "agent", "groups": "group", "reviewed_by": "group", "escalate_to": "group"}


class _Coverage:
    """The tools that a rule covers, indexed by the names that they know, so that no expression is tried on each."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools = list(tools)
        self.known = [{**known_names(tool), **RULE_VARIABLES, **MAY_REMEMBER} for tool in self.tools]
        self._places: dict[tuple[str | None, ...], set[int]] = {}
        """By variable, and by variable and field. The field None stands for any."""
        for place, known in enumerate(self.known):
            for variable, fields in known.items():
                for key in [(variable,), *((variable, field) for field in ([None] if fields is None else fields))]:
                    self._places.setdefault(key, set()).add(place)

    def misfits(self, source: str) -> set[int]:
        """The places of the tools on which `expressions.check` refuses this expression."""
        everywhere = set(range(len(self.tools)))
        fitting = set(everywhere)
        for variable in expressions.variables(source):
            fitting &= self._places.get((variable,), set())
            for field in expressions.fields(source, variable):
                fitting &= self._places.get((variable, field), set()) | self._places.get((variable, None), set())
        if "state" in expressions.variables(source):
            fitting = {place for place in fitting if not any(missing_fields(source, self.known[place]))}
        # Whatever else is wrong with it, such as an unknown function, is wrong for all tools alike.
        if fitting and any(unknown_names((), [source], self.known[min(fitting)])):
            return everywhere
        return everywhere - fitting


def problems(spec: RuleSpec | LimitSpec) -> list[Problem]:
    found = list(_references(spec))
    if spec.tool:
        named = Tool.objects.filter(name__in=spec.tool)
        covered = _Coverage(tool for tool in named if spec.record_type in (None, tool.record_type))
    else:
        covered = _unnamed(frozenset(spec.agent or ()), spec.record_type, isinstance(spec, LimitSpec))
    if isinstance(spec, LimitSpec) and spec.tool and "record" in spec.per:
        nameless = [
            tool for tool in covered.tools if tool.writes and not (contract_of(tool).state or contract_of(tool).record)
        ]
        found += [
            Problem(("per",), f"{tool.name} has no `state` or `record`, so no record to count by.") for tool in nameless
        ]
    if spec.when and re.fullmatch(r"times_\w+\([^()]*\)", spec.when.strip()):
        found.append(Problem(("when",), f"`{spec.when}` is a number. Compare it, as in `{spec.when} > 0`."))
    # A condition that tells tools apart itself may be meant for only those that have a record.
    askers = [] if spec.when and "tool" in expressions.variables(spec.when) else covered.tools
    for key, each in spec.sources().items():
        for source in each:
            found += [Problem((key,), why) for why in islice(questions.mistakes(source, askers), 1)]
            found += _on_tools(key, source, covered, are_named=spec.tool is not None)
    return found


@snapshot.kept
def _unnamed(agents: frozenset[str], record_type: str | None, only_writes: bool) -> _Coverage:
    tools = Tool.objects.filter(agents__name__in=agents).distinct() if agents else Tool.objects.all()
    return _Coverage(
        tool for tool in tools if record_type in (None, tool.record_type) and (tool.writes or not only_writes)
    )


def _on_tools(key: str, source: str, covered: _Coverage, *, are_named: bool) -> list[Problem]:
    """An expression must fit each tool that it covers, unless it tells them apart itself by `has()` or `tool`."""
    anything: Known = {**RULE_VARIABLES, **MAY_REMEMBER, "args": None, "state": None, "source": None}
    tools, misfits = covered.tools, covered.misfits(source)
    is_guarded = key == "message" or "has(" in source or "given(" in source or "tool" in expressions.variables(source)
    if not tools or (is_guarded and not are_named and len(misfits) == len(tools)):
        return list(unknown_names((key,), [source], anything))
    if not misfits or (is_guarded and len(misfits) < len(tools)):
        return []
    first = min(misfits)
    problem = next(unknown_names((key,), [source], covered.known[first]))
    hint = " It would deny every call of that tool: name the tools that you mean, or test with has() first."
    message = f"For the tool {tools[first].name}: {problem.message}" if len(tools) > 1 else problem.message
    return [Problem(problem.path, message + (hint if len(misfits) < len(tools) else ""))]


def _references(spec: RuleSpec | LimitSpec) -> Iterator[Problem]:
    for key, kind in _REFERENCES.items():
        for name in getattr(spec, key, None) or []:
            yield from no_such((key,), kind, name, _names()[kind])


@snapshot.kept
def _names() -> dict[str, dict[str, None]]:
    rows = {"tool": Tool.objects, "agent": Agent.objects, "group": Group.objects}
    return {kind: dict.fromkeys(each.values_list("name", flat=True)) for kind, each in rows.items()}
