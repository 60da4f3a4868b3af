"""What a PDF page draws besides text."""

import ctypes
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from retrieval.parsing.layout.sheet import Box

_THIN = 3
_MOST_SQUARES = 300
_MOST_SEGMENTS = 50_000


@dataclass
class Drawings:
    rules: list[Box] = field(default_factory=list)
    shades: list[Box] = field(default_factory=list)
    shapes: list[Box] = field(default_factory=list)
    """Curves and slopes: a bullet, a chart, or a letter that was drawn as its outline."""
    squares: list[Box] = field(default_factory=list)
    """Of whatever is small and as wide as it is high, such as a dot or a box to tick."""
    pictures: dict[Box, str] = field(default_factory=dict)
    """Each with the digest of its content."""


def drawings_of(page: Any) -> Drawings:
    found, budget = Drawings(), _MOST_SEGMENTS
    matrices = [pypdfium2.PdfMatrix(d=-1)]
    for drawn in page.get_objects():
        outer = matrices[drawn.level]
        if drawn.type == pdfium.FPDF_PAGEOBJ_FORM:
            matrices[drawn.level + 1 :] = [drawn.get_matrix().multiply(outer)]
        elif drawn.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            found.pictures[Box(*outer.on_rect(*drawn.get_bounds()))] = hashlib.sha256(drawn.get_data()).hexdigest()
        elif drawn.type == pdfium.FPDF_PAGEOBJ_PATH and budget > 0:
            budget -= pdfium.FPDFPath_CountSegments(drawn)
            _add_path(found, drawn, drawn.get_matrix().multiply(outer))
    return found


def _add_path(found: Drawings, path: Any, matrix: Any) -> None:
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    for points, is_curved in _figures(path, matrix):
        box = Box.around(Box(*point, *point) for point in points)
        sides = [Box.around([Box(*start, *start), Box(*end, *end)]) for start, end in pairwise(points)]
        straight = [side for side in sides if min(side.width, side.height) < 1 < max(side.width, side.height)]
        is_square = not is_curved and all(min(side.width, side.height) < 1 for side in sides)
        if 2 < box.width < 18 and abs(box.width - box.height) < 0.5 and len(found.squares) < _MOST_SQUARES:
            found.squares.append(box)
        if min(box.width, box.height) < _THIN and max(box.width, box.height) > 3 * _THIN:
            found.rules.append(box)
        elif is_stroked and (is_square or sum(side.width + side.height for side in straight) > box.width + box.height):
            found.rules += straight  # Its corners may be rounded.
        elif is_square and len(points) < 7:
            found.shades += [] if _is_white(path) else [box]
        else:
            found.shapes.append(box)


def _figures(path: Any, matrix: Any) -> Iterator[tuple[list[tuple[float, float]], bool]]:
    """The points of each stroke that is drawn without lifting the pen, and whether it has a curve."""
    points: list[tuple[float, float]] = []
    x, y, is_curved = ctypes.c_float(), ctypes.c_float(), False
    for index in range(min(pdfium.FPDFPath_CountSegments(path), _MOST_SEGMENTS)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if kind == pdfium.FPDF_SEGMENT_MOVETO:
            if len(points) > 1:
                yield points, is_curved
            points, is_curved = [], False
        points.append(matrix.on_point(x.value, y.value))
        is_curved = is_curved or kind == pdfium.FPDF_SEGMENT_BEZIERTO
    if len(points) > 1:
        yield points, is_curved


def _is_white(path: Any) -> bool:
    colour = [ctypes.c_uint() for _ in range(4)]
    pdfium.FPDFPageObj_GetFillColor(path, *colour)
    return min(part.value for part in colour[:3]) > 253 or not colour[3].value
