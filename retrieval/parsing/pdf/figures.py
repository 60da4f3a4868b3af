"""Charts and diagrams that are drawn with lines and shapes. Their meaning is in the drawing, so it is not read."""

import re
from collections import defaultdict
from itertools import groupby, pairwise

from retrieval.parsing.layout.sheet import Box, Word
from retrieval.parsing.pdf.drawings import Drawings

_SMALLEST_FIGURE = 100
_LABEL_ROOM = 20
_TICK = re.compile(r"[$€£]?(-?\d[\d,]*(?:\.\d+)?)[%kKM]?")


def bare_shapes(drawings: Drawings, words: list[Word]) -> list[Box]:
    """The sizeable shapes that are no background to any text."""
    shapes = [box for box in drawings.shapes if min(box.width, box.height) > 30]
    bars = [box for box in drawings.shades if min(box.width, box.height) > 6 and box.width * box.height > 200]
    places = [word.place for word in words]
    return [box for box in (*shapes, *bars)[:500] if not any(map(box.holds, places))]


def make_a_figure(shapes: list[Box]) -> bool:
    """Ornaments and empty cells repeat one size."""
    if len({(round(box.width), round(box.height)) for box in shapes}) < 3:
        return any(min(box.width, box.height) > _SMALLEST_FIGURE for box in shapes)
    return max(Box.around(shapes).width, Box.around(shapes).height) > _SMALLEST_FIGURE


def chart_words(shapes: list[Box], words: list[Word]) -> tuple[set[Word], set[Word]]:
    """The numbers on the scales of charts, which say nothing, and the other words in them, which are no table."""
    ticks, labels = set(), set()
    for scale in _scales(words) if shapes else ():
        edge = Box.around(word.box for word in scale)
        if beside := [box for box in shapes if edge.top - 10 < box.middle < edge.bottom and box.left > edge.right]:
            left, top, right, bottom = Box.around([edge, *beside])
            chart = Box(left, top, right + _LABEL_ROOM, bottom + _LABEL_ROOM)
            ticks |= set(scale)
            labels |= {word for word in words if not word.turn and chart.holds(word.box)}
    return ticks, labels - ticks


def _scales(words: list[Word]) -> list[list[Word]]:
    """Numbers above each other that fall in equal steps, at equal distances."""
    columns: dict[int, list[tuple[Word, float]]] = defaultdict(list)
    for word in sorted(words, key=lambda word: word.box.top):
        if not word.turn and (number := _TICK.fullmatch(word.text)):
            for side in (round(word.box.right / 3), -round(word.box.left / 3)):
                columns[side].append((word, float(number[1].replace(",", ""))))
    scales = []
    for column in columns.values():
        for step, run in groupby(pairwise(column), lambda pair: round(pair[0][1] - pair[1][1], 6)):
            pairs = list(run)
            if step > 0 and len(pairs) >= (2 if pairs[-1][1][1] == 0 else 4):
                scales.append([pairs[0][0][0], *(lower for _, (lower, _) in pairs)])
    return scales
