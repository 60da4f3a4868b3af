"""An input's card: one property of the playbook's JSON Schema."""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from django.http import QueryDict
from django.utils.text import slugify

from agentdesk.admin.playbooks import order
from agentdesk.admin.playbooks.cards import REDRAWS, Card, Plan, choice, put, unused
from agentdesk.core import money
from agentdesk.core.errors import InvalidInput
from approvals.text import wording
from connectors import schemas
from connectors.arguments import check_schema
from connectors.forms import Flag, Lines, Text
from connectors.models import Tool

_KINDS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "text": ("Text", "type", {"type": "string"}),
    "long": ("Long text", "text", {"type": "string", "format": "text"}),
    "amount": ("Amount", "banknote", {"type": "integer", "format": "cents"}),
    "whole": ("Whole number", "hash", {"type": "integer"}),
    "number": ("Number", "hash", {"type": "number"}),
    "date": ("Date", "calendar", {"type": "string", "format": "date"}),
    "choice": ("Choice", "list", {"type": "string", "enum": []}),
    "flag": ("Yes or no", "toggle-left", {"type": "boolean"}),
    "email": ("Email address", "at-sign", {"type": "string", "format": "email"}),
    "list": ("List of texts", "list-plus", {"type": "array", "items": {"type": "string"}}),
}
_OTHER: tuple[str, str, dict[str, Any]] = ("As written in YAML", "braces", {})
_KEPT_BY_ANY_KIND = ("title", "description", "secret", "writeOnly")
_UNNAMED = "new_input"
# CEL's own words cannot follow a dot.
_RESERVED = re.compile(
    "as|break|const|continue|else|false|for|function|if|import|in|"
    "let|loop|namespace|null|package|return|true|var|void|while"
)


def identifier(words: str, otherwise: str) -> str:
    """A name that expressions can use, made from a label."""
    name = re.sub(r"[\W_]+", "_", slugify(words.replace(".", " ")))[:50].strip("_")
    return name if name[:1].isalpha() and not _RESERVED.fullmatch(name) else f"{otherwise}_{name}".strip("_")


def _kind_of(name: str, schema: Mapping[str, Any]) -> str:
    if "enum" in schema:
        return "choice" if all(isinstance(each, str) for each in schema["enum"]) else ""
    if money.unit_of(name, schema):
        return "amount"
    shape = {key: schema[key] for key in ("type", "format", "items") if key in schema}
    return next((kind for kind, (_, _, its) in _KINDS.items() if its == shape), "")


def _add(plan: Plan, name: str, schema: dict[str, Any], *, is_required: bool) -> None:
    plan.inputs |= {"type": "object", "properties": {**plan.properties, name: schema}}
    _require(plan, name, is_required)


def _require(plan: Plan, name: str, is_required: bool) -> None:
    others = [each for each in plan.inputs.get("required", []) if each != name]
    put(plan.inputs, "required", [*others, name] if is_required else others)


def take_from(plan: Plan, tool: Tool, argument: str) -> str:
    """Add an input like a tool's argument, and return its name. It is required if the argument is."""
    schema = deepcopy(schemas.resolved(tool.parameters["properties"][argument], tool.parameters))
    if any(schemas.references(schema)):
        shared = {key: tool.parameters[key] for key in ("$defs", "definitions") if key in tool.parameters}
        plan.inputs |= {key: {**each, **plan.inputs.get(key, {})} for key, each in shared.items()}
    name = argument if identifier(argument, "") == argument.lower() else identifier(argument, "input")
    # The end of a name may say what its unit is.
    name = unused(f"other_{name}" if name in plan.properties else name, plan.properties)
    _add(
        plan,
        name,
        schema if isinstance(schema, dict) else {},
        is_required=argument in tool.parameters.get("required", []),
    )
    return name


class InputCard(Card):
    key = "inputs"

    def __init__(self, plan: Plan, place: int, data: QueryDict | None = None) -> None:
        super().__init__(plan, place, data)
        self.name, self.written = list(plan.properties.items())[place]
        self.schema = wording.field_schema(plan.inputs, self.name)
        self.kind, self.is_required = _kind_of(self.name, self.schema), self.name in plan.inputs.get("required", [])
        self.icon = _KINDS.get(self.kind, _OTHER)[1]
        self.heading = re.sub(r"(?i)\bid\b", "ID", wording.label(self.name, self.schema))

    @property
    def summary(self) -> str:
        return f"{_KINDS.get(self.kind, _OTHER)[0]}, {'required' if self.is_required else 'optional'}"

    @classmethod
    def count(cls, plan: Plan) -> int:
        return len(plan.properties)

    @classmethod
    def can_show(cls, value: Any) -> bool:
        try:
            check_schema(value)
        except InvalidInput:
            return False
        return isinstance(value, dict) and all(isinstance(each, dict) for each in value.get("properties", {}).values())

    @classmethod
    def insert(cls, plan: Plan, place: int, kind: str) -> None:
        _add(plan, unused(_UNNAMED, plan.properties), {"type": "string"}, is_required=True)

    def remove(self) -> None:
        order.refuse_if_used(self.plan.steps, "inputs", self.name, f"“{self.heading}”")
        del self.plan.inputs["properties"][self.name]
        _require(self.plan, self.name, False)
        for schedule in self.plan.schedules:
            schedule.get("inputs", {}).pop(self.name, None)

    def add_fields(self) -> None:
        is_unnamed = self.name.startswith(_UNNAMED) and "title" not in self.schema
        self.add("title", "Label", Text(), "" if is_unnamed else self.heading, needed=True)
        kinds = {kind: words for kind, (words, _, _) in (_KINDS if self.kind else {"": _OTHER, **_KINDS}).items()}
        self.add("kind", "Kind", choice(kinds, self.kind, REDRAWS), self.kind)
        if self.kind == "choice":
            self.add("enum", "Choices", Lines(), self.schema["enum"], "One on each line.", needed=True)
        self.add("description", "Hint", Text(), self.schema.get("description"), "Shown under the field.")
        self.add("required", "Required", Flag(), self.is_required)

    def apply(self, edited: dict[str, Any]) -> None:
        schema = self.written
        if "enum" in edited:
            schema["enum"] = edited["enum"] or []
        if edited.get("kind") in _KINDS:
            kept = {key: schema[key] for key in _KEPT_BY_ANY_KIND if key in schema}
            schema.clear()
            schema |= {**deepcopy(_KINDS[edited["kind"]][2]), **kept}
        for key in edited.keys() & {"title", "description"}:
            put(schema, key, edited[key])
        if "required" in edited:
            _require(self.plan, self.name, edited["required"])
        if edited.get("title") and self.name.startswith(_UNNAMED) and not self._is_used():
            self._rename(unused(identifier(edited["title"], "input"), self.plan.properties))

    def _is_used(self) -> bool:
        is_scheduled = any(self.name in schedule.get("inputs", {}) for schedule in self.plan.schedules)
        return is_scheduled or any(self.name in order.uses(step, "inputs") for step in self.plan.steps)

    def _rename(self, name: str) -> None:
        """Its first label gives it the name that it then keeps."""
        inputs = self.plan.inputs
        inputs["properties"] = {name if old == self.name else old: each for old, each in inputs["properties"].items()}
        put(inputs, "required", [name if old == self.name else old for old in inputs.get("required", [])])
        self.name = name
