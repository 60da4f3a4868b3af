"""The records of one call: which it holds, which one a limit counts it under, and how the target spells them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from agentdesk.core import expressions
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.values import digest
from approvals.contract.facts import Facts, expand, states_used
from approvals.contract.identity import AREA, Identity, identify, is_like
from approvals.contract.spec import StateRead
from approvals.models import Action
from connectors.models import Tool
from connectors.names import hashed, hashed_name


@dataclass(frozen=True)
class Records:
    asked: tuple[str, ...] = ()
    """A key for each held record as the call spelt it. An approval is bound to these."""
    held: tuple[str, ...] = ()
    """Every key of those records."""
    main: tuple[Identity, ...] = ()
    """What a limit `per: record` counts by: the shared key, or else each record of the first read, held or not."""
    spellings: Mapping[str, Any] | None = None
    """The arguments that name a record, as the target spells them."""
    own: tuple[str, ...] = ()
    """The keys of the record that the call is about: the shared key, or else those of the first read that is held."""
    places: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)
    """By key, where a held record's number is counted, if anywhere."""


def of_read(facts: Facts, body: Any, unshaped: Any = None) -> Identity:
    """The record that a read returned. Its first key is the one that it was asked for by."""
    found = identify(facts.tool, facts.over().variables["args"], body, unshaped)
    respelt = {} if found.spelling is None else {found.argument: found.spelling}
    if not facts.contract.record:
        return replace(found, keys=(_address(facts), *found.keys))
    is_its_key = _stands_for(facts, {found.argument}, state="")
    return replace(found, keys=(*_shared(facts, respelt), *(found.keys if is_its_key else ())), within={})


def of_call(facts: Facts, found: Mapping[str, list[Identity]]) -> Records:
    """`found` holds the records that each state read returned."""
    reads, arguments = facts.contract.state, facts.over().variables["args"]
    spellings: dict[str, Any] = {}
    for name, records in found.items():
        spellings = {**_spellings(reads[name], records, arguments), **spellings}
    own = Identity(() if facts.tool.writes else (_address(facts),))
    if facts.contract.record:
        firsts = [(name, records[0]) for name, records in found.items() if records and not reads[name].each]
        same = [each for name, each in firsts if _stands_for(facts, _sources(reads[name], each), state=name)]
        own = Identity(_shared(facts, spellings))
        main = [Identity((*own.keys, *(same[0].keys if same and set(same[0].within) <= {AREA} else ())))]
    else:
        main = [own] if own.keys else next(filter(None, found.values()), [])
    holding = [records for name, records in found.items() if reads[name].hold and records]
    held = [own, *(each for records in holding for each in records)]
    asked = tuple(dict.fromkeys(each.keys[0] for each in held if each.keys))
    keys = tuple(dict.fromkeys(key for each in held for key in each.keys))
    about = {key for each in (main if facts.contract.record else next(iter(holding), [])) for key in each.keys}
    places = {key: each.within for each in held if each.within for key in each.keys}
    return Records(asked, keys, tuple(main), spellings, tuple(key for key in keys if key in about), places)


def intent(tool_hashed_as: str, arguments: Mapping[str, Any], records: Records) -> str:
    """The same for two requests that differ only in how they spell a record."""
    return digest([tool_hashed_as, {**arguments, **(records.spellings or {})}])


def respellings(records: Records, arguments: Mapping[str, Any], earlier: Action) -> dict[str, Any]:
    """The earlier call's names for this call's records, if it was about the same ones."""
    if intent(hashed_name(Tool, earlier.tool_name), earlier.arguments, records) != earlier.intent:
        return {}
    found = {}
    for name, spelt in (records.spellings or {}).items():
        # Two cards may lead to one account, whose id is then a spelling of neither.
        names = map(str, [arguments.get(name), earlier.arguments.get(name), spelt])
        if any(is_like(*pair) for pair in combinations(names, 2)):
            found[name] = earlier.arguments.get(name)
    return found


def _address(facts: Facts) -> str:
    if facts.contract.record:
        return digest(["shared", facts.evaluate(facts.contract.record)])
    return digest([hashed(facts.tool.connector), hashed(facts.tool), facts.over().variables["args"]])


def _shared(facts: Facts, spellings: Mapping[str, Any]) -> tuple[str, ...]:
    """The contract's `record` key as the call spelt it, and as the target would have."""
    scope = facts.over()
    base = expressions.Scope({name: value for name, value in scope.variables.items() if name not in facts.contract.let})
    respelt = Facts(facts.tool, facts.contract, base, {**scope.variables["args"], **spellings}).learn(facts.state)
    asked = _address(facts)
    try:
        return tuple(dict.fromkeys([asked, _address(respelt)]))
    except ExpressionError:  # It takes apart a spelling that the target's does not fit.
        return (asked,)


def _stands_for(facts: Facts, arguments: set[str], *, state: str) -> bool:
    """Whether the `record` key follows from one record alone, so that the record's other names belong to it too."""
    sources = expand(facts.contract, [facts.contract.record or ""])
    used = {name for source in sources for name in expressions.variables(source)} - set(facts.contract.let)
    fields = {name for source in sources for name in expressions.fields(source, "args")}
    states = states_used(facts.contract, sources)
    return used <= {"args", "state"} and bool(fields or states) and fields <= arguments and states <= {state}


def _sources(read: StateRead, record: Identity) -> set[str]:
    """The call's arguments from which a state read took the record's name."""
    sources = [read.each] if read.each else expressions.sources(read.arguments.get(record.argument))
    return {name for source in sources for name in expressions.fields(source, "args")}


def _spellings(read: StateRead, records: list[Identity], arguments: Mapping[str, Any]) -> dict[str, Any]:
    names = _sources(read, records[0]) & set(arguments) if records else set()
    if len(names) != 1 or any(each.spelling is None for each in records):
        return {}
    name, spelt = names.pop(), [each.spelling for each in records]
    given = arguments[name] if read.each else [arguments[name]]
    # An argument that holds more than the name, such as a list of lines, is left as it is.
    if not isinstance(given, list) or len(given) != len(spelt) or any(isinstance(each, dict | list) for each in given):
        return {}
    return {name: spelt if read.each else spelt[0]}
