"""The reading order of words that are known only by their place on a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

_GUTTER = 10
_WORDS_IN_A_COLUMN = 4
_FEWEST_ROWS = 3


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
        runs_on = self.text[0].islower() and not above.text.endswith(".")
        return (self.size, self.bold) == (above.size, above.bold) and (
            0 < self.top - above.top < self.size * 1.7 or runs_on
        )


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
    """Rows of several cells, one under another, are a table without borders."""
    items: list[Line | Grid] = []
    for is_table, run in groupby(rows, lambda row: len(_cells(row)) >= 3):
        band = list(run)
        if is_table and len(band) >= _FEWEST_ROWS:
            columns = max(map(_cells, band), key=len)
            items.append(Grid(band[0][0].top, [_under(columns, row) for row in band]))
        else:
            items += [
                Line(_text(row), row[0].top, median(w.size for w in row), all(w.bold for w in row)) for row in band
            ]
    return items


def _under(columns: list[Row], row: Row) -> list[str]:
    texts = [""] * len(columns)
    for cell in _cells(row):
        overlaps = [min(cell[-1].right, column[-1].right) - max(cell[0].left, column[0].left) for column in columns]
        texts[overlaps.index(max(overlaps))] += f" {_text(cell)}"
    return [text.strip() for text in texts]


def _text(words: Row) -> str:
    return " ".join(word.text for word in words)
