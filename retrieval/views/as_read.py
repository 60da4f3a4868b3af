"""A version's passages, laid out so that people can check them against the original."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from django.utils.functional import cached_property

from retrieval.models import Passage
from retrieval.text.outline import without_repeats

_LONGEST_NAME = 100

_Column = tuple[str, int]
"""Its name, and which of that name it is. Cells without a name share the empty one."""


@dataclass
class Table:
    cells: list[dict[_Column, str]] = field(default_factory=list)
    """A row leaves out its empty cells, so it need not have all the columns."""

    @cached_property
    def columns(self) -> list[_Column]:
        found: list[_Column] = []
        for row in sorted(self.cells, key=len, reverse=True):
            place = len(found)
            for column in reversed(row):
                if column not in found:
                    found.insert(place, column)
                place = found.index(column)
        return found

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.columns]

    @property
    def rows(self) -> list[list[str]]:
        return [[row.get(column, "") for column in self.columns] for row in self.cells]


@dataclass(frozen=True)
class Stretch:
    """Passages in a row that share their page, heading and cautions. A cited one stands alone."""

    passage: Passage
    """The first of them."""
    mark: str
    parts: list[str | Table]


def stretches(passages: Iterable[Passage], cited: Passage | None) -> Iterator[Stretch]:
    previous, reached = None, 0
    for (page, heading, _, is_cited), run in groupby(
        passages, lambda each: (each.page, each.heading, each.ocr, each == cited)
    ):
        lines, own = [], list(run)
        for passage in own:
            text = passage.text
            if previous and not is_cited and (previous.heading, previous.ocr) == (heading, passage.ocr):
                text = without_repeats(previous.text, text)
            lines += text.split("\n")
            previous = passage
        # What runs along the edge of every page is stored once, after the last page.
        is_running = page and page < reached and not heading
        reached = max(reached, page or 0)
        mark = "Page headers and footers" if is_running else f"Page {page}" if page else ""
        yield Stretch(own[0], mark, _parts(lines))


def _parts(lines: Iterable[str]) -> list[str | Table]:
    parts: list[str | Table] = []
    for is_row, run in groupby(lines, lambda line: " | " in line):
        if not is_row:
            parts.append("\n".join(run))
            continue
        known: set[_Column] = set()
        for row in map(_cells, run):
            if not known or 2 * len(known & row.keys()) < min(len(known), len(row)):
                parts.append(table := Table())
                known = set()
            table.cells.append(row)
            known |= row.keys()
    return parts


def _cells(line: str) -> dict[_Column, str]:
    row: dict[_Column, str] = {}
    for cell in line.strip().split(" | "):
        name, _, value = cell.partition(": ")
        if not value or "[" in name or len(name) > _LONGEST_NAME:
            name, value = "", cell
        row[name, sum(each == name for each, _ in row)] = value
    return row
