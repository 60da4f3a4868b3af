"""Plain text, whose headings are underlined or numbered."""

import re
from collections.abc import Sequence

from retrieval.parsing.blocks import Parsed, squeeze
from retrieval.parsing.decoding import decode
from retrieval.text.outline import MARKER

_NUMBERED = re.compile(
    r"(?:(?:section|article|chapter|§) *(\d+(?:\.\d+)*)|(\d+(?:\.\d+)+))[.:]? +(?-i:[^\Wa-z\d]|[-–—])", re.I
)
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_ITEM = re.compile(r"(?:[-*•▪◦●]|\d{1,2}[.)]|\(?(?:\w|[ivx]+)\)|[a-z]\.|[\w ]{1,25}:)\s")
_WRAPPED_FROM = 50


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    read_text(parsed, decode(content, parsed))
    return parsed


def read_text(parsed: Parsed, text: str) -> None:
    indents: list[int] = []
    for paragraph in re.split(r"\n\s*\n", text):
        lines = [line for line in paragraph.splitlines() if line.strip()]
        if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1].strip()):
            parsed.heading(1 if "=" in lines[1] else 2, lines[0])
            lines = lines[2:]
        _add_lines(parsed, lines, indents)


def _add_lines(parsed: Parsed, lines: Sequence[str], indents: list[int]) -> None:
    """`indents` are those of the list items that are still open above these lines."""
    for indent, line in _unwrapped(lines):
        # Numbers that are aligned on the right differ by one space.
        indents[:] = [each for each in indents if each < indent - 1]
        if level := numbered_level(line):
            parsed.heading(level, line)
            continue
        # The outermost items get no depth, since "1." and "(a)" are often typed at one margin.
        parsed.add(line, depth=len(indents) and len(indents) + 1)
        if MARKER.match(squeeze(line)):
            indents.append(indent)


def numbered_level(line: str) -> int:
    """The depth of a heading such as "4.2.1 Late fees", or 0 for any other line."""
    found = _NUMBERED.match(line)
    if not found or len(line) > 80 or line.endswith((".", ",", ";")):
        return 0
    return (found[1] or found[2]).count(".") + 2


def _unwrapped(lines: Sequence[str]) -> list[tuple[int, str]]:
    """Join lines that were broken only because they were full. Each comes with its indent."""
    joined: list[tuple[int, str]] = []
    previous = ""
    for written in lines:
        line = written.strip()
        if previous and _runs_on(joined[-1][1], previous, line):
            indent, text = joined[-1]
            joined[-1] = indent, text + (line if re.search(r"\w-$", previous) else f" {line}")
        else:
            joined.append((len(written.expandtabs(4)) - len(written.expandtabs(4).lstrip()), line))
        previous = line
    return joined


def _runs_on(paragraph: str, previous: str, line: str) -> bool:
    if _ITEM.match(line) or _NUMBERED.match(line) or "\t" in line:
        return False
    is_new_case = line.endswith(":") and (previous.endswith(".") or bool(MARKER.match(paragraph)))
    return line[0].islower() or (len(previous) >= _WRAPPED_FROM and not is_new_case and not previous.endswith(":"))
