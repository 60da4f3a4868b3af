"""The tools that a model is offered, and its calls read back as steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import suggest
from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.model_planner.names import names_of
from agentdesk.planning.model_planner.own_tools import BUILTINS, FIND, HAND_OVER, MANAGE, PLAN, PREVIEW, SEARCH, Builtin
from agentdesk.planning.model_planner.routes import Routed
from agentdesk.planning.plans import Situation
from agentdesk.planning.providers import json_mode
from agentdesk.planning.providers.messages import Offer, ToolCall, Unusable
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.routing.ranking import nearest
from agentdesk.planning.routing.shortlist import MOST_OFFERED
from agentdesk.planning.steps import STEP, Call, Compute, Preview, Start, Step
from connectors import arguments as tool_arguments
from connectors.models import Tool

MOST_TOOLS_WHEN_SMALL = 3
FINDING = "find_"
# With our own, that stays under the 128 that OpenAI takes.
_MOST_TOOLS = 100
_LIKELY = 5
_IN_PLANS = ("call", "search", "read", "compute", "extract", "compose")


class Toolbox:
    def __init__(self, situation: Situation, catalogue: Catalogue, route: Routed) -> None:
        self._situation, self.catalogue, self._route = situation, catalogue, route
        self._names = names_of(catalogue)
        self.named = self._names.capabilities
        off = {HAND_OVER.do} if not situation.agent.options.get("hand_over_to") else set()
        off |= set() if any(each.writes for each in catalogue.all) else {PREVIEW.do, MANAGE.do}
        self._builtins = {
            # A workspace's own tool keeps its name.
            f"agentdesk_{each.offer.name}" if each.offer.name in self.named else each.offer.name: each
            for each in BUILTINS
            if each.do not in off
        }

    def offers(self, spec: ModelSpec) -> list[Offer]:
        """In a fixed order, so that providers can reuse the start of a prompt that they have seen."""
        chosen = self._chosen(spec)
        wanted = {SEARCH.do, HAND_OVER.do} if spec.is_small else {each.do for each in BUILTINS}
        wanted -= {FIND.do} if len(chosen) == len(self.named) else set()
        wanted |= {MANAGE.do} if any(each.may_withdraw for each in self._situation.requests) else set()
        own = [
            each.offer if name == each.offer.name else replace(each.offer, name=name)
            for name, each in self._builtins.items()
            if each.do in wanted
        ]
        return [self._names.offer(name)[0] for name in sorted(chosen)] + own

    def _chosen(self, spec: ModelSpec) -> list[str]:
        """All the tools if they fit. Otherwise those of the call before, for as long as they hold what is needed."""
        in_use, ranked = self._in_use(), self._route.tools
        if spec.is_small:
            return self._fitting([*in_use, *ranked], MOST_TOOLS_WHEN_SMALL, spec)
        if len(everything := self._fitting(list(self.named), _MOST_TOOLS, spec)) == len(self.named):
            return everything
        notes = [self._situation.remembered, *(turn.remembered for turn in reversed(self._situation.turns))]
        before = next(
            ([name for name in each["offered"] if name in self.named] for each in notes if "offered" in each), []
        )
        needed = [*in_use, *([] if self._route.is_follow_up else ranked[:_LIKELY])]
        if before and set(needed) <= set(before) and len(self._fitting(before, MOST_OFFERED, spec)) == len(before):
            return before
        discussed = [each.tool for turn in reversed(self._situation.turns) for each in turn.references]
        return self._fitting([*needed, *self._wire_names(discussed), *ranked, *before], MOST_OFFERED, spec)

    def _in_use(self) -> list[str]:
        """Those that this run has called, and those that the model looked for."""
        steps = self._situation.steps
        names = [done.step.tool for done in steps if isinstance(done.step, Call | Preview)]
        for done in reversed(steps):
            if done.step.id.startswith(FINDING) and isinstance(done.result, dict):
                names += done.result.get("tools", [])
        return list(self._wire_names(names))

    def _wire_names(self, names: Sequence[str]) -> Iterator[str]:
        wire = self._names.wire
        return (wire[key] for name in names for key in ((name, False), (name, True)) if key in wire)

    def _fitting(self, names: Sequence[str], most: int, spec: ModelSpec) -> list[str]:
        found, room = list[str](), spec.room // 3
        for name in list(dict.fromkeys(names))[:most]:
            room -= self._names.offer(name)[1]
            if room > 0 or not found:
                found.append(name)
        return found

    def writes(self, step: Step) -> bool:
        capability = self.capability(step)
        return capability is not None and capability.writes and not isinstance(step, Preview)

    def capability(self, step: Step) -> Capability | None:
        return self.named.get(self._wire_name(step))

    def _wire_name(self, step: Step) -> str:
        if isinstance(step, Call | Preview):
            return self._names.wire.get((step.tool, False), "")
        return self._names.wire.get((step.playbook, True), "") if isinstance(step, Start) else ""

    def call_of(self, step: Step) -> ToolCall | None:
        """The step as the call that would have made it."""
        if isinstance(step, Call | Start):
            name = self._wire_name(step)
            return ToolCall(name, step.arguments if isinstance(step, Call) else step.inputs) if name else None
        do = FIND.do if step.id.startswith(FINDING) else step.do
        for name, builtin in self._builtins.items():
            if builtin.do == do:
                keys = step.model_dump(mode="json", include=set(builtin.offer.parameters["properties"]))
                keys |= {"tool": self._wire_name(step)} if builtin is PREVIEW else {}
                return ToolCall(name, {"task": step.title} if builtin is FIND else keys)
        return None

    def steps_of(self, call: ToolCall, step_id: str) -> tuple[list[Step], str]:
        """The steps that a call asks for, and the goal if it gives one. Raises Unusable."""
        arguments = json_mode.parsed(call.arguments)
        if call.name in self.named:
            return [_use(self.named[call.name], arguments, step_id)], ""
        if (builtin := self._builtins.get(call.name)) is None:
            hint = suggest(call.name, [*self.named, *self._builtins]) or "Use one of those offered."
            raise Unusable(f"There is no tool {call.name[:80]}. {hint}", fault="asked for a tool that it does not have")
        if builtin is PLAN:
            return self._plan(arguments.get("steps")), str(arguments.get("goal", ""))[:300]
        return [self._own(builtin, arguments, step_id)], ""

    def _own(self, builtin: Builtin, arguments: dict[str, Any], step_id: str) -> Step:
        if builtin is FIND:
            task = str(arguments.get("task", ""))[:200]
            names = [repr(each.name) for each, _ in nearest(task, self.catalogue, 8)]
            return Compute(id=f"{FINDING}{step_id}", title=f"Find tools: {task}", value={"tools": names})
        if builtin is PREVIEW:
            return self._preview(str(arguments.get("tool")), json_mode.parsed(arguments.get("arguments")), step_id)
        listed = builtin.offer.parameters["properties"]
        keys = {name: value for name, value in arguments.items() if name in listed and value is not None}
        step = _step({**keys, "do": builtin.do, "id": step_id, "title": builtin.title, "verbatim": True})
        _check_needs(step, {done.step.id for done in self._situation.steps})
        return step

    def _preview(self, name: str, arguments: dict[str, Any], step_id: str) -> Preview:
        capability = self.named.get(name)
        if capability is None or capability.tool is None or not capability.writes:
            raise Unusable(f"{name[:80]} cannot be previewed. Name a tool that makes one change.")
        title, checked = f"Check: {capability.label}", _checked(capability, arguments)
        return Preview(id=step_id, title=title, tool=capability.name, arguments=checked, verbatim=True)

    def _plan(self, written: Any) -> list[Step]:
        if not isinstance(written, list) or not written or not all(isinstance(each, dict) for each in written):
            raise Unusable("`steps` must be a list of step objects.")
        known, steps = {done.step.id for done in self._situation.steps}, []
        for each in written:
            step = _step(each)
            if step.do not in _IN_PLANS or step.id in known:
                raise Unusable(f"Step {step.id} needs a new id, and a `do` out of {', '.join(_IN_PLANS)}.")
            if isinstance(step, Call):
                if (capability := self.named.get(step.tool)) is None or capability.tool is None:
                    raise Unusable(f"There is no tool {step.tool}.", fault="asked for a tool that it does not have")
                step = step.model_copy(update={"tool": capability.name, "title": step.title or capability.label})
            _check_needs(step, known)
            known.add(step.id)
            steps.append(step)
        return steps


def _step(keys: Mapping[str, Any]) -> Step:
    try:
        return STEP.validate_python(keys)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc'][1:]))}: {each['msg']}" for each in error.errors()[:3])
        raise Unusable(f"The arguments are wrong. {'; '.join(problems)}") from None


def _check_needs(step: Step, known: set[str]) -> None:
    if unknown := sorted(step.needs() - known):
        raise Unusable(f"There is no earlier step {unknown[0]}. The steps are: {', '.join(sorted(known)) or 'none'}.")


def _checked(capability: Capability, arguments: dict[str, Any]) -> dict[str, Any]:
    """The gate checks the arguments again. Checking here lets the model correct them before anyone is troubled."""
    schema = {"properties": {}, **capability.parameters}
    arguments = dict(tool_arguments.without_idle_nulls(arguments, schema, capability.parameters))
    try:
        like = {key: getattr(capability.tool, key) for key in ("call", "contract", "risk") if capability.tool}
        tool_arguments.validate(Tool(name=capability.name, parameters=capability.parameters, **like), arguments)
    except InvalidInput as error:
        raise Unusable(f"The arguments of {capability.name} are wrong. {error}") from None
    return arguments


def _use(capability: Capability, given: dict[str, Any], step_id: str) -> Step:
    arguments = _checked(capability, given)
    if capability.tool is None:
        return Start(id=step_id, title=capability.label, playbook=capability.name, inputs=arguments, verbatim=True)
    return Call(id=step_id, title=capability.label, tool=capability.name, arguments=arguments, verbatim=True)
