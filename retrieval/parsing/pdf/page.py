"""One page of a PDF as it looks: text that nobody can see is left out, and pixels that are text are read."""

import re
import unicodedata
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import ImageDraw
from rapidfuzz.fuzz import ratio

from retrieval.parsing import progress
from retrieval.parsing.blocks import marked
from retrieval.parsing.layout.order import insert, main_turn, reading_order
from retrieval.parsing.layout.ruled import touching
from retrieval.parsing.layout.sheet import (
    UNREADABLE,
    Box,
    Grid,
    Item,
    Line,
    Row,
    Sheet,
    Word,
    box_of,
    evenly_sized,
    line_of,
    phrases_of,
    rows_of,
)
from retrieval.parsing.pdf.annotations import annotations_of
from retrieval.parsing.pdf.drawings import Drawings, drawings_of
from retrieval.parsing.pdf.figures import bare_shapes, chart_words, is_figure
from retrieval.parsing.pdf.glyphs import UNMAPPED, Style, words_of
from retrieval.parsing.pictures import FIGURE, ILLEGIBLE, LATE, Losses, as_inset, read_items

_HIDDEN = "Text{} is covered or cannot be seen, and was left out."
_BLACKED_OUT = "[blacked out]"
_COMMENTS = "Comments, stamps or attachments{} were left out."
_LARGEST_LOGO = 144
_OCR_SCALE, _LONGEST_SIDE = 4, 2400


@dataclass
class Memory:
    """What the pages before have shown."""

    pictures: set[object] = field(default_factory=set)
    fonts: dict[str, bool] = field(default_factory=dict)
    """Whether the letters that a font claims are those that it draws, where that was checked."""


class PageReader:
    def __init__(self, document: Any, number: int, losses: Losses, memory: Memory) -> None:
        self.document, self.number, self.losses, self.memory = document, number, losses, memory
        self.pictures: list[Box] = []
        self.known: list[Box] = []
        """Where the words stand that need no OCR."""

    def read_text(self) -> list[Item]:
        with closing(self._page()) as page:
            left, bottom, right, top = page.get_bbox()
            self.box = Box(left, -top, right, -bottom)
            found = enumerate(words_of(page.get_textpage()), 1)
            styled = [(word._replace(drawn=n), style) for n, (word, style) in found if self.box.holds(word.place)]
            drawings, added = drawings_of(page), annotations_of(page)
            styled = self._visible(page, styled)
            words = self._legible(page, [(word, style) for word, style in styled if not style.is_slanted])
        self.turn = main_turn(words)
        words = [word for word in words if not word.ocr] + evenly_sized([word for word in words if word.ocr])
        words = _with_strikes(words, drawings.rules, added.struck) + _bullets(words, drawings)
        if words or not drawings.pictures:  # On a scan, OCR reads the values together with their labels.
            words += [_typed(text, box, words, self.turn) for text, box in added.values]
        if added.has_comments:
            self.losses.note(_COMMENTS, self.number)
        bare = bare_shapes(drawings, words)
        ticks, labels = chart_words(bare, words)
        flowing = [word for word in words if word not in ticks and word not in labels]
        items = reading_order(Sheet(self.box, flowing, drawings.rules, drawings.shades))
        if labels:
            insert(items, as_inset([line_of(row) for row in rows_of(labels)]), box_of(labels))
        self._find_pictures(drawings, words)
        tables = [item.box.turned(-self.turn) for item in items if isinstance(item, Grid)]
        if ticks or is_figure([box for box in bare if not any(each.holds(box) for each in (*tables, *self.pictures))]):
            self.losses.note(FIGURE, self.number)
        slanted = dict.fromkeys(word.text for word, style in styled if style.is_slanted and UNMAPPED not in word.text)
        return [*items, *(Line(text, self.box, 0, False, False, True, True) for text in slanted)]

    def add_pictures(self, items: list[Item]) -> None:
        if progress.is_late():
            self.losses.note(LATE, self.number)
            return
        for box in self.pictures:
            scale = min(_OCR_SCALE, _LONGEST_SIDE / max(box.width, box.height))
            crop = (
                box.left - self.box.left,
                self.box.bottom - box.bottom,
                self.box.right - box.right,
                box.top - self.box.top,
            )
            with closing(self._page()) as page:
                picture = page.render(scale, crop=crop).to_pil().convert("RGB")
            paper = tuple(np.median(np.asarray(picture)[::8, ::8], axis=(0, 1)).astype(int).tolist())
            for word in self.known:
                ImageDraw.Draw(picture).rectangle(_in_pixels(word, box, scale), fill=paper)
            found = read_items(picture, self.losses, self.number)
            is_scan = box.width * box.height > self.box.width * self.box.height / 2 and len(self.known) < 50
            insert(items, found if is_scan else as_inset(found), box.turned(self.turn))

    def _page(self) -> Any:
        page = self.document[self.number - 1]
        page.set_rotation(0)  # The direction of the text says which way is up.
        return page

    def _visible(self, page: Any, styled: list[tuple[Word, Style]]) -> list[tuple[Word, Style]]:
        """Not what is blacked out, painted over, clipped away or in the colour of the paper."""
        if not styled:
            return styled
        scale = min(1.5, _LONGEST_SIDE / max(self.box.width, self.box.height))
        pixels = page.render(scale).to_numpy()

        shown: list[tuple[Word, Style]] = []
        for word, style in styled:
            left, top, right, bottom = _in_pixels(word.place, self.box, scale)
            patch = pixels[top:bottom, left:right, :3]
            is_checked = patch.size and not style.is_slanted and any(map(str.isalnum, word.text))
            if not is_checked or any(np.ptp(patch[..., colour]) > 12 for colour in range(3)):
                shown.append((word, style))
                continue
            if not word.ocr:
                self.losses.note(_HIDDEN, self.number)
            if (
                patch.max() < 40
                and shown
                and shown[-1][0].text == _BLACKED_OUT
                and shown[-1][0].box.bottom == word.box.bottom
            ):
                word = word._replace(box=Box.around([shown.pop()[0].box, word.box]))
            shown += [(word._replace(text=_BLACKED_OUT), style)] if patch.max() < 40 else []
        return shown

    def _legible(self, page: Any, styled: list[tuple[Word, Style]]) -> list[Word]:
        """Words whose font gives no letters, or the wrong ones, are read from their pixels."""
        by_font: dict[str, Row] = defaultdict(list)
        for word, style in styled:
            by_font[style.font].append(word)
        for font, words in by_font.items():
            if font not in self.memory.fonts and _looks_scrambled(words):
                sample = sorted(words, key=lambda word: -len(word.text))[:8]
                seen = [word.text for word in self._recognised(page, [[word] for word in sample])]
                self.memory.fonts[font] = ratio(" ".join(seen), " ".join(word.text for word in sample)) > 50
        bad = {word for word, style in styled if UNMAPPED in word.text or not self.memory.fonts.get(style.font, True)}
        good = [word for word, _ in styled if word not in bad]
        signs = {word for word in bad if len(word.text) == 1 and len(bad) * 4 < len(styled)}  # Such as an icon.
        rows = [row for turn in range(4) for row in rows_of(word for word in bad - signs if word.turn == turn)]
        read = self._recognised(page, [phrase for row in rows for phrase in phrases_of(row, 0.6)])
        if unread := sum(word.box.width for word in read if word.text == UNREADABLE):
            self.losses.note(ILLEGIBLE, self.number)
        return good + (read if unread * 2 <= sum(word.box.width for word in (*good, *read)) else [])

    def _recognised(self, page: Any, phrases: list[Row]) -> list[Word]:
        if not phrases:
            return []
        from retrieval.parsing.ocr.engine import read_lines  # Loading it takes a second.

        scale = min(_OCR_SCALE, 2 * _LONGEST_SIDE / max(self.box.width, self.box.height))
        pixels, lines = page.render(scale).to_numpy()[..., :3], []
        words = [phrase[0]._replace(box=box_of(phrase), ocr=True) for phrase in phrases]
        for word in words:
            left, top, right, bottom = _in_pixels(_with_room(word), self.box, scale)
            lines.append(np.ascontiguousarray(np.rot90(pixels[top:bottom, left:right], -word.turn)))
        return [word._replace(text=text) for word, text in zip(words, read_lines(lines), strict=True)]

    def _find_pictures(self, drawings: Drawings, words: list[Word]) -> None:
        letters = [box for box in drawings.shapes if 3 < box.height < 30 and box.width < 30]
        outlined = [Box(box.left - 6, box.top - 3, box.right + 6, box.bottom + 3) for box in letters]
        areas = [Box(*shape.bounds) for shape in touching(drawings.pictures)]
        if len(letters) > 30 and (runs := [Box(*each.bounds) for each in touching(outlined)]):
            areas += [Box.around(wide)] if (wide := [box for box in runs if box.width > _LARGEST_LOGO]) else []
        for area in areas:
            box = Box(*map(max, area[:2], self.box[:2]), *map(min, area[2:], self.box[2:]))
            digests = tuple(digest for place, digest in drawings.pictures.items() if area.holds(place))
            is_read = sum(word.ocr and box.holds(word.place) for word in words) > 5
            is_logo = max(box.width, box.height) <= _LARGEST_LOGO or min(box.width, box.height) < 12
            if not (is_read or is_logo or digests in self.memory.pictures):
                self.pictures.append(box)
                self.memory.pictures |= {digests} if digests else set()
        self.known = [_with_room(word) for word in words] if self.pictures else []


def _looks_scrambled(words: Row) -> bool:
    """Every language in Latin script has vowels, and few signs between its letters."""
    text = "".join(word.text for word in words if len(word.text) > 2 and not word.ocr and UNMAPPED not in word.text)
    letters = re.findall("[a-z]", unicodedata.normalize("NFD", text).lower())
    odd = len(re.findall(r"[a-z][A-Z]|[!#$%&*+<=>?@\[\\\]^`{|}~](?=[^\W\d]|[!#$%&*+<=>?@\[\\\]^`{|}~])", text))
    has_few_vowels = len(letters) > 40 and sum(letter in "aeiouy" for letter in letters) < len(letters) * 0.27
    return has_few_vowels or (len(text) > 40 and odd > len(text) * 0.2)


def _with_strikes(words: list[Word], rules: list[Box], marks: list[Box]) -> list[Word]:
    """A line through words starts where one of them does. Any other is part of a table or a drawing."""
    starts: dict[int, list[Box]] = defaultdict(list)
    for word in words:
        starts[round(word.box.left)] += [] if word.turn else [word.box]
    strikes = list(marks)
    for rule in rules:
        near = [box for x in range(-4, 5) for box in starts[round(rule.left) + x]] if rule.height < 2 else []
        crossed = [box for box in near if abs(rule.middle - box.middle - box.height * 0.1) < box.height * 0.25]
        strikes += [box._replace(right=rule.right) for box in crossed if rule.width > box.width * 0.8]
    return [
        word._replace(text=marked(word.text, struck=any(strike.holds(word.place) for strike in strikes)))
        for word in words
    ]


def _bullets(words: list[Word], drawings: Drawings) -> list[Word]:
    """Browsers draw them as dots."""
    dots = [
        box for box in (*drawings.shapes, *drawings.shades) if 2 < box.width < 7 and abs(box.width - box.height) < 0.5
    ]
    return [
        word._replace(text="•", box=word.box._replace(left=dot.left, right=dot.right))
        for dot in dots[:200]
        for word in words
        if not word.turn
        and word.box.top < dot.middle < word.box.bottom
        and 2 < word.box.left - dot.right < word.size * 1.2
    ]


def _typed(text: str, place: Box, words: list[Word], turn: int) -> Word:
    """A value stands on the line of the nearest label beside it."""
    box = place.turned(turn)
    beside = [word for word in words if word.turn == turn and box.top - 3 < word.box.middle < box.bottom + 3]
    label = min(beside, key=lambda word: (word.box.left > box.left, abs(word.box.left - box.left)), default=None)
    size = label.size if label else 10
    bottom = label.box.bottom if label else min(box.middle + size * 0.35, box.top + size * 1.5)
    width = min(box.width, len(text) * size * 0.5)
    return Word(text, Box(box.left + 2, bottom - size * 0.7, box.left + width, bottom), size, turn=turn)


def _with_room(word: Word) -> Box:
    box, room = word.box, word.size * 0.3
    return Box(box.left - room / 2, box.top - room, box.right + room / 2, box.bottom + room).turned(-word.turn)


def _in_pixels(box: Box, frame: Box, scale: float) -> tuple[int, int, int, int]:
    left, top, right, bottom = (max(0, round((edge - frame[side % 2]) * scale)) for side, edge in enumerate(box))
    return left, top, right, bottom
