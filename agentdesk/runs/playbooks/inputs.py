"""What a playbook's inputs stand for, told from the tools that they are passed to: their pickers, and its record."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from agentdesk.chat.models import Playbook
from agentdesk.core.expressions import ExpressionError, Scope
from approvals.contract.spec import contract_of
from approvals.forms.pickers import Picker, pickers
from approvals.gate.proposals import Proposal
from approvals.text import wording
from connectors import schemas
from connectors.finding import tool_named
from connectors.models import Tool

_ONE_INPUT = re.compile(r"""\s*inputs(?:\.(\w+)|\[['"]([^'"]+)['"]\])\s*""")
_AN_ID = re.compile(r"(^|[_ -])ids?$|[a-z]I[dD]s?$")


@dataclass(frozen=True)
class Use:
    """An argument of one step, and the input that it stands for."""

    input: str
    tool: Tool
    argument: str
    step: Mapping[str, Any]

    @property
    def has_options(self) -> bool:
        return self.argument in contract_of(self.tool).options


def picker_sources(playbook: Playbook) -> dict[str, tuple[str, str]]:
    """For each input of one value, the first tool and argument that have `options` for it."""
    single = [use for use in _uses(playbook) if use.step["arguments"][use.argument] != "item"]
    return {use.input: (use.tool.name, use.argument) for use in reversed(single) if use.has_options}


def pickers_of(playbook: Playbook, values: Mapping[str, Any], draft: Callable[[Tool], Proposal]) -> dict[str, Picker]:
    """A list that depends on what only a step finds out cannot be shown, so that input is typed."""
    uses = _uses(playbook)
    found: dict[str, Picker] = {}
    for use in uses:
        if use.input in found or not use.has_options:
            continue
        fed = {name: name for name in playbook.inputs["properties"] if name in use.step["arguments"]}
        fed |= {each.argument: each.input for each in reversed(uses) if each.step is use.step}
        given = {argument: values[name] for argument, name in fed.items() if name in values}
        for argument, shape in use.step["arguments"].items():
            with suppress(ExpressionError):
                given[argument] = Scope({"inputs": dict(values)}).build(shape)
        picker = pickers(replace(draft(use.tool), arguments=given)).get(use.argument)
        if picker and fed.keys() >= set(picker.waiting_for):
            is_list = wording.field_schema(playbook.inputs, use.input).get("type") == "array"
            found[use.input] = replace(
                picker, multiple=is_list, waiting_for=tuple(map(fed.__getitem__, picker.waiting_for))
            )
    return found


def record_names(playbook: Playbook) -> list[str]:
    """The inputs that say which record it works on: ids, and what a record is looked up by. Never a secret."""
    keys = {use.input for use in _uses(playbook) if _lookups(use.tool, use.argument)}
    return [
        name
        for name, schema in playbook.inputs.get("properties", {}).items()
        if (name in keys or _AN_ID.search(name)) and not schemas.holds_secret(schema, playbook.inputs)
    ]


def record_of(playbook: Playbook, inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: inputs[name] for name in record_names(playbook) if inputs.get(name) not in (None, "", [])}


def _uses(playbook: Playbook) -> list[Use]:
    """Where an input is passed as it is, and then the arguments that look up the same kind of record."""
    direct, others = [], []
    for tool, argument, step in _arguments(playbook):
        shape = step["arguments"][argument]
        named = _ONE_INPUT.fullmatch(str(step.get("for_each") if shape == "item" else shape))
        if named and (name := named[1] or named[2]) in playbook.inputs.get("properties", {}):
            direct.append(Use(name, tool, argument, step))
        else:
            others.append((tool, argument, step))
    return direct + [
        Use(use.input, tool, argument, step)
        for use in direct
        for tool, argument, step in others
        if _lookups(tool, argument) & _lookups(use.tool, use.argument)
    ]


def _arguments(playbook: Playbook) -> Iterator[tuple[Tool, str, Mapping[str, Any]]]:
    for step in playbook.steps:
        if "tool" in step and not step.get("verbatim") and (tool := tool_named(step["tool"])):
            yield from ((tool, argument, step) for argument in step.get("arguments", {}))


def _lookups(tool: Tool, argument: str) -> set[tuple[str, str]]:
    """The reads, each with its own argument, that find a record by this one."""
    if not tool.writes:
        return {(tool.name, argument)} if argument in tool.parameters.get("required", []) else set()
    reads = contract_of(tool).state.values()
    return {
        (read.tool, name) for read in reads for name, shape in read.arguments.items() if shape == f"args.{argument}"
    }
