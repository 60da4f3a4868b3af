"""Values that a tool's own checks tie to live state, so that it does not matter who suggested them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from agentdesk.core import expressions
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.expressions.cost import tokens
from approvals.contract.facts import Facts, expand, states_used
from approvals.gate.provenance import Part
from approvals.gate.provenance.fields import is_free_text, is_prose, is_same, listed, walk
from approvals.text.origins import Origin, Source

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_SELECTED = re.compile(r"""(?:\.\s*|\[\s*['"])(\w+)""")
_READS_TEXT = {"split", "substring", "replace", "charAt", "indexOf", "lastIndexOf", "contains", "matches"}
# With these alone, no two values of an argument give one result.
_EXACT_FUNCTIONS = {"cents", "double", "string", "sum", "map", "sort", "timestamp", "lowerAscii", "upperAscii"}
_KEEPS_APART = {*_EXACT_FUNCTIONS, *".,()[]+-*"}
_MOST_DOUBTS = 50


def settle(parts: Sequence[Part], facts: Facts, base: Scope, arguments: Mapping[str, Any]) -> list[Part]:
    """The parts, with a new origin for each that is pinned. Every check has passed. One pin can allow the next."""
    parts = list(parts)
    while 0 < len(places := [at for at, part in enumerate(parts) if part.origin.doubtful]) <= _MOST_DOUBTS:
        checks = [_Check(check.that, parts, facts, base, arguments) for check in facts.contract.requires]
        checks = [check for check in checks if check.rests_on_trusted_state()]
        found = {at: origin for at in places for check in checks if (origin := check.pins(parts[at]))}
        if not found:
            break
        parts = [replace(part, origin=found.get(at, part.origin)) for at, part in enumerate(parts)]
    return parts


class _Check:
    def __init__(self, source: str, parts: list[Part], facts: Facts, base: Scope, arguments: Mapping[str, Any]) -> None:
        self.source, self.parts, self.facts, self.base, self.arguments = source, parts, facts, base, arguments
        self.contract = facts.contract
        self.states = states_used(self.contract, [source])

    def rests_on_trusted_state(self) -> bool:
        """No planted value chose its records, and it takes nothing from their free text."""
        names, choosing = list(self.states), list[str]()
        for name in names:
            read = self.contract.state[name]
            choosing += [*expressions.sources(read.arguments), *expressions.sources(read.each)]
            names += states_used(self.contract, choosing) - {*names}
        sources = expand(self.contract, [self.source, *choosing])
        selected = {
            name for source in sources for name in _SELECTED.findall(re.sub(r"\b(?:args|state)\.\w+", "_", source))
        }
        called = {name for source in sources for name in expressions.compiled(source).functions()}
        if (
            not names
            or "result" in expressions.variables(self.source)
            or any(map(is_prose, selected))
            or called & _READS_TEXT
        ):
            return False
        return all(
            part.is_supported or (part.wanted.is_choice and part.origin.source == Source.NONE)
            for part in self._used_by(choosing)
        )

    def pins(self, part: Part) -> Origin | None:
        if part not in self._used_by([self.source]):
            return None
        state = {name: self.facts.state.get(name) for name in sorted(self.states)}
        fields = [*walk(state), *(found for name in state for found in listed(state[name], f"{name}."))]
        paths = [path for path, value in fields if is_same("", value, part.wanted.value, None)]
        whole = next((path for path in paths if not is_free_text(path, part.wanted.value)), "")
        if paths and not whole:
            return None
        # A list leaves a choice, and a document must not be what makes it.
        is_listed = whole and part.origin.source == Source.NONE
        if not (is_listed or self._is_equated(part)):
            return None
        held = [value for _, value in fields]
        if not all(self._fails_with(part, other) for other in _neighbours(part.wanted.value) if other not in held):
            return None
        return Origin(Source.RECORD if whole else Source.COMPUTED, "the tool's check against live state")

    def _used_by(self, sources: Sequence[str]) -> list[Part]:
        """An expression that picks fields from an argument's objects uses only those."""
        sources = expand(self.contract, sources)
        names = {name for source in sources for name in expressions.fields(source, "args")}
        if any(re.search(r"\bargs\b(?!\s*\.\s*\w+\b(?!\s*\())", source) for source in sources):
            return self.parts
        selected = {name for source in sources for name in _SELECTED.findall(source)}
        picked = {part.path[0] for part in self.parts if part.wanted.name in selected - {part.path[0]}}
        return [
            part
            for part in self.parts
            if part.path[0] in names and (part.path[0] not in picked or part.wanted.name in selected)
        ]

    def _is_equated(self, part: Part) -> bool:
        """Whether an equation that holds has this as its only unknown."""
        found = (sides for source in expand(self.contract, [self.source]) for sides in _equations(source))
        equations = [sides for sides in found if part in self._used_by(sides)]
        if len(equations) > 1 and part.origin.source == Source.DOCUMENT:
            return False  # "This or that" is a list too.
        for sides in equations:
            for own, other in (sides, sides[::-1]):
                unknown = [each for each in self._used_by([own]) if not _is_known(each)]
                is_alone = unknown == [part] or own == f"args.{part.path[0]}"
                if is_alone and all(map(_is_known, self._used_by([other]))) and self._solves(own, other):
                    return True
        return False

    def _solves(self, own: str, other: str) -> bool:
        for source in expand(self.contract, [own]):
            found = tokens(source)
            steps = {
                token.text
                for token, following in zip(found, [*(each.text for each in found[1:]), ""], strict=True)
                if token.kind == "mark" or following == "(" or token.text == "in"
            }
            if not steps <= _KEEPS_APART:
                return False
        equation = f"{own} == {other}"
        return bool(states_used(self.contract, [equation])) and _outcome(self.facts, equation) is True

    def _fails_with(self, part: Part, value: Any) -> bool:
        arguments = deepcopy(dict(self.arguments))
        reduce(getitem, part.path[:-1], arguments)[part.path[-1]] = value
        facts = Facts(self.facts.tool, self.contract, self.base, arguments).learn(self.facts.state)
        return _outcome(facts, self.source) is False


def _is_known(part: Part) -> bool:
    return part.is_supported or part.wanted.is_choice


def _outcome(facts: Facts, source: str) -> bool | None:
    try:
        return facts.over(source).holds(source)
    except ExpressionError:
        return None


def _neighbours(value: Any) -> list[Any]:
    """A bound, a prefix or a length lets one of these through."""
    if isinstance(value, str):
        last = min(max(ord(value[-1]), 33), 0xD7FE)
        others: list[Any] = [value[:-1] + chr(last - 1), value[:-1] + chr(last + 1), f"x{value}", f"x{value[1:]}"]
    else:
        step = 1 if isinstance(value, int) else 0.01
        others = [value - step, value + step, value * 2, type(value)(value / 2), -value]
    return [other for other in others if other != value]


def _equations(source: str) -> Iterator[list[str]]:
    """The two sides of each comparison for equality that is outside any loop or call."""
    source = source.strip()
    masked, depth = "", 0
    for character in _STRING.sub(lambda found: "_" * len(found[0]), source):
        depth -= character in ")]}"
        masked += "_" if depth else character
        depth += character in "([{"
    for operator in (r"&&|\|\||[?:]", "=="):
        if cuts := [found.span() for found in re.finditer(operator, masked)]:
            edges = [0, *(edge for cut in cuts for edge in cut), len(source)]
            pieces = [source[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
            if operator != "==":
                yield from (found for piece in pieces for found in _equations(piece))
            elif len(pieces) == 2:
                yield pieces
            return
    if re.fullmatch(r"\(_*\)", masked):
        yield from _equations(source[1:-1])
