"""A step's card, for each kind of step that a playbook can have."""

import re
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from django.utils.functional import cached_property
from pydantic import ValidationError

from agentdesk.admin.builder import Condition, Field, Value, Wording
from agentdesk.admin.forms.fields import Checkboxes, Several
from agentdesk.admin.playbooks import inputs, order, values
from agentdesk.admin.playbooks.cards import REDRAWS, Card, Plan, choice, put, unused
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import syntax
from agentdesk.planning.steps import STEP
from agentdesk.runs.playbooks import results
from approvals.contract.spec import open_parameters
from approvals.text import wording
from connectors import schemas
from connectors.finding import tool_named
from connectors.forms import Flag, Lines, Number, Text
from connectors.models import Tool


@dataclass(frozen=True)
class Offer:
    """Something that can be added as a step."""

    kind: str
    title: str
    icon: str
    hint: str
    blank: dict[str, Any] | None = None


_KINDS = {
    offer.kind: offer
    for offer in (
        Offer("require", "Check a condition", "shield-check", "Stop unless it holds.", {"that": ""}),
        Offer("answer", "Answer", "message-square", "Reply in the chat.", {"text": ""}),
        Offer("ask", "Ask a question", "message-circle-question-mark", "Wait for the reply.", {"question": ""}),
        Offer("compute", "Work out a value", "calculator", "Add, subtract or join values.", {"value": ""}),
        Offer("search", "Search the documents", "search", "Find passages.", {"query": ""}),
        Offer("read", "Read a document", "file-text", "Take its whole text.", {"document": ""}),
        Offer("compose", "Write a text", "file-pen-line", "From a template, or by a model.", {}),
        Offer("extract", "Pick out details", "scan-text", "Or classify a text.", {"text": "", "into": {}}),
        Offer("form", "Offer a form", "text-cursor-input", "For the person to submit.", {"tool": ""}),
        Offer("hand_over", "Hand over to a person", "user-round", "Put the chat in the staff queue.", {}),
    )
}
_USUAL = 4
# A step's texts: the label, the hint, and whether it has to be filled in.
_TEXTS = {
    "message": ("If it does not hold, stop and say", "", False),
    "text": ("Text", "", True),
    "question": ("Question", "", True),
    "query": ("Search for", "", True),
    "document": ("Document", "Its name, or that of a file attached to the chat.", True),
    "template": ("Text", "With instructions too, this is used when the agent has no working model.", False),
    "instructions": ("Instructions for a model", "", False),
    "filename": ("File name", "With one, such as report.md, the text can be downloaded.", False),
    "reason": ("Reason", "For the member of staff who takes over.", False),
}
_ARGUMENT = "argument-"


def offers(plan: Plan) -> dict[str, list[Offer]]:
    tools = sorted(plan.agent.tools.all() if plan.agent else (), key=lambda tool: tool.shown_name)
    calls = [Offer(f"call {tool.name}", tool.shown_name, _icon_of(tool), tool.description) for tool in tools]
    kinds = list(_KINDS.values())
    return {
        "Usual steps": kinds[:_USUAL],
        "Look something up": [offer for offer, tool in zip(calls, tools, strict=True) if not tool.writes],
        "Make a change": [offer for offer, tool in zip(calls, tools, strict=True) if tool.writes],
        "Other steps": kinds[_USUAL:],
    }


def _icon_of(tool: Tool | None) -> str:
    return "pencil" if tool and tool.writes else "eye"


def _parameters(tool: Tool | None) -> dict[str, Any]:
    """The arguments that a step can give."""
    schema = open_parameters(tool) if tool else {}
    return schemas.properties(schemas.parts(schema, schema))


class StepCard(Card):
    key = "steps"

    def __init__(self, plan: Plan, place: int, data: Any = None) -> None:
        super().__init__(plan, place, data)
        self.written = step = plan.steps[place]
        self.name, self.do, self.heading = step["id"], step["do"], order.title_of(step)
        self.tool = tool_named(step["tool"]) if "tool" in step else None
        self.icon = _icon_of(self.tool) if self.do == "call" else _KINDS[self.do].icon
        self.tone = "warning" if order.writes(step) else "info" if self.do == "require" else ""
        self.askable: list[str] = []

    @classmethod
    def can_show(cls, value: Any) -> bool:
        """An unfinished step is fine, as long as each of its keys holds the right type of thing."""
        if not isinstance(value, list):
            return False
        for step in value:
            try:
                STEP.validate_python(step)
            except ValidationError as error:
                if {each["type"] for each in error.errors()} - {"value_error", "string_too_short"}:
                    return False
            if step["do"] not in ("call", *_KINDS) or not inputs.InputCard.can_show(step.get("into", {})):
                return False
        return len({step["id"] for step in value}) == len(value)

    @classmethod
    def insert(cls, plan: Plan, place: int, kind: str) -> None:
        do, _, name = kind.partition(" ")
        if do == "call" and (tool := tool_named(name)):
            same = [each for each in _parameters(tool) if _is_like(plan, tool, each)]
            keys = {"tool": name, "arguments": {each: syntax.selected("inputs", each) for each in same}}
        elif do in _KINDS:
            keys, name = {"title": _KINDS[do].title, **deepcopy(_KINDS[do].blank or {})}, do
        else:
            raise InvalidInput("There is no such kind of step.")
        name = unused(inputs.identifier(name, "step"), [step["id"] for step in plan.steps])
        order.add(plan.steps, place, {"id": name, "do": do, **keys})

    def remove(self) -> None:
        order.remove(self.plan.steps, self.place)

    def ask_for(self, field: str) -> None:
        """Make an argument an input of the playbook."""
        if self.tool and (argument := field.removeprefix(_ARGUMENT)) in _parameters(self.tool):
            with order.kept(self.plan.steps):
                source = f"inputs.{inputs.take_from(self.plan, self.tool, argument)}"
                self.written["arguments"] = {**self.written.get("arguments", {}), argument: source}

    @cached_property
    def _words(self) -> values.Words:
        return values.Words(values.fields_for(self.plan, self.place, order.uses(self.written, "steps")))

    @property
    def summary(self) -> str:
        step, words = self.written, self._words
        if step.get("verbatim"):
            return "Its values are written in YAML."
        if "tool" in step:
            said = [self._said(name, shape) for name, shape in step.get("arguments", {}).items()]
            return " · ".join(
                [self.tool.shown_name, *said] if self.tool and self.tool.shown_name != self.heading else said
            )
        if self.do in ("require", "compute"):
            return words.condition(step["that"]) if self.do == "require" else words.value(step["value"])
        return words.text(next(filter(None, map(step.get, order.SPECS[self.do].templates)), ""))

    def _said(self, argument: str, shape: Any) -> str:
        label, value = self._label(argument), self._words.value(shape, self._target(argument).type)
        return f"{label} as given" if value == label and str(shape).startswith("inputs") else f"{label}: {value}"

    @property
    def badges(self) -> list[str]:
        step, waited = self.written, order.waits(self.plan.steps[: self.place + 1])[self.name]
        found = [f"Repeats over: {self._words.value(step['for_each'])}"] if step.get("for_each") else []
        found += [f"Only if {self._words.condition(step['when'])}"] if step.get("when") is not None else []
        found += ["May fail"] if step.get("optional") else []
        passed = [each for each in self.plan.steps[: self.place] if each["id"] not in waited and order.holds_up(each)]
        return found + [f"Does not wait for “{order.title_of(each)}”" for each in passed[-2:]]

    def add_fields(self) -> None:
        step, fields = self.written, values.fields_for(self.plan, self.place)
        if "tool" in step:
            tools = self.plan.agent.tools.all() if self.plan.agent else ()
            names = {"": "Choose…"} if self.tool is None else {}
            names |= {tool.name: tool.shown_name for tool in tools}
            self.add("tool", "Tool", choice(names, step["tool"], REDRAWS), step["tool"], needed=True)
        if not step.get("verbatim"):
            self._add_own_fields(fields)
            self._tell_of_unknown_replies()
        self.add("title", "Name of the step", Text(), step.get("title"), "People see it in the plan.")
        self.fields["title"].widget.attrs["placeholder"] = order.title_of({**step, "title": ""})
        self._add_options(fields)

    def _add_own_fields(self, fields: list[Field]) -> None:
        step, given = self.written, self.written.get("arguments", {})
        required = set(self.tool.parameters.get("required", [])) if self.tool and self.do == "call" else set()
        listed = _parameters(self.tool)
        for name in {**listed, **given}:
            schema = listed.get(name)
            is_needed = name in required and not (isinstance(schema, dict) and "default" in schema)
            label = self._label(name) + ("" if is_needed else " (optional)")
            source = values.as_source(given[name]) if name in given else ""
            self.add(_ARGUMENT + name, label, Value(fields=fields, target=self._target(name)), source, needed=is_needed)
            self.askable += [_ARGUMENT + name] if schema and not source.startswith("inputs") else []
        if self.do == "require":
            self.add("that", "Go on only if", Condition(fields=fields), step["that"], needed=True)
        if self.do == "compute":
            self.add("value", "Value", Value(fields=fields), values.as_source(step["value"]), needed=True)
        for name in order.SPECS[self.do].templates:
            label, hint, is_needed = _TEXTS[name]
            self.add(name, label, Wording(fields=fields), step.get(name), hint, needed=is_needed)
        if self.do == "ask":
            self.add("choices", "Choices (optional)", Lines(), step.get("choices"), "One on each line.")
        if self.do == "search":
            offered = (
                {each.name: each.shown_name for each in self.plan.agent.collections.all()} if self.plan.agent else {}
            )
            chosen = order.listed(step.get("collections", []))
            self._add_ticks("collections", "In", offered, chosen, "With none ticked, all of the agent's.")
            self.add("limit", "At most this many passages", Number(), step.get("limit", 6))
        if self.do == "compose":
            self._add_ticks("using", "What the model may draw on", self._drawn_on(), list(step.get("using", {})))
        if self.do == "extract":
            hint = "One on each line. To classify, list the choices after a colon, like “Mood: happy, angry”."
            self.add("into", "Details to pick out", Lines(), list(_details(step["into"])), hint, needed=True)
            self.add("instructions", "Instructions for a model (optional)", Text(), step.get("instructions"))

    def _add_options(self, fields: list[Field]) -> None:
        step, usual = self.written, set(self.fields)
        lists = {
            each.source: each.group if each.group.endswith(each.label) else f"{each.group}: {each.label}"
            for each in fields
            if each.type.kind in ("list", "unknown") and not each.source.startswith(("item", "user"))
        }
        repeats = values.as_source(step["for_each"]) if step.get("for_each") else ""
        self.add("for_each", "Repeat for each of", choice({"": "Do not repeat", **lists}, repeats, REDRAWS), repeats)
        self.add("when", "Skip it unless", Condition(fields=fields), step.get("when"))
        self.add("optional", "If it fails or is refused, go on without it", Flag(), step.get("optional", False))
        if self.place and self.do != "answer":
            above = {each["id"]: order.title_of(each) for each in self.plan.steps[: self.place]}
            hint = "It also waits for the steps whose results it uses, and for all that those wait for."
            self._add_ticks("after", "Wait for", above, order.after(step), hint)
        self.folded = [name for name in self.fields if name not in usual]

    def _add_ticks(self, name: str, label: str, offered: dict[str, str], chosen: list[str], hint: str = "") -> None:
        choices = {**{each: each for each in chosen}, **offered}
        in_order = [(each, choices[each]) for each in {**offered, **choices}]
        self.add(name, label, Several(widget=Checkboxes(choices=in_order)), chosen, hint)

    def _drawn_on(self) -> dict[str, str]:
        above = {step["id"]: order.title_of(step) for step in self.plan.steps[: self.place] if step["do"] != "require"}
        return {
            "inputs": "The inputs",
            **({"item": "The current item"} if self.written.get("for_each") else {}),
            **above,
        }

    def _tell_of_unknown_replies(self) -> None:
        reads = (step for step in self.plan.steps[: self.place] if step["do"] == "call" and not order.writes(step))
        if unknown := [f"“{order.title_of(step)}”" for step in reads if not results.of_step(step)]:
            self.hint = (
                f"The fields of {' and '.join(unknown)} cannot be picked, because its tool does not say what it"
                " returns. That is set on the tool's page."
            )

    def _label(self, argument: str) -> str:
        schema = wording.field_schema(self.tool.parameters, argument) if self.tool else {}
        return re.sub(r"(?i)\bid\b", "ID", wording.label(argument, schema))

    def _target(self, argument: str) -> Field:
        return values.target_of(self.tool, argument) if self.tool else Field(source="", label="", type=values.ANY)

    def apply(self, edited: dict[str, Any]) -> None:
        if "after" in edited:
            put(self.written, "after", edited.pop("after"))
        with order.kept(self.plan.steps, placed=[self.written] if "tool" in edited else []):
            for name, value in edited.items():
                self._set(name, value)
            if "tool" in edited:
                known, given = _parameters(tool_named(self.written["tool"])), self.written.get("arguments", {})
                put(self.written, "arguments", {name: shape for name, shape in given.items() if name in known})

    def _set(self, name: str, value: Any) -> None:
        step = self.written
        if name.startswith(_ARGUMENT):
            put(step.setdefault("arguments", {}), name.removeprefix(_ARGUMENT), value)
        elif name == "using":
            sources = {each: each if each in ("inputs", "item") else f"steps.{each}" for each in value or []}
            put(step, name, {each: step.get(name, {}).get(each, source) for each, source in sources.items()})
        elif name == "into":
            step[name] = _schema_of(value or [], step[name])
        elif order.SPECS[self.do].model_fields[name].is_required():
            step[name] = value or ""
        elif name == "limit" and not isinstance(value, int | None):
            self.add_error(name, "Enter a whole number from 1 to 20.")
        else:
            put(step, name, value)

    def field_at(self, path: tuple[str | int, ...]) -> str:
        return f"{_ARGUMENT}{path[1]}" if len(path) > 1 and path[0] == "arguments" else super().field_at(path)


def _is_like(plan: Plan, tool: Tool, argument: str) -> bool:
    """Whether the input of the argument's name holds the same kind of value, in the same unit."""
    ours, theirs = (wording.field_schema(schema, argument) for schema in (plan.inputs, tool.parameters))
    return bool(ours) and all(ours.get(key) == theirs.get(key) for key in ("type", "format", "currency"))


def _details(schema: dict[str, Any]) -> dict[str, str]:
    """Each property's line, with its name."""
    lines = {}
    for name, each in schema.get("properties", {}).items():
        choices = ", ".join(map(str, each.get("enum", [])))
        lines[wording.label(name, each) + (choices and f": {choices}")] = name
    return lines


def _schema_of(lines: list[str], before: dict[str, Any]) -> dict[str, Any]:
    """A detail keeps its name and whatever else was written of it, as long as it keeps its label."""
    names, found = {line.partition(":")[0]: name for line, name in _details(before).items()}, dict[str, Any]()
    for line in lines:
        label, _, choices = (part.strip() for part in line.partition(":"))
        name = names.get(label) or unused(inputs.identifier(label, "detail"), [*found, *names.values()])
        found[name] = dict(before.get("properties", {}).get(name, {"type": "string", "title": label}))
        if line not in _details(before):
            put(found[name], "enum", [each.strip() for each in choices.split(",") if each.strip()])
    required = [name for name in found if name in before.get("required", []) or name not in names.values()]
    return {**before, "type": "object", "properties": found, "required": required}
