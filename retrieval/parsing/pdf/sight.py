"""A page's words, checked against its pixels. What a file says that it draws is not always what people see."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from PIL import Image
from rapidfuzz.fuzz import ratio

from retrieval.parsing.layout.sheet import UNREADABLE, Box, Row, Word, box_of, phrases_of, rows_of
from retrieval.parsing.pdf.glyphs import UNMAPPED, Style
from retrieval.parsing.pictures import LONGEST_SIDE

_BLACKED_OUT = "[blacked out]"
_SIGNS = r"[!#$%&*+<=>?@\[\\\]^`{|}~]"

Styled = list[tuple[Word, Style]]


class Sight:
    def __init__(self, page: Any) -> None:
        page.set_rotation(0)  # The direction of the text says which way is up.
        left, bottom, right, top = page.get_bbox()
        self.page, self.box = page, Box(left, -top, right, -bottom)

    def visible(self, styled: Styled) -> tuple[Styled, bool]:
        """Not what is blacked out, painted over, clipped away or in the colour of the paper, and whether any is."""
        scale = _scale(self.box, 1.5)
        pixels = self.page.render(scale).to_numpy() if styled else np.empty(0)
        shown: Styled = []
        hides = False
        for word, style in styled:
            patch = _cut(pixels, word.place, self.box, scale)
            is_checked = patch.size and not style.is_slanted and any(map(str.isalnum, word.text))
            if not is_checked or any(np.ptp(patch[..., colour]) > 12 for colour in range(3)):
                shown.append((word, style))
                continue
            hides = hides or not word.ocr
            if patch.max() < 40:
                goes_on = shown and (shown[-1][0].text, shown[-1][0].box.bottom) == (_BLACKED_OUT, word.box.bottom)
                box = box_of([word, shown.pop()[0]]) if goes_on else word.box
                shown.append((word._replace(text=_BLACKED_OUT, box=box), style))
        return shown, hides

    def legible(self, styled: Styled, fonts: dict[str, bool]) -> tuple[Row, bool]:
        """Words whose font gives no letters, or the wrong ones, are read by OCR. Also whether that failed for any.

        `fonts` keeps whether each that was checked draws the letters that it claims.
        """
        by_font: dict[str, Row] = defaultdict(list)
        for word, style in styled:
            by_font[style.font] += [word] if len(word.text) > 2 and not word.ocr and UNMAPPED not in word.text else []
        for font, words in by_font.items():
            if font not in fonts and _looks_scrambled("".join(word.text for word in words)):
                sample = sorted(words, key=lambda word: (max(word.text) > "\u024f", -len(word.text)))[:8]
                seen = [word.text for word in self._recognised([[word] for word in sample])]
                fonts[font] = ratio(" ".join(seen), " ".join(word.text for word in sample)) > 50
        bad = {word for word, style in styled if UNMAPPED in word.text or not fonts.get(style.font, True)}
        good = [word for word, _ in styled if word not in bad]
        # A lone sign at the start of a line is a bullet. Elsewhere it may be a currency or a minus.
        firsts = [row for row in rows_of(word for word, _ in styled if bad) if len(row) > 1 and row[1] not in bad]
        icons = {
            first for first, after, *_ in firsts if first in bad and len(first.text) == 1 and after.text[0].isalpha()
        }
        good += [icon._replace(text="•") for icon in icons]
        rows = [row for turn in range(4) for row in rows_of(word for word in bad - icons if word.turn == turn)]
        read = self._recognised([phrase for row in rows for phrase in phrases_of(row, 0.6)])
        unread = sum(word.box.width for word in read if word.text == UNREADABLE)
        return good + (read if unread * 2 <= sum(word.box.width for word in (*good, *read)) else []), bool(unread)

    def filled(self, boxes: list[Box]) -> dict[Box, bool]:
        """Whether each has anything in its middle."""
        scale = _scale(self.box, 2)
        pixels = self.page.render(scale).to_numpy() if boxes else np.empty(0)
        middles = {box: Box(box.centre - 2, box.middle - 2, box.centre + 2, box.middle + 2) for box in boxes}
        return {box: bool((_cut(pixels, middle, self.box, scale) < 150).any()) for box, middle in middles.items()}

    def picture(self, box: Box, *, with_text: bool) -> Image.Image:
        scale, page = _scale(box, 4), self.box
        crop = (box.left - page.left, page.bottom - box.bottom, page.right - box.right, box.top - page.top)
        for text in () if with_text else self.page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT]):
            pdfium.FPDFPageObj_SetIsActive(text, False)
        drawn = self.page.render(scale, crop=crop, may_draw_forms=with_text, draw_annots=with_text)
        picture: Image.Image = drawn.to_pil().convert("RGB")
        return picture

    def _recognised(self, phrases: list[Row]) -> Row:
        if not phrases:
            return []
        from retrieval.parsing.ocr.engine import read_lines  # Loading it takes a second.

        pixels = self.page.render(scale := _scale(self.box, 4)).to_numpy()
        words = [phrase[0]._replace(box=box_of(phrase), ocr=True) for phrase in phrases]
        lines = [np.rot90(_cut(pixels, _with_room(word), self.box, scale), -word.turn).copy() for word in words]
        return [word._replace(text=text) for word, text in zip(words, read_lines(lines), strict=True)]


def _with_room(word: Word) -> Box:
    """All of its ink, on the page as it is stored."""
    box, room = word.box, word.size * 0.3
    return Box(box.left - room / 2, box.top - room, box.right + room / 2, box.bottom + room).turned(-word.turn)


def _looks_scrambled(text: str) -> bool:
    """Every language in Latin script has vowels, and few signs between its letters."""
    letters = re.findall("[a-z]", unicodedata.normalize("NFD", text).lower())
    odd = len(re.findall(rf"[a-z][A-Z]|{_SIGNS}(?=[^\W\d]|{_SIGNS})", text))
    has_few_vowels = len(letters) > 40 and sum(letter in "aeiouy" for letter in letters) < len(letters) * 0.27
    return has_few_vowels or (len(text) > 40 and odd > len(text) * 0.2)


def _scale(box: Box, most: float) -> float:
    return min(most, LONGEST_SIDE / max(box.width, box.height))


def _cut(pixels: Any, box: Box, frame: Box, scale: float) -> Any:
    left, top, right, bottom = _in_pixels(box, frame, scale)
    return pixels[top:bottom, left:right, :3]


def _in_pixels(box: Box, frame: Box, scale: float) -> tuple[int, int, int, int]:
    left, top, right, bottom = (max(0, round((edge - frame[side % 2]) * scale)) for side, edge in enumerate(box))
    return left, top, right, bottom
