"""One page of a PDF as it looks: text that nobody can see is left out, and pixels that are text are read."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import Any

from retrieval.parsing import progress
from retrieval.parsing.layout.order import insert, main_turn, reading_order
from retrieval.parsing.layout.ruled import touching
from retrieval.parsing.layout.sheet import Box, Grid, Item, Line, Row, Sheet, box_of, evenly_sized, line_of, rows_of
from retrieval.parsing.pdf.annotations import annotations_of
from retrieval.parsing.pdf.drawings import Drawings, drawings_of
from retrieval.parsing.pdf.figures import bare_shapes, chart_words, make_a_figure
from retrieval.parsing.pdf.glyphs import UNMAPPED, words_of
from retrieval.parsing.pdf.marks import bullets, ticks, typed, with_strikes
from retrieval.parsing.pdf.sight import Sight
from retrieval.parsing.pictures import FIGURE, ILLEGIBLE, LATE, Losses, as_inset, read_items

_HIDDEN = "Text{} is covered or cannot be seen, and was left out."
_COMMENTS = "Comments, stamps or attachments{} were left out."
_LARGEST_LOGO = 144


@dataclass
class Memory:
    """What the pages before have shown."""

    pictures: set[object] = field(default_factory=set)
    fonts: dict[str, bool] = field(default_factory=dict)


class PageReader:
    def __init__(self, document: Any, number: int, losses: Losses, memory: Memory) -> None:
        self.document, self.number, self.losses, self.memory = document, number, losses, memory
        self.pictures: list[Box] = []
        self.known: list[Box] = []
        """Where the words stand that need no OCR."""

    def read_text(self) -> list[Item]:
        with closing(self.document[self.number - 1]) as page:
            sight = Sight(page)
            self.box, drawings, added = sight.box, drawings_of(page), annotations_of(page)
            styled, hides = sight.visible(
                [each for each in words_of(page.get_textpage()) if self.box.holds(each[0].place)]
            )
            words, is_illegible = sight.legible([each for each in styled if not each[1].is_slanted], self.memory.fonts)
            boxes = sight.filled([box for box in drawings.squares if box.width >= 7 and not added.values])
        self.turn = main_turn(words)
        words = [word for word in words if not word.ocr] + evenly_sized(_levelled([word for word in words if word.ocr]))
        words = with_strikes(words, drawings.rules, added.struck) + bullets(words, drawings) + ticks(words, boxes)
        self._find_pictures(drawings, words)
        if words or not self.pictures:  # On a scan, OCR reads the values together with their labels.
            words += [typed(text, box, words, self.turn) for text, box in added.values]
        self.known = [word.place for word in words] if self.pictures else []
        items, has_figure = self._in_order(words, drawings)
        for cause, holds in (
            (_HIDDEN, hides),
            (ILLEGIBLE, is_illegible),
            (FIGURE, has_figure),
            (_COMMENTS, added.has_comments),
        ):
            if holds:
                self.losses.note(cause, self.number)
        slanted = dict.fromkeys(word.text for word, style in styled if style.is_slanted and UNMAPPED not in word.text)
        return [*items, *(Line(text, self.box, 0, False, False, in_margin=True, in_picture=True) for text in slanted)]

    def add_pictures(self, items: list[Item]) -> None:
        if progress.is_late():
            self.losses.note(LATE, self.number)
            return
        for box in self.pictures:
            with closing(self.document[self.number - 1]) as page:
                picture = Sight(page).picture(box, with_text=not self.known)
            found = read_items(picture, self.losses, self.number, is_background=any(map(box.holds, self.known)))
            is_scan = box.width * box.height > self.box.width * self.box.height / 2 and len(self.known) < 50
            insert(items, found if is_scan else as_inset(found), box.turned(self.turn))

    def _in_order(self, words: Row, drawings: Drawings) -> tuple[list[Item], bool]:
        """Also whether the page has a drawn figure."""
        bare = bare_shapes(drawings, words)
        scales, labels = chart_words(bare, words)
        flowing = [word for word in words if word not in scales and word not in labels]
        items = reading_order(Sheet(self.box, flowing, drawings.rules, drawings.shades))
        if labels:
            insert(items, as_inset([line_of(row) for row in rows_of(labels)]), box_of(labels))
        explained = [*self.pictures, *(item.box.turned(-self.turn) for item in items if isinstance(item, Grid))]
        return items, bool(scales) or make_a_figure(
            [box for box in bare if not any(each.holds(box) for each in explained)]
        )

    def _find_pictures(self, drawings: Drawings, words: Row) -> None:
        """Not a logo, nor a picture that was there before or that a scanner has read."""
        areas = [Box(*shape.bounds) for shape in touching(drawings.pictures)]
        if outlined := _outlined_text(drawings.shapes):
            areas.append(outlined)
        if not words and (len(areas) > 1 or len(drawings.shapes) > 5):
            areas = [self.box]
        for area in areas:
            box = Box(*map(max, area[:2], self.box[:2]), *map(min, area[2:], self.box[2:]))
            digests = tuple(digest for place, digest in drawings.pictures.items() if area.holds(place))
            is_read = sum(word.ocr and box.holds(word.place) for word in words) > 5
            is_logo = bool(words) and (max(box.width, box.height) <= _LARGEST_LOGO or digests in self.memory.pictures)
            if not (is_read or is_logo or min(box.width, box.height) < 12):
                self.pictures.append(box)
                self.memory.pictures |= {digests} if digests else set()


def _outlined_text(shapes: list[Box]) -> Box | None:
    """Where small shapes stand in lines, as letters do that were turned into curves."""
    letters = [box for box in shapes if 3 < box.height < 30 and box.width < 30]
    runs = touching(box._replace(left=box.left - 6, right=box.right + 6) for box in letters[:5000] if len(letters) > 30)
    lines = [box for run in runs if (box := Box(*run.bounds)).width > _LARGEST_LOGO]
    return Box.around(letters) if lines else None


def _levelled(words: Row) -> Row:
    """What a scanner has read follows the lines of a page that lay askew."""
    pairs = [(one.box, other.box) for one, other in pairwise(words) if -1 < other.box.left - one.box.right < one.size]
    slopes = [
        (other.bottom - one.bottom) / (other.left - one.left) for one, other in pairs if other.left > one.left + 5
    ]
    slope = median(slopes) if len(slopes) > 10 else 0
    return [
        word._replace(box=Box(left, top - slope * left, right, bottom - slope * left))
        for word in words
        for left, top, right, bottom in [word.box]
    ]
