"""A form's pickers, filled from live reads that the user could make themselves."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from agentdesk.core import expressions
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.plain import NOT_ALLOWED, Explained, joined, plain
from agentdesk.core.sentences import say
from agentdesk.core.values import canonical
from approvals import gate
from approvals.contract import reading
from approvals.contract.facts import Facts, expand, states_used
from approvals.contract.reading import Reader, Record, Snapshot
from approvals.contract.spec import Contract, Options, contract_of
from approvals.gate.proposals import Proposal
from approvals.policy import rights
from approvals.text import wording
from approvals.text.basis import Basis, read_key
from approvals.text.sentences import Denial
from connectors.finding import tools_named
from connectors.models import Tool

logger = logging.getLogger(__name__)

MOST_OPTIONS = 200


@dataclass(frozen=True)
class Option:
    value: Any
    label: str


@dataclass(frozen=True)
class Picker:
    options: tuple[Option, ...] = ()
    multiple: bool = False
    waiting_for: tuple[str, ...] = ()
    """Arguments that must be filled before there is anything to choose from."""
    error: str = ""
    """Why there are no options. The field can still be typed in."""
    basis: Basis = field(default_factory=Basis)
    """The reads that the options come from."""


def pickers(draft: Proposal) -> dict[str, Picker]:
    """The picker of each argument that has `options`, given the arguments filled so far."""
    contract = contract_of(draft.tool)
    if not contract.options or rights.missing_right(draft.requester, draft.agent, draft.tool):
        return {}
    base = draft.setting()
    reader = _OwnReader(draft, base)
    filled = {name: value for name, value in draft.arguments.items() if value not in (None, "", [])}
    found = {}
    for name, options in contract.options.items():
        picker = Picker(multiple=wording.field_schema(draft.tool.parameters, name).get("type") == "array")
        try:
            facts = Facts(draft.tool, contract, base, reading.bind(draft.tool, base, filled))
            found[name] = replace(_fill(picker, options, facts, reader), basis=reader.basis)
        except (Denial, ExpressionError, InvalidInput) as error:
            if is_broken := isinstance(error, ExpressionError):
                logger.warning("The options for %s of %s are broken: %s", name, draft.tool.name, error)
            why = "" if is_broken else plain(error)
            found[name] = replace(picker, error=Explained(str(error), f"{why} {say('form.hint.no_list')}".strip()))
    return found


def pickers_for(
    sources: Mapping[str, tuple[str, str]], values: Mapping[str, Any], draft: Callable[[Tool], Proposal]
) -> dict[str, Picker]:
    """For the fields of a form, each of which stands for the tool's argument that `sources` gives."""
    found: dict[str, Picker] = {}
    for tool in tools_named({name for name, _ in sources.values()}):
        names = {argument: name for name, (of, argument) in sources.items() if of == tool.name}
        given = {name: value for name, value in values.items() if name in tool.parameters.get("properties", {})}
        given |= {argument: values[name] for argument, name in names.items() if name in values}
        offered = pickers(replace(draft(tool), arguments=given))
        found |= {names[argument]: picker for argument, picker in offered.items() if argument in names}
    return found


class _OwnReader(Reader):
    """What a picker shows goes straight to the user, so unlike the gate's own reads these need the user's grant."""

    def __init__(self, draft: Proposal, base: Scope) -> None:
        super().__init__(draft.requester, base)
        self._draft = draft
        self.basis = Basis()

    def fetch(self, tool_name: str, given: Mapping[str, Any]) -> Record:
        memo = canonical([tool_name, given])
        if memo not in self._seen:
            tool = Tool.objects.select_related("connector").filter(name=tool_name).first()
            if tool is None:
                raise Denial(f"The tool {tool_name} does not exist.")
            found = gate.read(
                replace(self._draft, tool=tool, arguments=given, key="", seen=None, origins={}), may_wait=False
            )
            if not found.ok:
                raise Denial(joined(found.reasons, otherwise=NOT_ALLOWED))
            self.basis |= Basis(reads=frozenset([read_key(tool_name, given, self._draft.channel)]))
            self._seen[memo] = Record(found.body)
        return self._seen[memo]


def _fill(picker: Picker, options: Options, facts: Facts, reader: Reader) -> Picker:
    own = [
        *expressions.sources(options.arguments),
        options.items,
        options.value,
        *expressions.placeholders(options.label),
    ]
    states, sources = _needs(facts.contract, own)
    wanted = {name for source in sources for name in expressions.fields(source, "args")}
    required = set(facts.tool.parameters.get("required", []))
    if missing := sorted(wanted & required - set(facts.over().variables["args"])):
        return replace(picker, waiting_for=tuple(missing))
    snapshot = Snapshot()
    for name in states:
        reader.read_state(facts, name, facts.contract.state[name], snapshot)
    scope = facts.over(*own)
    if options.tool:
        scope = scope.plus(result=reader.fetch(options.tool, scope.build(options.arguments)).body)
    items = scope.evaluate(options.items)
    items = [items[key] for key in sorted(items)] if isinstance(items, dict) else items
    if not isinstance(items, list):
        raise ExpressionError(f"`{options.items}` must be a list.")
    choices = []
    for item in items[:MOST_OPTIONS]:
        each = scope.plus(item=item)
        value = each.evaluate(options.value)
        choices.append(Option(value, each.render(options.label) or expressions.as_text(value)))
    return replace(picker, options=tuple(choices))


def _needs(contract: Contract, sources: list[str]) -> tuple[list[str], list[str]]:
    """The state that these expressions need, in reading order, and every expression that goes into it."""
    sources = list(sources)
    states: list[str] = []
    for name, read in reversed(contract.state.items()):
        if name in states_used(contract, sources):
            states.insert(0, name)
            sources += [*expressions.sources(read.arguments), *([read.each] if read.each else [])]
    return states, expand(contract, sources)
