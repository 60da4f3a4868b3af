"""What a picture shows besides its lines of text: rules, figures, and the lone digits that were overlooked."""

from collections.abc import Iterable
from itertools import chain, pairwise

import cv2
import numpy as np

from retrieval.parsing.layout.sheet import Box
from retrieval.parsing.ocr.engine import Corners, Pixels
from retrieval.parsing.ocr.straightening import corners_of

_MOST_DIGITS = 100


class Ink:
    def __init__(self, pixels: Pixels, lines: Corners, height: float) -> None:
        """`height` is that of a usual line."""
        self.height, self.grey = height, cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        self.marks = cv2.adaptiveThreshold(self.grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 41, 25)
        self.written = np.zeros_like(self.grey)
        for line in lines:
            cv2.fillConvexPoly(self.written, line.astype(np.int32), 255)
        strokes = np.zeros_like(self.grey)
        self.rules = self._strokes(strokes, 1, int(height * 3)) + self._strokes(strokes, int(height) + 1, 1)
        self.marks[cv2.dilate(strokes, np.ones((3, 3))) > 0] = 0
        self.rest = _boxes(cv2.dilate(np.where(self.written, 0, self.marks), np.ones((3, 5))))

    def _strokes(self, drawn: Pixels, tall: int, wide: int) -> list[Box]:
        """Straight ones that are longer than any letter."""
        thick = cv2.dilate(self.marks, np.ones((3, 1) if tall == 1 else (1, 3)))
        long = cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones((tall, wide)))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(long)
        clear = np.bincount(labels[self.written == 0], minlength=len(stats))  # A tall letter lies within its line.
        is_thin = stats[:, 4] / stats[:, 2:4].max(axis=1) < self.height * 0.3
        kept = [label for label in range(1, len(stats)) if is_thin[label] and clear[label]]
        drawn[np.isin(labels, kept)] = 255
        return [Box(left, top, left + width, top + height) for left, top, width, height in stats[kept, :4].tolist()]

    def has_figure(self) -> bool:
        """A large mark, or a patch of colour without text. What touches the edge is the ground or a shadow."""
        side, paper = int(self.height * 1.2), np.median(self.grey[::8, ::8])
        coloured = (np.abs(self.grey - np.float32(paper)) > 70).astype(np.uint8)
        patches = _boxes(cv2.morphologyEx(coloured, cv2.MORPH_OPEN, np.ones((side, side))))
        bare = [
            box
            for box in patches
            if not self.written[int(box.top) : int(box.bottom), int(box.left) : int(box.right)].any()
        ]
        large = [box for box in self.rest if min(box.width, box.height) > self.height * 2.5]
        inner = Box(5, 5, self.grey.shape[1] - 5, self.grey.shape[0] - 5)
        return any(Box.around([inner, box]) == inner and box.height > self.height * 2.5 for box in (*bare, *large))

    def tick_boxes(self) -> dict[Box, bool]:
        """Squares that stand apart and are at least as tall as a capital, each with whether anything is in it."""
        found = {}
        for box in _boxes(self.marks):
            left, top, right, bottom = map(int, box)
            if not 0.5 < box.height / self.height < 1.1 or abs(box.width - box.height) > box.height * 0.1:
                continue
            patch, rim, room = self.marks[top:bottom, left:right] > 0, round(box.height / 7.5), int(box.height / 4)
            turns = [np.rot90(patch, turn) for turn in range(4)]
            is_square = all(each[:rim, :rim].any() and each[:2, room:-room].any(axis=0).all() for each in turns)
            beside = self.marks[top:bottom, max(left - room, 0) : right + room].sum() > patch.sum() * 255
            if is_square and not beside and room > 2:
                found[box] = bool(patch[room:-room, room:-room].mean() > 0.1)
        return {} if all(found.values()) else found  # Without an empty one, they are bullets.

    def digits(self) -> list[Corners]:
        room = self.height / 5
        found = [box for box in self.rest if 0.4 < box.height / self.height < 0.9 and box.width < self.height]
        return [
            corners_of(box.left - room, box.top - room, box.right + room, box.bottom + room)
            for box in (found if len(found) < _MOST_DIGITS else ())
        ]

    def cells_of(self, line: Corners, ticks: Iterable[Box]) -> list[Corners]:
        """Two cells of a table may have been found as one line, with a rule or a wide gap between them."""
        (left, top), (right, bottom) = line.min(axis=0).clip(0), line.max(axis=0)
        room = (bottom - top) / 2
        upright = [rule for rule in self.rules if rule.width < rule.height]
        walls = [rule.centre for rule in upright if rule.top < top + 3 and bottom - 3 < rule.bottom]
        cuts = [(x - 4, x + 4) for x in walls if left + room < x < right - room]
        cuts += [(box.left - 2, box.right + 2) for box in ticks if Box(left, top, right, bottom).holds(box)]
        band = self.marks[int(top + room / 2) : int(bottom - room / 2), int(left) : int(right)]
        inked = left + np.flatnonzero(band.any(axis=0))
        cuts += [
            (start + room / 3, end - room / 3)
            for start, end in pairwise(inked)
            if end - start > room * 1.45 and not any(start < x < end for x in walls)
        ]
        first, last = (
            (max(left, inked[0] - room / 3), min(right, inked[-1] + room / 3)) if len(inked) > room else (left, right)
        )
        edges = (np.array([first, *chain(*sorted(cuts)), last]) - left) / (right - left)
        upper, lower = line[1] - line[0], line[2] - line[3]
        return [
            np.array(
                [line[0] + upper * start, line[0] + upper * end, line[3] + lower * end, line[3] + lower * start]
            ).astype(np.float32)
            for start, end in edges.reshape(-1, 2)
            if (end - start) * (right - left) > room * 0.7
        ]


def _boxes(mask: Pixels) -> list[Box]:
    stats = cv2.connectedComponentsWithStats(mask)[2][1:, :4].tolist()
    return [Box(left, top, left + width, top + height) for left, top, width, height in stats]
