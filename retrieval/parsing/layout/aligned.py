"""Tables without borders, which show only in how their text lines up."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from retrieval.parsing.layout.records import table_rows
from retrieval.parsing.layout.sheet import (
    MARKER,
    Box,
    Grid,
    Item,
    Line,
    Row,
    box_of,
    grid_of,
    has_digit,
    is_bold,
    is_figure,
    line_of,
    phrases_of,
    pitch_of,
    size_of,
    text_of,
)

_NARROW_GAP = 0.45


def lines_and_tables(rows: list[Row], dividers: Sequence[Box]) -> list[Item]:
    """`dividers` are level lines and the edges of shading, which may stand between rows."""
    items: list[Item] = []
    start = 0
    while start < len(rows):
        over = 1 if _heads_groups(rows[start : start + 4]) else 0
        run, columns = _run(rows[start + over :])
        if grid := _grid(run, columns, dividers):
            if over:
                _name_groups(grid, rows[start], columns)
            items.append(grid)
            start += len(run) + over
        else:
            items += _lines(rows[start])
            start += 1
    return items


def _lines(row: Row) -> list[Line]:
    """A title and the date beside it are two things."""
    largest = max(word.size for word in row)
    kinds = groupby(phrases_of(row, 3), lambda phrase: size_of(phrase) * 1.3 > largest)
    return [line_of([word for phrase in phrases for word in phrase]) for _, phrases in kinds]


class _Columns:
    """They are divided where no row has text and some row has a wide gap."""

    def __init__(self) -> None:
        self.filled: list[Box] = []
        self.gaps: list[tuple[float, float]] = []
        self.boxes: list[Box] = []

    def fits(self, row: Row) -> bool:
        """No text reaches across a gutter, and none that stands apart has to share a column."""
        phrases = phrases_of(row)
        pieces = phrases_of(row, _NARROW_GAP) if len(phrases) > 1 else [row]
        if any(sum(box.shared_width(column) > 0 for column in self.boxes) > 1 for box in map(box_of, pieces)):
            return False
        gaps = [(left[-1].box.right, right[0].box.left) for left, right in pairwise(phrases) if len(text_of(left)) > 1]
        shut = [
            right - left for left, right in gaps if any(box.left <= left < right <= box.right for box in self.filled)
        ]
        return len(shut) < 2 and sum(shut) < row[0].size * 1.1

    def add(self, row: Row) -> None:
        self.gaps += [(left[-1].box.right, right[0].box.left) for left, right in pairwise(phrases_of(row))]
        # Numbers that end at the right of their column may stand close to the words that start the next.
        tight = pairwise(phrases_of(row, _NARROW_GAP))
        self.gaps += [(left[-1].box.right, right[0].box.left) for left, right in tight if is_figure(text_of(left))]
        pieces, self.filled, self.boxes = sorted([*self.filled, *map(box_of, phrases_of(row, _NARROW_GAP))]), [], []
        for piece in pieces:
            if self.filled and piece.left - self.filled[-1].right < 2:
                piece = Box.around([self.filled.pop(), piece])
            self.filled.append(piece)
        for box in self.filled:
            if self.boxes and not any(left <= self.boxes[-1].right and box.left <= right for left, right in self.gaps):
                box = Box.around([self.boxes.pop(), box])
            self.boxes.append(box)


def _run(rows: list[Row]) -> tuple[list[Row], list[Box]]:
    """The rows that line up with the first, and their columns."""
    if not rows or len(phrases_of(rows[0])) < 2:
        return [], []
    columns, run = _Columns(), rows[:1]
    columns.add(rows[0])
    end, boxes = 1, columns.boxes
    pitches: list[float] = []
    for above, row, below in zip(rows, rows[1:], [*rows[2:], []], strict=False):
        size, pitch, is_single = size_of(rows[0]), pitch_of(above, row), len(phrases_of(row)) == 1
        is_inset = row[0].box.left > columns.boxes[0].right and pitch < size * 1.7
        is_too_far = pitch > max(size * (2.4 if pitches else 4), max(pitches, default=0) * 1.7)
        is_new_head = len(pitches) > 1 and pitch > max(pitches) * 1.2 and not is_single and not has_digit(row)
        is_too_far = is_too_far or (is_new_head and any(map(has_digit, run)))
        if is_too_far or size_of(row) > size * 1.12 or len(run) - end > 2 or _is_next(run, row, below):
            break
        if columns.fits(row):
            columns.add(row)
        elif not is_single or (not is_inset and row[-1].text.endswith(".")):
            break
        run.append(row)
        pitches.append(pitch)
        is_wrapped = pitch < size * 1.5 and row[0].text[0].islower() and end == len(run) - 1
        if not is_single or is_inset or is_wrapped:
            end, boxes = len(run), columns.boxes
    return run[:end], _under_their_names(boxes, run[:end])


def _is_next(run: list[Row], row: Row, below: Row) -> bool:
    """Whether the row has the column names of another table, or the words that lead to one."""
    if len(phrases_of(row)) > 1:
        return is_bold(row) and not all(map(is_bold, run[-2:])) and not has_digit(row)
    is_named = (
        len(phrases_of(below)) > 1 and not has_digit(below) and is_bold(below) >= is_bold(run[0]) if below else False
    )
    return is_named and any(map(has_digit, run)) and not row[0].text[0].islower() and not has_digit(row)


def _under_their_names(columns: list[Box], rows: list[Row]) -> list[Box]:
    """A name at the left of its column may not reach the numbers at the right."""
    table = [_cells(row, columns) for row in rows]
    roles = [(bool(cells[0]), any(cells[1:])) for cells in zip(*table, strict=True)]
    joined = columns[:1]
    for place in range(1, len(columns)):
        is_new = joined[-1] is columns[place - 1]
        if is_new and place > 1 and {roles[place - 1], roles[place]} == {(True, False), (False, True)}:
            joined[-1] = Box.around(columns[place - 1 : place + 1])
        else:
            joined.append(columns[place])
    return joined


def _cells(row: Row, columns: list[Box]) -> list[str]:
    cells: list[Row] = [[] for _ in columns]
    # A long label may run right up to its number.
    for piece in (
        [*phrases_of(row[:-1], _NARROW_GAP), row[-1:]] if _ends_tightly(row, columns) else phrases_of(row, _NARROW_GAP)
    ):
        shared = [box_of(piece).shared_width(column) for column in columns]
        cells[next((place for place, width in enumerate(shared) if width > 0), shared.index(max(shared)))] += piece
    return [text_of(cell) for cell in cells]


def _ends_tightly(row: Row, columns: list[Box]) -> bool:
    last, piece = row[-1], phrases_of(row, _NARROW_GAP)[-1]
    is_across = len(columns) > 1 and piece[0].box.left < columns[-2].right and last.box.left > columns[-2].right
    return is_across and is_figure(last.text)


def _grid(rows: list[Row], columns: list[Box], dividers: Sequence[Box]) -> Grid | None:
    if len(rows) < 2 or len(columns) < 2:
        return None
    lines = [_cells(row, columns) for row in rows]
    full = [cells for cells in lines if sum(map(bool, cells)) > 1]
    has_figures = any(is_figure(cell) for cells in full for cell in cells[1:])
    if (MARKER.fullmatch(lines[0][0]) and len(columns) < 4 and not has_figures) or ":" in lines[0]:
        return None
    is_evident = (
        len(full) == 2
        and (len(columns) > 2 or is_bold(rows[0]) or all(is_figure(cells[1]) for cells in full))
        and all(map(all, full))
    )
    if len(full) < 3 and not is_evident:
        return None
    words = [word for row in rows for word in row]
    labels = [cell for cells in lines for cell in cells if cell.endswith(":")]
    if labels == lines[0] and not has_figures:
        # Such as the addresses under "Bill to:" and "Ship to:", whose lines do not belong together across.
        return grid_of(
            [[name, ", ".join(filter(None, rest))] for name, *rest in zip(*lines, strict=True)], words, words
        )
    table, first = table_rows(rows, lines, dividers)
    return grid_of(table, words, first)


def _heads_groups(rows: list[Row]) -> bool:
    """Whether the first row stands over the column names in the second."""
    if len(rows) < 3 or pitch_of(*rows[:2]) > size_of(rows[1]) * 2.2 or size_of(rows[0]) > size_of(rows[1]) * 1.12:
        return False
    upper, lower, *body = map(phrases_of, rows)
    is_inset = upper[0][0].box.left > min(row[0][-1].box.right for row in (lower, *body))
    is_over = len(upper) < len(lower) and (is_inset or len(set(map(text_of, lower))) < len(lower))
    return is_over and not has_digit(rows[1]) and not rows[0][-1].text.endswith(".") and not _is_title(rows, is_inset)


def _is_title(rows: list[Row], is_inset: bool) -> bool:
    """One phrase in the middle above all columns, the first included."""
    box, names = box_of(rows[0]), box_of(rows[1])
    return len(phrases_of(rows[0])) == 1 and (
        not is_inset or (abs(box.centre - names.centre) < names.width / 8 and names.left <= rows[2][0].box.right)
    )


def _name_groups(grid: Grid, row: Row, columns: list[Box]) -> None:
    """Where it is not clear which columns a name stands over, it is written above the table."""
    names, groups = list(grid.rows[0]), [(box_of(phrase), text_of(phrase)) for phrase in phrases_of(row)]
    for place, (name, column) in enumerate(zip(names, columns, strict=True)):
        if len(groups) == 1 and not names[0]:
            over = groups[:place]
        elif names.count(name) == len(groups) > 1:
            over = groups[names[:place].count(name) :]
        else:
            over = [(box, text) for box, text in groups if box.shared_width(column) > -row[0].size * (place > 0)]
        grid.rows[0][place] = f"{over[0][1]} {name}".strip() if over else name
    grid.notes = " ".join(text for _, text in groups if not any(text in name for name in grid.rows[0]))
