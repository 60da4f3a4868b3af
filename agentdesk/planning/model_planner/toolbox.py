"""The tools that a model is offered, under names that every provider takes, and its calls read back as steps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from agentdesk.core import money
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import suggest
from agentdesk.core.values import digest
from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.plans import Situation
from agentdesk.planning.providers import json_mode
from agentdesk.planning.providers.messages import Offer, ToolCall, Unusable
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.routing.ranking import KEPT_CATALOGUES, nearest
from agentdesk.planning.routing.shortlist import MOST_OFFERED
from agentdesk.planning.steps import STEP, Call, Compute, Start, Step
from connectors import amounts
from connectors import arguments as tool_arguments
from connectors.models import Tool

MOST_TOOLS_WHEN_SMALL = 3
FINDING = "find_"
_IN_PLANS = ("call", "search", "read", "compute", "extract", "compose")
_WIRE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}


@dataclass(frozen=True)
class Builtin:
    """A step that a model is offered as a tool, beside the workspace's own."""

    do: str
    """The kind of step. Its arguments are that step's keys."""
    title: str
    offer: Offer


def _builtin(do: str, name: str, title: str, description: str, required: int, **properties: Any) -> Builtin:
    schema = {"type": "object", "properties": properties, "required": list(properties)[:required]}
    return Builtin(do, title, Offer(name, description, schema))


_PLAN = """Run several steps in one go, in parallel where they are independent. Use it to repeat a call over a list, or
when a step needs an earlier one's result. Each step has an `id` and a `do`, and may have `title`, `when` (a condition)
and `for_each` (a list, whose element is `item`). By `do`: call (tool, arguments), search (query), read (document),
compute (value), extract (text, into: a JSON Schema), compose (template or instructions, using, filename).
`when`, `for_each`, `value` and every string in `arguments` are CEL, so put plain text in single quotes. Other texts
take {{ CEL }}. An earlier result is steps.ID."""

PLAN = _builtin(
    "plan",
    "run_plan",
    "",
    " ".join(_PLAN.split()),
    2,
    goal=_TEXT,
    steps={"type": "array", "items": {"type": "object", "additionalProperties": True}},
)
FIND = _builtin(
    "find", "find_tools", "Look for other tools", "Describe a task, to be offered the tools for it.", 1, task=_TEXT
)
SEARCH = _builtin(
    "search", "search_documents", "Search the documents", "Search the company's documents.", 1, query=_TEXT
)
READ = _builtin(
    "read", "read_document", "Read a document", "Read a whole document or attached file, by name.", 1, document=_TEXT
)
COMPUTE = _builtin(
    "compute",
    "compute",
    "Work out a value",
    "Evaluate a CEL expression over earlier results, such as steps.step_1.total - 500 or "
    "sum(steps.step_2.map(row, row.amount)). Never mix integers and decimals.",
    1,
    value=_TEXT,
)
REPORT = _builtin(
    "compose",
    "write_report",
    "Write a report",
    "Give the user a Markdown file to download. `template` is its whole text.",
    2,
    filename=_TEXT,
    template=_TEXT,
)
ASK = _builtin(
    "ask", "ask_user", "Ask a question", "Ask the user, when a request is ambiguous.", 1, question=_TEXT, choices=_TEXTS
)
HAND_OVER = _builtin(
    "hand_over", "hand_over", "Hand over to a person", "Pass the conversation to a member of staff.", 1, reason=_TEXT
)

BUILTINS = (SEARCH, READ, COMPUTE, REPORT, ASK, HAND_OVER, PLAN, FIND)


class Names:
    """A catalogue as models are told of it."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.capabilities: dict[str, Capability] = {}
        self.wire: dict[tuple[str, bool], str] = {}
        """By the workspace's name, and whether it is a playbook."""
        self._offers: dict[str, tuple[Offer, int]] = {}
        for capability in catalogue.all:
            name, key = capability.name, (capability.name, capability.tool is None)
            if not _WIRE_NAME.fullmatch(name) or name in self.capabilities:
                name = f"t_{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:52]}_{digest(list(key))[:6]}"
            self.capabilities[name], self.wire[key] = capability, name

    def offer(self, name: str) -> tuple[Offer, int]:
        """With the room that it takes."""
        if name not in self._offers:
            offer = Offer(name, _description(self.capabilities[name]), _parameters(self.capabilities[name]))
            self._offers[name] = offer, len(str(offer))
        return self._offers[name]


names_of = lru_cache(maxsize=KEPT_CATALOGUES)(Names)


class Toolbox:
    def __init__(self, situation: Situation, catalogue: Catalogue, ranked: Sequence[str]) -> None:
        """`ranked` has the models' names for the tools that are nearest to the request."""
        self._situation, self.catalogue, self._ranked = situation, catalogue, ranked
        self._names = names_of(catalogue)
        self._named = self._names.capabilities
        off = {HAND_OVER.do} if not situation.agent.options.get("hand_over_to") else set()
        self._builtins = {
            # A workspace's own tool keeps its name.
            f"agentdesk_{each.offer.name}" if each.offer.name in self._named else each.offer.name: each
            for each in BUILTINS
            if each.do not in off
        }

    def offers(self, spec: ModelSpec) -> list[Offer]:
        """The tools already in use, those that the model looked for, then the nearest to the request."""
        most = MOST_TOOLS_WHEN_SMALL if spec.is_small else MOST_OFFERED
        steps = [done.step for done in self._situation.steps]
        first = [step.tool for step in steps if isinstance(step, Call)]
        for done in reversed(self._situation.steps):
            if done.step.id.startswith(FINDING) and isinstance(done.result, dict):
                first += done.result.get("tools", [])
        wire = self._names.wire
        used = [wire[key] for name in first for key in ((name, False), (name, True)) if key in wire]
        ordered = sorted(dict.fromkeys([*self._ranked, *used]), key=lambda name: name not in used)
        offers, room = list[Offer](), spec.room // 3
        for offer, size in map(self._names.offer, ordered[:most]):
            room -= size
            if room > 0 or not offers:
                offers.append(offer)
        wanted = {"search", "hand_over"} if spec.is_small else {each.do for each in BUILTINS}
        wanted -= {"find"} if len(offers) == len(self._named) else set()
        own = [
            each.offer if name == each.offer.name else replace(each.offer, name=name)
            for name, each in self._builtins.items()
            if each.do in wanted
        ]
        # In a fixed order, so that providers can reuse the start of a prompt that they have seen.
        return sorted(offers, key=lambda offer: offer.name) + own

    def writes(self, step: Step) -> bool:
        capability = self._capability(step)
        return capability is not None and capability[1].writes

    def _capability(self, step: Step) -> tuple[str, Capability] | None:
        if not isinstance(step, Call | Start):
            return None
        name = self._names.wire.get((step.tool, False) if isinstance(step, Call) else (step.playbook, True))
        return (name, self._named[name]) if name else None

    def call_of(self, step: Step) -> ToolCall | None:
        """The step as the call that would have made it."""
        if isinstance(step, Call | Start):
            found = self._capability(step)
            return ToolCall(found[0], step.arguments if isinstance(step, Call) else step.inputs) if found else None
        do = FIND.do if step.id.startswith(FINDING) else step.do
        for name, builtin in self._builtins.items():
            if builtin.do == do:
                keys = step.model_dump(mode="json", include=set(builtin.offer.parameters["properties"]))
                return ToolCall(name, {"task": step.title} if builtin is FIND else keys)
        return None

    def steps_of(self, call: ToolCall, step_id: str) -> tuple[list[Step], str]:
        """The steps that a call asks for, and the goal if it gives one. Raises Unusable."""
        arguments = json_mode.parsed(call.arguments)
        if call.name in self._named:
            return [_checked(self._named[call.name], arguments, step_id)], ""
        if (builtin := self._builtins.get(call.name)) is None:
            hint = suggest(call.name, [*self._named, *self._builtins]) or "Use one of those offered."
            raise Unusable(f"There is no tool {call.name[:80]}. {hint}", fault="asked for a tool that it does not have")
        if builtin is PLAN:
            return self._plan(arguments.get("steps")), str(arguments.get("goal", ""))[:300]
        return [self._own(builtin, arguments, step_id)], ""

    def _own(self, builtin: Builtin, arguments: dict[str, Any], step_id: str) -> Step:
        if builtin is FIND:
            task = str(arguments.get("task", ""))[:200]
            names = [repr(each.name) for each, _ in nearest(task, self.catalogue, 8)]
            return Compute(id=f"{FINDING}{step_id}", title=f"Find tools: {task}", value={"tools": names})
        keys = {name: value for name, value in arguments.items() if name in builtin.offer.parameters["properties"]}
        step = _step({**keys, "do": builtin.do, "id": step_id, "title": builtin.title, "verbatim": True})
        _check_needs(step, {done.step.id for done in self._situation.steps})
        return step

    def _plan(self, written: Any) -> list[Step]:
        if not isinstance(written, list) or not written or not all(isinstance(each, dict) for each in written):
            raise Unusable("`steps` must be a list of step objects.")
        known, steps = {done.step.id for done in self._situation.steps}, []
        for each in written:
            step = _step(each)
            if step.do not in _IN_PLANS or step.id in known:
                raise Unusable(f"Step {step.id} needs a new id, and a `do` out of {', '.join(_IN_PLANS)}.")
            if isinstance(step, Call):
                if (capability := self._named.get(step.tool)) is None or capability.tool is None:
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


def _checked(capability: Capability, arguments: dict[str, Any], step_id: str) -> Step:
    """The gate checks the arguments again. Checking here lets the model correct them before anyone is troubled."""
    schema = {"properties": {}, **capability.parameters}
    arguments = tool_arguments.without_idle_nulls(arguments, schema, capability.parameters)
    try:
        like = {key: getattr(capability.tool, key) for key in ("call", "contract", "risk") if capability.tool}
        tool_arguments.validate(Tool(name=capability.name, parameters=capability.parameters, **like), arguments)
    except InvalidInput as error:
        raise Unusable(f"The arguments of {capability.name} are wrong. {error}") from None
    if capability.tool is None:
        return Start(id=step_id, title=capability.label, playbook=capability.name, inputs=arguments, verbatim=True)
    return Call(id=step_id, title=capability.label, tool=capability.name, arguments=arguments, verbatim=True)


def _description(capability: Capability) -> str:
    kind = " It runs a whole procedure." if capability.tool is None else " It makes a change." * capability.writes
    return (capability.description or f"{capability.label}.")[:1000] + kind


def _parameters(capability: Capability) -> dict[str, Any]:
    properties = dict(capability.parameters.get("properties", {}))
    for name, schema in properties.items():
        if isinstance(schema, dict) and schema.get("format") in ("cents", "money", "text", "markdown"):
            properties[name] = {key: value for key, value in schema.items() if key not in ("format", "currency")}
        if isinstance(schema, dict) and (unit := _unit_in_words(name, capability)):
            properties[name] = {**properties[name], "description": f"{unit} {schema.get('description', '')}".strip()}
    return {**capability.parameters, "type": "object", "properties": properties}


def _unit_in_words(name: str, capability: Capability) -> str:
    schema = capability.properties[name]
    parameters = amounts.schema_of(capability.tool) if capability.tool else capability.parameters
    if (unit := money.unit_of(name, schema, amounts.currency_of(parameters))) is None:
        return ""
    if money.currency_key(capability.properties, name) and not money.declared(name, schema):
        return "In the currency's smallest unit: cents, but whole yen." if unit.is_minor else "In whole currency units."
    if not unit.is_minor or not unit.places:
        return f"In {unit.currency}."
    smallest = "cents" if unit.places == 2 else "minor units"
    return f"In {smallest}, which is the amount in {unit.currency} times {10**unit.places}."
