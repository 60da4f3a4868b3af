"""Which lines make up one row of a table without borders, since a cell's text may wrap."""

import re
from collections.abc import Sequence
from itertools import pairwise

from retrieval.parsing.headers import SPANNED
from retrieval.parsing.layout.sheet import Box, Row, box_of, has_digit, is_bold, is_figure, pitch_of, size_of, unbroken


def table_rows(rows: list[Row], lines: list[list[str]], dividers: Sequence[Box]) -> tuple[list[list[str]], Row]:
    """`lines` has the text of each of `rows` by column. Returns the table, and the words of its first row."""
    records = _records(rows, lines, _apart(rows, lines, dividers))
    gaps = [pitch_of(rows[record[0] - 1], rows[record[0]]) for record in records[1:]]
    table: list[list[str]] = []
    for gap, record in zip([0, *gaps], records, strict=True):
        if gap > min(gaps, default=0) * 1.6:
            table.append([])  # Another table may start here.
        table.append([unbroken(cells) for cells in zip(*(lines[place] for place in record), strict=True)])
        if is_bold(rows[record[0]]) and table[-1][0] and not any(table[-1][1:]):  # It heads a group of rows.
            table[-1][1:] = [SPANNED] * len(table[-1][1:])
    _repeat_labels([row for row in table[1:] if row])
    return table, [word for place in records[0] for word in rows[place]]


def _apart(rows: list[Row], lines: list[list[str]], dividers: Sequence[Box]) -> list[bool]:
    """For each two lines, whether there is a rule between them, or more room than between the lines of a cell.

    Room is measured within each column, because a cell of one line may stand halfway between those of its neighbour.
    """
    steps = [
        (upper, lower, pitch_of(rows[upper], rows[lower]))
        for column in zip(*lines, strict=True)
        for upper, lower in pairwise(place for place, cell in enumerate(column) if cell)
    ]
    size, slack = size_of(rows[-1]), 1.2 if rows[0][0].ocr else 1.1
    tight = min(max(min((pitch for _, _, pitch in steps), default=0) * slack, size * 1.2), size * 1.65)
    joined = {place for upper, lower, pitch in steps if pitch <= tight for place in range(upper, lower)}
    joined |= {
        place
        for place, cells in enumerate(lines[1:])
        if not all(cells) and all(cell[0].islower() for cell in cells if cell) and not lines[0][0][:1].islower()
    }
    return [
        not (place in joined or pitch_of(above, below) < size * 0.85 or size_of(below) < size_of(above) * 0.9)
        or _is_divided(above, below, dividers)
        for place, (above, below) in enumerate(pairwise(rows))
    ]


def _records(rows: list[Row], lines: list[list[str]], apart: list[bool]) -> list[list[int]]:
    has_wraps = any(cell[:1].islower() for cells in lines for cell in cells)
    marks_its_rows = sum(apart) >= max(2, 0 if has_wraps else len(apart) / 3)
    records, held = [[0]], lines[0]
    for place, (is_apart, cells) in enumerate(zip(apart, lines[1:], strict=True), 1):
        is_body = any(map(is_figure, cells)) or (is_bold(rows[0]) and not is_bold(rows[place]))
        ends_head = len(records) == 1 and is_body and sum(map(bool, held)) > 1
        wraps = cells[0][:1].islower() and not held[0][:1].islower() and not (all(cells) and all(held))
        overlaps = pitch_of(rows[place - 1], rows[place]) < size_of(rows[place]) * 0.85
        goes_on = marks_its_rows or wraps or overlaps or not cells[0] or (place == 1 and is_bold(rows[1]))
        has_own_figure = not overlaps and all(any(map(is_figure, each[1:])) for each in (held, cells))
        if goes_on and not (is_apart or ends_head or has_own_figure or _is_another(held, cells, rows[place])):
            records[-1].append(place)
            held = [old or new for old, new in zip(held, cells, strict=True)]
        else:
            records.append([place])
            held = cells
    return records


def _is_another(held: list[str], cells: list[str], line: Row) -> bool:
    """Whether a line says by its words alone that it is not the rest of the row above."""
    if any(is_figure(old) and is_figure(new) for old, new in zip(held, cells, strict=True)):
        return True
    if all(cell[:1].isupper() for cell in cells) and all(held) and not is_bold(line):
        return True
    is_full = min(sum(map(bool, each)) for each in (cells, held)) > 2
    return is_full and bool(held[0] and cells[0]) and not cells[0][0].islower() and has_digit(line)


def _repeat_labels(body: list[list[str]]) -> None:
    """A first column that names each group of rows only once."""
    if sum(bool(above[0]) and not row[0] for above, row in pairwise(body)) < 2:
        return
    if not all(any(map(is_figure, row)) for row in body):  # Rows of words alone may have been cut wrongly.
        return
    for above, row in pairwise(body):
        if not row[0] and not re.search(r"total|\bsum", " ".join(row), re.IGNORECASE):
            row[0] = above[0]


def _is_divided(above: Row, below: Row, dividers: Sequence[Box]) -> bool:
    upper, lower = box_of(above), box_of(below)
    return any(upper.bottom < line.middle < lower.top and line.shared_width(lower) > 0 for line in dividers)
