"""A cited passage among those around it, or an attached file's text, laid out with some of its words marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from agentdesk.chat.showing.quoted import Span
from retrieval.models import Passage
from retrieval.views.as_read import Table, stretches

_AROUND = 2

Line = list[tuple[str, bool]]
"""Its pieces, each with whether it is marked."""


@dataclass(frozen=True)
class Block:
    """Lines of text, or a table. A row is marked whole."""

    lines: Sequence[Line] = ()
    rows: Sequence[tuple[list[tuple[str, str]], bool]] = ()
    """Each has its cells, under their columns' names."""


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    is_cited: bool
    blocks: list[Block]


def around(cited: Passage, spans: Sequence[Span]) -> list[Excerpt]:
    """From the version that was cited. The caller has checked that the viewer may read its document."""
    near = (cited.position - _AROUND, cited.position + _AROUND)
    passages = Passage.objects.filter(version=cited.version_id, position__range=near).order_by("position")
    found = []
    for stretch in stretches(passages, cited):
        is_cited = stretch.passage == cited
        lines = iter(marked_lines(cited.text, spans) if is_cited else ())
        found.append(Excerpt(stretch.passage, is_cited, [_block(part, lines) for part in stretch.parts]))
    return found


def marked_lines(text: str, spans: Sequence[Span]) -> list[Line]:
    lines: list[Line] = [[]]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    for place, (start, end) in enumerate(pairwise(edges)):
        for count, words in enumerate(text[start:end].split("\n")):
            lines += [[]] if count else []
            lines[-1] += [(words, bool(place % 2))] if words else []
    return lines


def _block(part: str | Table, marked: Iterator[Line]) -> Block:
    """`marked` has a line for each line and row of a cited passage, and none for other passages."""
    if isinstance(part, str):
        return Block(lines=list(islice(marked, part.count("\n") + 1)) or marked_lines(part, ()))
    rows = [list(zip(part.names, row, strict=True)) for row in part.rows]
    return Block(rows=[(row, any(is_marked for _, is_marked in next(marked, []))) for row in rows])
