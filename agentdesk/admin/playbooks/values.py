"""What a step can pick its values from, and its expressions in words."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from agentdesk.admin.builder import Field, field_of, fields_of
from agentdesk.admin.playbooks import order
from agentdesk.admin.playbooks.cards import Plan
from agentdesk.core import money
from agentdesk.core.expressions import syntax
from agentdesk.runs.playbooks import results
from approvals.policy.conditions import drafts
from approvals.policy.conditions.catalogue import currency_of
from approvals.policy.conditions.reading import Reader
from approvals.text import wording
from connectors import schemas
from connectors.finding import tool_named
from connectors.models import Tool

ANY = drafts.Type(kind="unknown")
_PERSON = {
    "properties": {"username": {"type": "string"}, "email": {"type": "string"}, "groups": {"type": "array"}},
}
_CODE = "a formula"


def target_of(tool: Tool, argument: str) -> Field:
    schema = wording.field_schema(tool.parameters, argument)
    flat = schemas.flat(schema, tool.parameters)
    return field_of(flat, tool.parameters, argument, "", currency_of(tool))


def fields_for(plan: Plan, place: int, only: Collection[str] | None = None) -> list[Field]:
    """Those of the step at this place. `only` names the steps above it to take fields from."""
    step, found = plan.steps[place], fields_of(plan.inputs, "inputs", "Inputs", currency=_of_inputs(plan))
    if for_each := step.get("for_each"):
        shapes = {each["id"]: results.of_step(each) for each in plan.steps[:place]}
        found += _fields_of(results.of_item(str(for_each), plan.inputs, shapes), "item", "Current item")
    for number, above in enumerate(plan.steps[:place], 1):
        if only is None or above["id"] in only:
            found += _results(above, f"{number}. {order.title_of(above)}", found)
    now = Field(source="now", path="now", label="Now", group="Time", type=drafts.Type(kind="time"))
    return [*found, *fields_of(_PERSON, "user", "The person who starts it"), now]


def _of_inputs(plan: Plan) -> str:
    """An amount that names no currency is in that of the calls which get it, and any step may yet become one."""
    tools = filter(None, (tool_named(step["tool"]) for step in plan.steps if "tool" in step))
    found = set(map(currency_of, tools)) or {money.DEFAULT}
    return found.pop() if len(found) == 1 else ""


def _results(step: order.Written, group: str, before: list[Field]) -> list[Field]:
    path, tool = f"steps.{step['id']}", tool_named(step["tool"]) if step["do"] == "call" else None
    if step["do"] in ("require", "form", "hand_over", "answer"):
        return []
    if step["do"] == "compute" and not step.get("for_each"):
        value = Reader(before).value(as_source(step["value"]), ANY)
        return [
            Field(source=path, path=path, label=order.title_of(step), group=group, type=value.type if value else ANY)
        ]
    found = _fields_of(results.of_step(step), path, group, currency_of(tool) if tool else money.DEFAULT)
    if step["do"] == "ask" and not step.get("for_each"):
        return [found[0].model_copy(update={"choices": {each: each for each in step.get("choices", [])}})]
    return found


def _fields_of(shape: Mapping[str, Any], path: str, group: str, currency: str = money.DEFAULT) -> list[Field]:
    whole = Field(source=path, path=path, label=group, group=group, type=ANY)
    return fields_of(shape, path, group, currency=currency) or [whole]


def as_source(shape: Any) -> str:
    """A list or a mapping of expressions as the one expression that gives the same."""
    if isinstance(shape, Mapping):
        return f"{{{', '.join(f'{syntax.quoted(key)}: {as_source(item)}' for key, item in shape.items())}}}"
    if isinstance(shape, list):
        return f"[{', '.join(map(as_source, shape))}]"
    return shape if isinstance(shape, str) else json.dumps(shape)


class Words:
    """Says what the builder could show, and calls the rest a formula."""

    def __init__(self, fields: list[Field]) -> None:
        self.reader = Reader(fields)
        self.fields = {field.source: field for field in fields}

    def value(self, shape: Any, kind: drafts.Type = ANY) -> str:
        draft = self.reader.value(as_source(shape), kind)
        return self._terms(draft.terms, draft.type) if draft else _CODE

    def condition(self, source: Any) -> str:
        group = self.reader.condition(as_source(source))
        return self._group(group) if group else f"{_CODE} holds"

    def text(self, template: str) -> str:
        def named(found: re.Match[str]) -> str:
            return f"«{self.value(re.sub(r'^money(?:_cents)?[(](.*)[)]$', lambda at: at[1], found[1].strip()))}»"

        return re.sub(r"(?s)\{\{(.+?)\}\}", named, template)

    def _group(self, group: drafts.Group) -> str:
        return (" and " if group.join == "all" else " or ").join(self._rows(group))

    def _rows(self, group: drafts.Group) -> Iterator[str]:
        for row in group.rows:
            if isinstance(row, drafts.Row):
                known = drafts.COMPARISONS[row.comparison]
                right = self._terms(row.right, drafts.right_type(row), ", " if known.takes == "several" else "")
                said = known.words.replace("…", right) if "…" in known.words else f"{known.words} {right}"
                yield f"{self._terms(row.left, row.type)} {said}".strip()
            else:
                yield f"({self._group(row)})" if isinstance(row, drafts.Group) else f"{_CODE} holds"

    def _terms(self, terms: list[drafts.Term], kind: drafts.Type, between: str = "") -> str:
        said = ((between or (" − " if term.minus else " + "), self._term(term, kind)) for term in terms)
        return "".join(f"{sign if place else ''}{words}" for place, (sign, words) in enumerate(said))

    def _term(self, term: drafts.Term, kind: drafts.Type) -> str:
        if term.field:
            field = self.fields.get(term.field) or self.reader.others.get(term.field)
            field = field or self.fields.get(re.sub(r"^\w+[(]([^,]*).*[)]$", r"\1", term.field))
            return field.label if field else _CODE
        return f"“{term.text}”" if kind.kind == "text" else term.text
