"""Plain text, whose headings are underlined or numbered."""

import re
from collections.abc import Sequence

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.decoding import decode

_NUMBERED = re.compile(
    r"(?:(?:section|article|chapter|§) *(\d+(?:\.\d+)*)|(\d+(?:\.\d+)+))[.:]? +(?-i:[^\Wa-z\d]|[-–—])", re.I
)
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_ITEM = re.compile(r"(?:[-*•▪◦●]|\d{1,2}[.)]|\(\w\)|[\w ]{1,25}:)\s")
_WRAPPED_FROM = 50


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    read_text(parsed, decode(content))
    return parsed


def read_text(parsed: Parsed, text: str) -> None:
    for paragraph in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in paragraph.splitlines() if line.strip()]
        if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1]):
            parsed.heading(1 if lines[1][0] == "=" else 2, lines[0])
            lines = lines[2:]
        add_lines(parsed, lines)


def add_lines(parsed: Parsed, lines: Sequence[str]) -> None:
    for line in _unwrapped(lines):
        if level := numbered_level(line):
            parsed.heading(level, line)
        else:
            parsed.add(line)


def numbered_level(line: str) -> int:
    """The depth of a heading such as "4.2.1 Late fees", or 0 for any other line."""
    found = _NUMBERED.match(line)
    if not found or len(line) > 80 or line.endswith((".", ",", ";")):
        return 0
    return (found[1] or found[2]).count(".") + 2


def _unwrapped(lines: Sequence[str]) -> list[str]:
    """Join lines that were broken only because they were full."""
    joined: list[str] = []
    previous = ""
    for line in lines:
        runs_on = len(previous) >= _WRAPPED_FROM or (bool(previous) and line[0].islower())
        if runs_on and not (_ITEM.match(line) or _NUMBERED.match(line) or "\t" in line):
            joined[-1] += line if re.search(r"\w-$", previous) else f" {line}"
        else:
            joined.append(line)
        previous = line
    return joined
