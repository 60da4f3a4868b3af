"""Whether an expression is plainly cheap over some data.

The library cannot be interrupted, and no other thread runs meanwhile. So only what passes here is evaluated in the
caller's process. The estimate errs high: a wrong "no" costs a trip to a child process, and a wrong "yes" a worker.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

MACROS = frozenset({"all", "exists", "exists_one", "existsOne", "filter", "map"})

_MOST_STEPS = 1_000_000
"""A step handles one value, or a few characters. A million take about a tenth of a second at worst."""
_CHARACTERS_PER_STEP = 16
_STEPS_PER_PATTERN_CHARACTER = 1000
_MOST_TOKENS = 1000

# Their work and their result are in proportion to their arguments. A function that is not listed is never cheap.
_LINEAR = re.compile(
    r"size|has|type|dyn|u?int|double|string|bytes|bool|timestamp|duration|get[A-Z]\w+|of|none|ofNonZeroValue|hasValue"
    r"|values?|or|orValue|startsWith|endsWith|charAt|indexOf|substring|trim|(lower|upper)Ascii|contains"
    r"|abs|min|max|sum|round|greatest|least|sign|ceil|floor|trunc|sqrt|is(NaN|Inf|Finite)|cents|money|money_cents"
    r"|first|last|keys|sort|reverse|slice|matches|in|given|moment|days"
)
_QUADRATIC = frozenset({"join", "replace", "split", "lastIndexOf", "distinct", "flatten", "equivalent", "intersects"})
_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*)
    |(?P<text>[bB]?[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')
        |[bB]?(?:"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))
    |(?P<number>\d+(?:\.\d+)?\w*)|(?P<name>\w+)|(?P<mark>\S)""",
    re.VERBOSE | re.DOTALL,
)
_HIDES_REPEATS = re.compile(r"\\[xXuU0-9]|\(\?[a-zA-Z]*x")


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    start: int


@dataclass
class _Outline:
    """What the cost depends on, apart from the data."""

    paths: list[list[str]]
    characters: int
    operations: int = 1
    elements: int = 1
    additions: int = 0
    loop_depth: int = 0
    maps: int = 0
    squarings: int = 0
    pattern_size: float = 0
    is_known: bool = True


def tokens(source: str) -> list[Token]:
    """Of a source that is known to parse."""
    found = (Token(str(each.lastgroup), each[0], each.start()) for each in _TOKEN.finditer(source))
    return [token for token in found if token.kind != "comment"]


def is_cheap(source: str, variables: Mapping[str, Any], sizes: dict[int, tuple[int, int]]) -> bool:
    """`sizes` remembers what has been measured of these variables."""
    outline = _outline(source)
    if not outline.is_known:
        return False
    characters, elements = outline.characters, outline.elements
    for value in _selected(outline, variables):
        if isinstance(value, str | bytes):
            characters += len(value)
        elif isinstance(value, dict | list | tuple):
            if id(value) not in sizes:
                written = repr(value)  # Far quicker than walking it.
                sizes[id(value)] = len(written), written.count(",") + 1
            characters, elements = characters + sizes[id(value)][0], elements + sizes[id(value)][1]
        else:
            characters += len(repr(value))
    weight = elements + characters // _CHARACTERS_PER_STEP
    if outline.squarings:
        weight = elements = characters ** (2**outline.squarings)
    once = outline.operations * weight + outline.pattern_size * (_STEPS_PER_PATTERN_CHARACTER + weight)
    turns = (elements * (1 + outline.additions)) ** outline.loop_depth
    growth = (outline.operations * elements) ** max(outline.maps - 1, 0)
    return bool(once * turns * growth <= _MOST_STEPS)


def _selected(outline: _Outline, variables: Mapping[str, Any]) -> Iterator[Any]:
    for root, *keys in outline.paths:
        value = variables.get(root)
        for key in keys:
            if not isinstance(value, dict):
                break
            value = value.get(key)
        yield value


@lru_cache(maxsize=4096)
def _outline(source: str) -> _Outline:
    found = tokens(source)
    outline = _Outline(paths=[], characters=len(source))
    words = [token.text for token in found] + ["", "", ""]
    brackets: list[bool] = []  # For each that is open, whether it is a loop's.
    path: list[str] = []
    for place, token in enumerate(found):
        if token.kind == "name" and words[place + 1] == "(":
            _note_call(outline, words[place - 2], token.text, found[place + 2 : place + 4])
        elif token.kind == "name" and path and words[place - 1] == ".":
            path.append(token.text)
            continue
        elif token.kind == "name":
            outline.paths.append(path := [token.text])
            outline.operations += 1
            continue
        elif token.text in "([{":
            brackets.append(token.text == "(" and words[place - 1] in MACROS)
            outline.loop_depth = max(outline.loop_depth, sum(brackets))
        elif token.text in ")]}":
            del brackets[-1:]
        outline.elements += token.text == ","
        outline.additions += token.text == "+"
        outline.operations += token.text == "+"
        path = path if token.text == "." else []
    if len(found) > _MOST_TOKENS or max(outline.loop_depth, outline.maps, outline.squarings) > 2:
        outline.is_known = False
    return outline


def _note_call(outline: _Outline, receiver: str, name: str, following: list[Token]) -> None:
    outline.operations += 1
    outline.maps += name == "map"
    if name in _QUADRATIC or receiver == "sets":
        outline.squarings += 1
    elif name not in MACROS and not _LINEAR.fullmatch(name):
        outline.is_known = False
    elif name == "matches":
        pattern = following[0].text
        if following[0].kind != "text" or following[1].text != ")" or _HIDES_REPEATS.search(pattern):
            outline.is_known = False
        counts = [int(count[:9]) for count in re.findall(r"(\d+)[\s,]*\}", pattern)]
        outline.pattern_size += len(pattern) * min(math.prod(max(count, 1) for count in counts), _MOST_STEPS)
