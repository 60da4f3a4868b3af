"""The reading order of words that are known only by their place on a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise, takewhile
from statistics import median

_GUTTER = 10
_WORDS_IN_A_COLUMN = 4
_FEWEST_ROWS = 3
_MARKER = re.compile(r"\W|\(?\w{1,2}[.)]|\d{1,2}(\.\d+)*")  # Of a list item, a clause or a numbered line.


@dataclass(frozen=True)
class Word:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    bold: bool

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_in(self, box: Sequence[float]) -> bool:
        return box[0] <= min(self.left + 2, self.right) < box[2] and box[1] <= self.middle < box[3]


@dataclass(frozen=True)
class Line:
    text: str
    top: float
    size: float
    bold: bool

    def follows(self, above: "Line") -> bool:
        """Whether it goes on with the paragraph of the line above, perhaps at the top of the next column."""
        if (self.size, self.bold) != (above.size, above.bold):
            return False
        unfinished = not above.text.endswith((".", ":", "!", "?"))
        widest_gap = self.size * (2.6 if unfinished and len(above.text) > 70 else 1.7)
        return 0 < self.top - above.top < widest_gap or (unfinished and self.text[0].islower())


@dataclass(frozen=True)
class Grid:
    top: float
    rows: list[list[str]]


Row = list[Word]


def reading_order(words: Sequence[Word], grids: Sequence[Grid]) -> list[Line | Grid]:
    items = _ordered(_rows(words))
    for grid in sorted(grids, key=lambda grid: grid.top):
        above = [place for place, item in enumerate(items, 1) if item.top < grid.top]
        items.insert(max(above, default=0), grid)
    return items


def _rows(words: Sequence[Word]) -> list[Row]:
    rows: list[Row] = []
    for word in sorted(words, key=lambda word: word.middle):
        if rows and word.middle - rows[-1][0].middle <= max(2, rows[-1][0].size * 0.4):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.left) for row in rows]


def _ordered(rows: list[Row]) -> list[Line | Grid]:
    """Cut the page at a gutter between columns of prose, and each side again. Lines across it keep their place."""
    if (gutter := _gutter(rows)) is None:
        return _lines_and_tables(rows)
    items: list[Line | Grid] = []
    for crosses, run in groupby(rows, lambda row: _crosses(row, gutter)):
        band = list(run)
        if crosses or not _is_prose(_sides(band, gutter)):
            items += _lines_and_tables(band)
        else:
            items += [item for side in _sides(band, gutter) for item in _ordered(side)]
    return items


def _gutter(rows: list[Row]) -> float | None:
    if len(rows) < _FEWEST_ROWS:
        return None
    starts = [round(cell[0].left) for row in rows for cell in _cells(row)]
    candidates = [start - _GUTTER / 2 for start in set(starts) if starts.count(start) >= _FEWEST_ROWS]
    for gutter in sorted(candidates, key=lambda gutter: (sum(_crosses(row, gutter) for row in rows), gutter)):
        bands = [list(run) for crosses, run in groupby(rows, lambda row: _crosses(row, gutter)) if not crosses]  # noqa: B023
        if any(_is_prose(_sides(band, gutter)) for band in bands):
            return gutter
    return None


def _crosses(row: Row, gutter: float) -> bool:
    return any(word.left < gutter + _GUTTER / 4 and word.right > gutter - _GUTTER / 4 for word in row)


def _sides(rows: list[Row], gutter: float) -> list[list[Row]]:
    words = [word for row in rows for word in row]
    return [_rows([word for word in words if (word.left < gutter) == is_left]) for is_left in (True, False)]


def _is_prose(sides: list[list[Row]]) -> bool:
    """The cells of a table are short, and must stay in their rows."""
    return all(
        len(side) >= _FEWEST_ROWS and median(len(cell) for row in side for cell in _cells(row)) >= _WORDS_IN_A_COLUMN
        for side in sides
    )


def _cells(row: Row) -> list[Row]:
    cells = [[row[0]]]
    for before, word in pairwise(row):
        if word.left - before.right > max(_GUTTER * 0.8, word.size * 0.9):
            cells.append([])
        cells[-1].append(word)
    return cells


def _lines_and_tables(rows: list[Row]) -> list[Line | Grid]:
    """A row of several cells, with rows that line up under it, is a table without borders."""
    items: list[Line | Grid] = []
    start = 0
    while start < len(rows):
        row, columns = rows[start], _cells(rows[start])
        table = list(takewhile(bool, map(partial(_under, columns), rows[start:]))) if len(columns) > 1 else []
        while table and sum(map(bool, table[-1])) < 2:  # A short line after a table is not one of its rows.
            table.pop()
        if len(table) >= _FEWEST_ROWS and not _MARKER.fullmatch(table[0][0]):
            items.append(Grid(row[0].top, table))
            start += len(table)
        else:
            items.append(
                Line(_text(row), row[0].top, median(word.size for word in row), all(word.bold for word in row))
            )
            start += 1
    return items


def _under(columns: list[Row], row: Row) -> list[str]:
    """The row's text in each column, or nothing if a cell reaches across columns."""
    texts = [""] * len(columns)
    for cell in _cells(row):
        overlaps = [min(cell[-1].right, column[-1].right) - max(cell[0].left, column[0].left) for column in columns]
        if sum(overlap > 0 for overlap in overlaps) > 1:
            return []
        texts[overlaps.index(max(overlaps))] += f" {_text(cell)}"
    return [text.strip() for text in texts]


def _text(words: Row) -> str:
    return " ".join(word.text for word in words)
