"""Mistakes in a safety contract that can be found when it is saved, before any call meets them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from django.contrib.auth.models import Group

from agentdesk.core import expressions
from agentdesk.core.expressions import ExpressionError, history_calls, suggest
from approvals.contract import paths, questions
from approvals.contract.facts import (
    RULE_VARIABLES,
    VARIABLES,
    expand,
    remembers,
    sources_of,
    states_used,
    uses_result,
    watches_path,
)
from approvals.contract.ladder import unfit_by_design
from approvals.contract.spec import Contract, StateRead, contract_of, open_parameters
from approvals.models import Stage
from connectors import replies
from connectors.arguments import secret_names
from connectors.models import Tool
from connectors.specs import call_expressions, call_state_names
from retrieval.models import Collection as KnowledgeCollection

Path = tuple[str | int, ...]
Known = Mapping[str, Collection[str] | None]

MAY_REMEMBER: Known = {history_calls.ANSWERS: None}
"""Add it to what is known where an expression may ask about earlier actions."""
_RESERVED = {*RULE_VARIABLES, "args", "state", "source", "result", "after", "item", "row", "record"}
_WRITES_ONLY = ("changes", "verify", "proof", "undo")
_READS_ONLY = ("filter", "rows", "not_found", "says")


@dataclass(frozen=True)
class Problem:
    path: Path
    message: str


class _Record(dict[str, Any]):
    """The fields of one state read."""

    def __init__(self, shape: replies.Shape) -> None:
        super().__init__(shape.get("items", shape).get("properties", {}))
        self.shape = shape


def known_names(tool: Tool) -> Known:
    """What a tool's expressions may use before the call."""
    contract = contract_of(tool)
    is_open = tool.parameters.get("additionalProperties") or {"allOf", "anyOf", "oneOf"} & set(tool.parameters)
    arguments = None if is_open else list(tool.parameters.get("properties", {}))
    records = {f"state.{name}": _Record(replies.shape_named(read.tool)) for name, read in contract.state.items()}
    own = {"args": arguments, "source": arguments, "state": contract.state}
    return {**VARIABLES, **dict.fromkeys(contract.let), **own, **records}


def missing_fields(source: str, known: Known) -> Iterator[str]:
    """A sentence on each field that an expression takes from a record which has none such."""
    for prefix, record in known.items():
        if isinstance(record, _Record) and record:
            for place in (prefix, prefix.replace("state", "after", 1)):
                yield from replies.unknown_fields(source, place, record.shape)


def unknown_names(path: Path, sources: Collection[str], known: Known) -> Iterator[Problem]:
    for source in sources:
        try:
            expressions.check(source, known)
        except ExpressionError as error:
            yield Problem(path, str(error))
        else:
            yield from (Problem(path, sentence) for sentence in dict.fromkeys(missing_fields(source, known)))


def no_such(path: Path, kind: str, name: str, names: Collection[str]) -> Iterator[Problem]:
    if name not in names:
        yield Problem(path, f"There is no {kind} `{name}`. {suggest(name, names)}".strip())


def problems(tool: Tool) -> list[Problem]:
    contract = contract_of(tool)
    tools = _reachable(tool)
    known = known_names(tool)
    found = [*_placement(tool, contract), *_lets(contract, known), *_references(tool, contract)]
    if found:
        return found  # The checks below follow `let` names, which must first be free of cycles.
    found = list(_uses(tool, tools, known))
    return [*(found or _remembering(tool, tools, known)), *_cycle(tool, tools)]


def _uses(tool: Tool, tools: Mapping[str, Tool], known: Known) -> Iterator[Problem]:
    contract = contract_of(tool)
    for name, read in contract.state.items():
        yield from _state_read(name, read, tool, tools, known)
    yield from _reply_paths(tool, contract)
    yield from _expressions(tool, contract, known)
    yield from _calls(tool, contract, tools, known)


def _remembering(tool: Tool, tools: Mapping[str, Tool], known: Known) -> Iterator[Problem]:
    """Earlier actions are counted when the gate rules on a call, so nothing before or after that can use them."""
    contract = contract_of(tool)
    for name, source in contract.let.items():
        yield from (Problem(("let", name), why) for why in questions.mistakes(source, [tool]))
        if remembers(contract, [source]):
            without = {key: fields for key, fields in known.items() if key != name}
            for path in (each.path for each in _uses(tool, tools, without) if each.path[0] != "requires"):
                yield Problem(path, f"`{name}` asks about earlier actions. {history_calls.ONLY_IN}")
    for index, check in enumerate(contract.requires):
        at = ("requires", index, "that")
        yield from (Problem(at, why) for source in sources_of(check) for why in questions.mistakes(source, [tool]))
        if uses_result(check) and remembers(contract, sources_of(check)):
            yield Problem(at, "A check on `result` cannot also ask about earlier actions. Make it two checks.")
    for name, read in contract.state.items():
        theirs = contract_of(tools[read.tool])
        if any(remembers(theirs, sources_of(check)) for check in theirs.requires):
            why = f"A check of {read.tool} asks about earlier actions, so it cannot give state. Make that check a rule."
            yield Problem(("state", name, "tool"), why)


def _reachable(tool: Tool) -> dict[str, Tool]:
    """The tool, those that its contract names, and those that theirs do."""
    tools = {tool.name: tool}
    newest = [tool]
    while newest:
        contracts = map(contract_of, newest)
        named = {
            call.tool
            for each in contracts
            for call in (*each.state.values(), *each.options.values(), each.undo)
            if call
        }
        newest = list(Tool.objects.filter(name__in=named - tools.keys()))
        tools |= {each.name: each for each in newest}
    return tools


def _placement(tool: Tool, contract: Contract) -> Iterator[Problem]:
    if tool.stage == Stage.AUTONOMOUS and (why := unfit_by_design(tool)):
        yield Problem(("stage",), why)
    for key in _READS_ONLY if tool.writes else _WRITES_ONLY:
        if getattr(contract, key):
            yield Problem((key,), f"`{key}` belongs on a tool that {'only reads' if tool.writes else 'writes'}.")
    for key in ("verify", "proof"):
        if getattr(contract, key) and not contract.state:
            yield Problem((key,), f"`{key}` is tested on the read-back, so the tool needs `state`.")
    if contract.proof and "after" not in expressions.variables(contract.proof):
        yield Problem(("proof",), "A proof must test `after`, the state as it is read back.")
    for index, check in enumerate(contract.requires):
        if tool.writes and uses_result(check):
            yield Problem(("requires", index, "that"), "A write has no `result` until it is too late. Use `verify`.")
    for name in contract.state:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            yield Problem(("state", name), f"`{name}` cannot be used in an expression. Use letters, digits and _.")


def _lets(contract: Contract, known: Known) -> Iterator[Problem]:
    for name, source in contract.let.items():
        if name in _RESERVED or not re.fullmatch(r"[A-Za-z_]\w*", name):
            yield Problem(("let", name), f"`{name}` cannot be a name here. Choose another, of letters, digits and _.")
        yield from unknown_names(("let", name), [source], {**known, **MAY_REMEMBER})
    if circle := _circle({name: expressions.variables(source) for name, source in contract.let.items()}):
        yield Problem(("let", circle[0]), f"These names are defined by each other: {' → '.join(circle)}.")


def _references(tool: Tool, contract: Contract) -> Iterator[Problem]:
    arguments = tool.parameters.get("properties", {})
    for key in ("bind", "options", "exempt"):
        for name in getattr(contract, key):
            yield from no_such((key,) if key == "exempt" else (key, name), "parameter", name, arguments)
    for path in contract.changes:
        yield from no_such(("changes", path), "state read", path.partition(".")[0], contract.state)
    for name in call_state_names(tool):
        yield from no_such(("call",), "state read", name, contract.state)
    if contract.evidence:
        names = list(KnowledgeCollection.objects.values_list("name", flat=True))
        yield from no_such(("evidence", "collection"), "collection", contract.evidence.collection, names)
    for name in contract.escalate_to:
        yield from no_such(("escalate_to",), "group", name, list(Group.objects.values_list("name", flat=True)))


def _state_read(name: str, read: StateRead, tool: Tool, tools: Mapping[str, Tool], known: Known) -> Iterator[Problem]:
    contract, at = contract_of(tool), ("state", name)
    yield from _call(at, read.tool, read.arguments, tools, {**known, "item": None} if read.each else known, reads=True)
    yield from unknown_names((*at, "each"), [read.each] if read.each else [], known)
    yield from unknown_names(
        (*at, "not_found"), expressions.placeholders(read.not_found or ""), {**known, "item": None}
    )
    for index, entry in enumerate(read.watch or []):
        if not watches_path(entry, contract):
            yield from unknown_names((*at, "watch", index), [entry], {**known, "record": None})
    if read.watch == []:
        yield Problem((*at, "watch"), "An empty `watch` would see no change. Leave it out to watch every field.")
    sources = [*expressions.sources(read.arguments), *([read.each] if read.each else [])]
    earlier = list(contract.state)[: list(contract.state).index(name)]
    if later := sorted(states_used(contract, sources) & set(contract.state) - set(earlier)):
        yield Problem(at, f"Reads run in order, and `{name}` needs `{later[0]}`, which is not read before it.")
    used = {field for source in expand(contract, sources) for field in expressions.fields(source, "args")}
    if secret := sorted(used & secret_names(tool)):
        yield Problem(at, f"A state read is stored and shown, so it cannot use the secret argument `{secret[0]}`.")


def _reply_paths(tool: Tool, contract: Contract) -> Iterator[Problem]:
    """Fields that are named outside `state.…`: in paths, and under `result` and `record`."""
    found: list[tuple[Path, Iterable[str]]] = []
    for name, read in contract.state.items():
        shape = replies.shape_named(read.tool)
        for index, entry in enumerate(read.watch or []):
            is_path = watches_path(entry, contract)
            said = [replies.unknown_path(entry.split("."), name, shape)] if is_path else []
            found.append((("state", name, "watch", index), said or replies.unknown_fields(entry, "record", shape)))
        for path in (path for path in contract.changes if path.partition(".")[0] == name):
            found.append((("changes", path), [replies.unknown_path(path.split(".")[1:], name, shape)]))
    uses: dict[Path, list[str]] = {
        **{("requires", index, "that"): [check.that] for index, check in enumerate(contract.requires)},
        ("says",): expressions.placeholders(contract.says or ""),
        ("undo", "arguments"): expressions.sources(contract.undo.arguments) if contract.undo else [],
    }
    for at, sources in uses.items():
        found += [(at, replies.unknown_fields(source, "result", replies.shape_of(tool))) for source in sources]
    return (Problem(at, sentence) for at, sentences in found for sentence in dict.fromkeys(sentences) if sentence)


def _expressions(tool: Tool, contract: Contract, known: Known) -> Iterator[Problem]:
    afterwards = {**known, "result": None, "after": contract.state}
    for name, source in contract.bind.items():
        yield from unknown_names(
            ("bind", name), [source], {key: VARIABLES[key] for key in ("user", "agent", "subject")}
        )
    checking = {**known, **MAY_REMEMBER}
    for index, check in enumerate(contract.requires):
        yield from unknown_names(("requires", index, "that"), [check.that], {**checking, "result": None})
        yield from unknown_names(("requires", index, "message"), expressions.placeholders(check.message), checking)
    for path, source in contract.changes.items():
        if not paths.PATH.fullmatch(path):
            yield Problem(("changes", path), f"`{path}` is not a path. Write it like `ticket.status`.")
        yield from unknown_names(("changes", path), [source], known)
    for key, names in (
        ("record", known),
        ("filter", {**known, "row": None}),
        ("verify", afterwards),
        ("proof", afterwards),
    ):
        yield from unknown_names((key,), expressions.sources(getattr(contract, key)), names)
    for key in ("summary", "not_found"):
        yield from unknown_names((key,), expressions.placeholders(getattr(contract, key) or ""), known)
    yield from unknown_names(("says",), expressions.placeholders(contract.says or ""), {**known, "result": None})
    yield from unknown_names(("call",), call_expressions(tool), known)


def _calls(tool: Tool, contract: Contract, tools: Mapping[str, Tool], known: Known) -> Iterator[Problem]:
    if undo := contract.undo:
        afterwards = {**known, "result": None, "after": contract.state}
        yield from _call(("undo",), undo.tool, undo.arguments, tools, afterwards, reads=False)
    for name, options in contract.options.items():
        at, names = ("options", name), {**known, "result": None} if options.tool else known
        if options.tool:
            yield from _call(at, options.tool, options.arguments, tools, known, reads=True)
        yield from unknown_names((*at, "items"), [options.items], names)
        yield from unknown_names((*at, "value"), [options.value], {**names, "item": None})
        yield from unknown_names((*at, "label"), expressions.placeholders(options.label), {**names, "item": None})


def _call(
    at: Path, name: str, arguments: Mapping[str, Any], tools: Mapping[str, Tool], known: Known, *, reads: bool
) -> Iterator[Problem]:
    if (called := tools.get(name)) is None:
        yield from no_such((*at, "tool"), "tool", name, list(Tool.objects.values_list("name", flat=True)))
        return
    if called.writes == reads:
        yield Problem((*at, "tool"), f"`{name}` must be a tool {'whose risk is `read`' if reads else 'that writes'}.")
    accepted = known_names(called)["args"]
    for argument, shape in arguments.items():
        if accepted is not None:
            yield from no_such((*at, "arguments", argument), f"parameter of {name} named", argument, accepted)
        yield from unknown_names((*at, "arguments", argument), expressions.sources(shape), known)
    schema = open_parameters(called)
    for argument in schema["required"]:
        if argument not in arguments and "default" not in schema["properties"].get(argument, {}):
            yield Problem((*at, "arguments"), f"{name} needs the argument `{argument}`.")


def _cycle(tool: Tool, tools: Mapping[str, Tool]) -> Iterator[Problem]:
    circle = _circle({name: {read.tool for read in contract_of(each).state.values()} for name, each in tools.items()})
    if tool.name in circle:
        yield Problem(("state",), f"These tools read each other in a cycle: {' → '.join(circle)}.")


def _circle(graph: Mapping[str, Collection[str]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
