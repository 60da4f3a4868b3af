"""The order in which a slide's shapes are read, and which of them stands under which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import anydoc

from retrieval.parsing.office.model import Reader, raw_text
from retrieval.parsing.tables import add_table

_MARK = "\ufdd8"
_LONGEST_LABEL = 80
_ACROSS, _DOWN = 0, 1


@dataclass(eq=False)
class _Shape:
    box: list[int]
    """Left, top, width and height."""
    blocks: list[anydoc.Block]
    text: str = ""


_Cell = list[_Shape]


def shape_mark(*box: float) -> str:
    """The paragraph that tells where the next shape stands. Without a box, it ends the shapes."""
    return _MARK + " ".join(str(round(number)) for number in box)


def add_slide(reader: Reader, number: int, blocks: Sequence[anydoc.Block], *, hidden: bool) -> None:
    reader.add_slide(number, [block for block in blocks if block.kind == "heading"], hidden=hidden)
    if hidden:
        return
    shapes = [_Shape([], [])]
    for block in blocks:
        if mark := re.fullmatch(rf"{_MARK}((?:-?\d+ ){{3}}-?\d+)?", raw_text(block)):
            shapes.append(_Shape([int(each) for each in (mark[1] or "").split()], []))
        elif block.kind != "heading":
            shapes[-1].blocks.append(block)
    for shape in shapes:
        shape.text = "\n".join(filter(None, map(_words, shape.blocks)))
    _add_shapes(reader, [shape for shape in shapes if shape.box and shape.text])
    reader.add([block for shape in shapes if not (shape.box and shape.text) for block in shape.blocks])


def _words(block: anydoc.Block) -> str:
    if block.list:
        return "\n".join(_words(inner) for item in block.list.items for inner in item.blocks)
    return "|\n|" if block.table else raw_text(block).strip()


def _cut(shapes: _Cell, axis: int) -> list[_Cell]:
    """Rows or columns. Boxes are often drawn a little over each other, so their edges do not count."""
    parts: list[_Cell] = []
    end = float("-inf")
    for shape in sorted(shapes, key=lambda each: each.box[axis]):
        start, size = shape.box[axis::2]
        if start + size * 0.15 >= end:
            parts.append([])
        parts[-1].append(shape)
        end = max(end, start + size * 0.85)
    return parts


def _add_shapes(reader: Reader, shapes: _Cell) -> None:
    grids: list[list[_Cell]] = []
    for row in _cut(shapes, _DOWN):
        if grids and _continues(grids[-1], row):
            grids[-1].append(row)
        else:
            grids.append([row])
    for rows in grids:
        columns = _cut([shape for row in rows for shape in row], _ACROSS)
        if len(columns) == 1:
            reader.add([block for shape in rows[0] for block in shape.blocks])
        elif len(rows) == 1:
            for column in columns:
                _add_under_first(reader, [column])
        else:
            _add_grid(reader, [[[shape for shape in row if shape in column] for column in columns] for row in rows])


def _continues(rows: list[_Cell], row: _Cell) -> bool:
    """Whether a row stands in the columns of those above it, and is not a further set of cards."""
    above = [shape for each in rows for shape in each]
    before, own, together = (len(_cut(shapes, _ACROSS)) for shapes in (above, row, above + row))
    is_alike = any(each.box[0::2] == row[0].box[0::2] for each in above)
    gaps = [b[0].box[1] - sum(a[0].box[1::2]) for a, b in pairwise([*rows, row])]
    is_apart = len(rows) == 2 and own > 1 and gaps[1] > 2 * gaps[0] + rows[0][0].box[3] / 3
    return before > 1 and (own > 1 or is_alike) and together == max(before, own) and not is_apart


def _add_grid(reader: Reader, rows: list[list[_Cell]]) -> None:
    """Labels resemble each other, and so do values. Where the like stand side by side, the labels are on top."""
    columns = [list(column) for column in zip(*rows, strict=True)]
    by_column = (_unlikeness(rows), len(rows)) < (_unlikeness(columns), len(columns))
    if min(len(rows), len(columns)) > 2 and all(_is_label(shape) for row in rows for cell in row for shape in cell):
        texts = [[" ".join(reader.lines([b for shape in cell for b in shape.blocks])) for cell in row] for row in rows]
        add_table(reader.parsed, texts, headed=by_column or not texts[0][0])
    else:
        for cells in columns if by_column else rows:
            _add_under_first(reader, cells)


def _unlikeness(lines: list[list[_Cell]]) -> float:
    def traits(shape: _Shape) -> tuple[float, ...]:
        text = shape.text
        signs = (text.endswith(":"), "\n" in text, bool(re.search(r"\d", text)))
        return (*signs, len(text) ** 0.5, *(abs(size) ** 0.5 for size in shape.box[2:]))

    pairs = [zip(traits(a[0]), traits(b[0]), strict=True) for line in lines for a, b in pairwise(filter(None, line))]
    return round(fmean([sum(abs(a - b) / (a + b or 1) for a, b in pair) for pair in pairs] or [0]), 1)


def _is_label(shape: _Shape) -> bool:
    return len(shape.text) <= _LONGEST_LABEL and "\n" not in shape.text


def _add_under_first(reader: Reader, cells: list[_Cell]) -> None:
    shapes = [shape for cell in cells for shape in cell]
    for place, shape in enumerate(shapes):
        reader.add(shape.blocks, depth=int(place > 0 and _is_label(shapes[0])))
