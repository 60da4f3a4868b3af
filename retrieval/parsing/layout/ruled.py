"""Tables whose cells are drawn."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any

import shapely

from retrieval.parsing.headers import SPANNED
from retrieval.parsing.layout.sheet import (
    Box,
    Item,
    Row,
    Word,
    box_of,
    grid_of,
    has_digit,
    is_figure,
    line_of,
    phrases_of,
    rows_of,
    text_of,
    unbroken,
)

_NEAR = 2
_MOST_RULES = 20_000


def touching(boxes: Iterable[Box]) -> list[Any]:
    """The shapes that the boxes make, where those that nearly touch are joined."""
    grown = [shapely.box(box.left - _NEAR, box.top - _NEAR, box.right + _NEAR, box.bottom + _NEAR) for box in boxes]
    return [shape for shape in shapely.get_parts(shapely.union_all(grown)) if not shape.is_empty]


def ruled_tables(words: list[Word], rules: list[Box]) -> tuple[list[tuple[list[Item], Row]], list[Word]]:
    """The tables, each with its words, and the words that are in none."""
    items: list[tuple[list[Item], Row]] = []
    if not any(rule.height > rule.width for rule in rules) or len(rules) > _MOST_RULES:
        return items, words
    drawings = touching(rules)
    if lacking := [rule for drawing in drawings for rule in _below_head(Box(*drawing.bounds), rules, words)]:
        rules = rules + lacking
        drawings = touching(rules)
    for drawing in sorted(drawings, key=lambda shape: shape.envelope.area):
        frame = Box(*drawing.bounds)
        inside = [word for word in words if frame.holds(word.box)]
        if len(inside) > 1:
            own = [
                rule for rule in rules if frame.holds(rule) and shapely.contains_xy(drawing, rule.centre, rule.middle)
            ]
            for found, taken in _Lattice(drawing, own, inside).tables():
                items.append((found, list(taken)))
                words = [word for word in words if word not in taken]
    return items, words


def _below_head(frame: Box, rules: list[Box], words: list[Word]) -> list[Box]:
    """Where only the column names have borders, the rules that the rows below them lack."""
    head = rows_of(word for word in words if frame.holds(word.box)) if frame.height < 80 else []
    walls = [
        rule
        for rule in rules
        if head and frame.holds(rule) and rule.height > rule.width and frame.bottom - rule.bottom < 6
    ]
    if len(walls) < 3 or len(head) > 3 or any(map(has_digit, head)) or any(":" in text_of(row) for row in head):
        return []
    bottom = frame.bottom
    for row in rows_of(word for word in words if word.box.top > frame.bottom - 4 and frame.shared_width(word.box) > 0):
        boxes = list(map(box_of, phrases_of(row, 0.6)))
        is_crossed = any(box.left < wall.centre - 1 < box.right - 2 for box in boxes for wall in walls)
        if is_crossed or len(boxes) < 2 or not has_digit(row) or boxes[0].top - bottom > row[0].size * 1.5:
            break
        bottom = box_of(row).bottom + _NEAR
    return [wall._replace(bottom=bottom) for wall in walls] if bottom > frame.bottom else []


def _stops(places: Iterable[float]) -> list[float]:
    stops: list[float] = []
    for place in sorted(places):
        if not stops or place - stops[-1] > _NEAR * 2:
            stops.append(place)
    return stops


class _Lattice:
    """Every rule, as though it crossed the whole table. A cell ends only where one is really drawn."""

    def __init__(self, drawing: Any, rules: list[Box], words: list[Word]) -> None:
        shapely.prepare(drawing)
        self.drawing, frame = drawing, Box.around(rules)
        self.xs = _stops([frame.left, frame.right, *(rule.centre for rule in rules if rule.height > rule.width)])
        level = [frame.top, frame.bottom, *(rule.middle for rule in rules if rule.height <= rule.width)]
        # Columns that share a name above their own may begin without a rule across.
        tops = {
            rule.top
            for rule in rules
            if rule.height > rule.width and not self._is_drawn(rule.centre, rule.top - _NEAR * 1.5)
        }
        starts = [
            y
            for y in tops
            if all(abs(y - each) > _NEAR * 2 for each in level)
            and not any(word.box.top + 1 < y < word.box.bottom - 1 for word in words)
        ]
        self.ys = _stops([*level, *starts])
        self.bands: list[Row] = [[] for _ in self.ys[1:]]
        for word in words if self.bands else ():
            self.bands[bisect(self.ys, word.box.middle, 1, len(self.ys) - 1) - 1].append(word)
        self.lines = [rows_of(band) for band in self.bands]
        self.spans = self._spans()

    def tables(self) -> Iterator[tuple[list[Item], set[Word]]]:
        """A frame around running text is no cell."""
        for is_text, run in groupby(range(len(self.bands)), lambda b: len(self.spans[b]) < 2 < len(self.lines[b])):
            bands = [] if is_text else list(run)
            rows = [row for band in bands for row in self._rows(band) if any(row)]
            words = [word for band in bands for word in self.bands[band]]
            filled = [band for band in bands if self.bands[band]]
            full = sum(sum(map(bool, row)) > 1 for row in rows)
            if not full or len(filled) * 4 < len(bands) or (len(rows) == 1 and len(self.lines[filled[0]]) > 6):
                continue
            if self._hides_columns(filled):
                continue
            shapes = Counter(tuple(self.spans[band]) for band in filled if len(self.spans[band]) > 1)
            if shapes.total() > 3 and len(shapes) > shapes.total() * 0.7 and not any(map(is_figure, rows[-2])):
                # A form has other boxes in every row, and the first row names none of them.
                yield [grid_of([row], words, words) for row in rows], set(words)
            else:
                yield [grid_of(rows, words, self.bands[filled[0]])], set(words)

    def _hides_columns(self, bands: list[int]) -> bool:
        """Whether a cell is divided by room alone in nearly every line. Then the alignment of the text says more."""
        lines = [(band, line) for band in bands for line in self.lines[band]]
        divided = Counter(
            span
            for band, line in lines
            for span in self.spans[band]
            if len(parts := phrases_of(self._within(line, span), 2)) > 1 and " | " in line_of(parts[0] + parts[1]).text
        )
        return max(divided.values(), default=0) > max(1, len(lines) * 0.7)

    def _is_drawn(self, x: float, y: float) -> bool:
        return bool(shapely.contains_xy(self.drawing, x, y))

    def _spans(self) -> list[list[tuple[int, int]]]:
        """For each band, the first column of each cell and the one after its last."""
        walls: list[list[int]] = [[0] for _ in self.bands]
        pieces = [[[box_of(piece) for piece in phrases_of(line, 0.6)] for line in lines] for lines in self.lines]
        for column, x in enumerate(self.xs[1:-1], 1):
            drawn = [self._is_drawn(x, bottom - (bottom - top) * 0.4) for top, bottom in pairwise(self.ys)]
            free = [not any(box.left < x - 1 < box.right - 2 for line in band for box in line) for band in pieces]
            beside = [any(self._is_between(line, column) for line in band) for band in pieces]
            # Many tables rule the columns of their head only.
            undrawn = [free[band] and beside[band] for band, is_drawn in enumerate(drawn) if not is_drawn]
            is_implied = sum(undrawn) * 2 > len(undrawn) > 2
            for band, found in enumerate(walls):
                if drawn[band] or (
                    free[band]
                    and (beside[band] or (is_implied and len(pieces[band]) > 0 and band > drawn.index(any(drawn))))
                ):
                    found.append(column)
        return [list(pairwise([*found, len(self.xs) - 1])) for found in walls]

    def _is_between(self, line: list[Box], column: int) -> bool:
        return {column, column + 1} <= {bisect(self.xs, box.centre) for box in line}

    def _within(self, words: Row, span: tuple[int, int]) -> Row:
        """Text that overflows its cell belongs where it starts."""
        last = len(self.xs) - 1
        return [
            w for w in words if span[0] < bisect(self.xs, min(w.box.left + w.size, w.box.centre), 1, last) <= span[1]
        ]

    def _is_open_below(self, band: int, span: tuple[int, int]) -> bool:
        if not 0 <= band < len(self.bands) - 1 or any(span not in self.spans[each] for each in (band, band + 1)):
            return False
        if self._is_drawn((self.xs[span[0]] + self.xs[span[0] + 1]) / 2, self.ys[band + 1]):
            return False
        upper, lower = (self._within(self.bands[each], span) for each in (band, band + 1))
        if not (upper and lower):
            return True
        is_near = box_of(lower).top - box_of(upper).bottom < upper[0].size * 0.8
        return is_near and not is_figure(text_of(rows_of(upper)[-1]))

    def _rows(self, band: int) -> Iterator[list[str]]:
        records = self._records(band)
        for record in records:
            row: list[str] = []
            for span in self.spans[band]:
                first = last = band
                while self._is_open_below(first - 1, span):
                    first -= 1
                while self._is_open_below(last, span):
                    last += 1
                merged = rows_of(self._within([word for each in self.bands[first : last + 1] for word in each], span))
                is_shared = len(records) == 1 or (not span[0] and len(merged) == 1)
                lines = merged if is_shared else [self._within(line, span) for line in record]
                row += [unbroken([text_of(line) for line in lines]), *[SPANNED] * (span[1] - span[0] - 1)]
            yield row

    def _records(self, band: int) -> list[list[Row]]:
        """Some tables have a rule only under their head, or under every fifth row."""
        lines = self.lines[band]
        cells = [[text_of(self._within(line, span)) for span in self.spans[band]] for line in lines]
        starts = [
            place
            for place, (first, *rest) in enumerate(cells)
            if first and any(map(is_figure, rest)) and (not first[0].islower() or all(rest))
        ]
        if len(starts) < 2:
            starts = [place for place, row in enumerate(cells) if all(cell[:1].isupper() for cell in row)]
            starts = starts if len(starts) > 3 and len(self.spans[band]) > 1 else [0]
        return [lines[start:end] for start, end in pairwise([0, *starts[1:], len(lines)]) if lines]
