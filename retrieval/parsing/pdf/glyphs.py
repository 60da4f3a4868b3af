"""The words of a PDF page, as PDFium finds them."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pypdfium2.raw as pdfium

from retrieval.parsing.layout.sheet import Box, Word

UNMAPPED = "\ufffd"
"""For a glyph whose font does not say which letter it is."""

_BOLD = re.compile(r"bold|black|heavy|demi|-medi$|cmbx|sfbx", re.IGNORECASE)
_SIGNS = {2: "-", 0xFFFE: "-", 0xAD: "-", 0xF0B7: "•", 0xF0A7: "•", 0xF0D8: "•", 0xF076: "•", 0xF0FC: "✓"}
_SIGNS |= {0xF0A8: "☐", 0xF06F: "☐", 0xF071: "☐", 0xF0FE: "☒", 0xF0FD: "☒", 0xF078: "☒"}  # Wingdings.
_FILLER = re.compile(r"_{3,}|\.{5,}|[-=]{8,}|…{2,}")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Style:
    font: str
    size: float
    turn: int
    is_slanted: bool
    """It runs across the page, as a watermark does."""
    bold: bool
    is_invisible: bool
    """Scanners lay what their OCR read over the picture, in this way."""


def words_of(textpage: Any) -> list[tuple[Word, Style]]:
    runs = [list(run) for _, run in groupby(_words(textpage), lambda each: each[0].text == ".")]
    kept = [each for run in runs if len(run) < 4 or run[0][0].text != "." for each in run]  # Dots may be spaced out.
    return [(word._replace(drawn=place), style) for place, (word, style) in enumerate(kept, 1)]


def _words(textpage: Any) -> Iterator[tuple[Word, Style]]:
    text, left, right, baseline, style, spaced = "", 0.0, 0.0, 0.0, None, False
    previous = (0.0, 0.0)
    for char, box, line, own in _glyphs(textpage):
        if char == " ":
            spaced = True
            continue
        if style and (own.size, own.turn, own.is_slanted) == (style.size, style.turn, style.is_slanted):
            # Some programs draw spaces on top of the text, and others draw none, so distance decides.
            gap = max(box.left - right, left - box.right) / own.size
            is_next = abs(line - baseline) < own.size * 0.15 and gap < (0.08 if spaced else 0.22)
            if own.is_slanted or (is_next and (own.font == style.font or own.bold == style.bold)):
                is_double = (
                    not own.is_slanted
                    and char == text[-1]
                    and 0 < abs(box.left - previous[0]) < (previous[1] - previous[0]) * 0.3
                )
                text += "" if is_double else f" {char}" if spaced and own.is_slanted else char
                left, right, spaced, previous = min(left, box.left), max(right, box.right), False, box[::2]
                continue
        if style:
            yield from _word(text, left, right, baseline, style)
        text, left, right, baseline, style, spaced, previous = char, box.left, box.right, line, own, False, box[::2]
    if style:
        yield from _word(text, left, right, baseline, style)


def _word(text: str, left: float, right: float, baseline: float, style: Style) -> Iterator[tuple[Word, Style]]:
    """The blanks of a form, and the dots that lead to a page number, are room between words."""
    step = (right - left) / len(text)
    for part in re.finditer("[^\0]+", _FILLER.sub(lambda filler: "\0" * len(filler[0]), text)):
        plain = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), part[0])
        plain = unicodedata.normalize("NFC", plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        box = Box(left + step * part.start(), baseline - style.size * 0.7, left + step * part.end(), baseline)
        yield Word(plain, box, style.size, style.bold, style.is_invisible, style.turn), style


def _glyphs(textpage: Any) -> Iterator[tuple[str, Box, float, Style]]:
    """Each character, with its box and baseline once it is upright."""
    page, rect, x, y = textpage.raw, pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    owner, style, baseline, box = None, Style("", 0, 0, False, False, False), 0.0, Box(0, 0, 0, 0)
    for index in range(textpage.count_chars()):
        code = pdfium.FPDFText_GetUnicode(page, index)
        char = _SIGNS.get(code) or chr(min(code, 0x10FFFF))
        is_unmapped = code not in _SIGNS and pdfium.FPDFText_HasUnicodeMapError(page, index) == 1
        if char.isspace() and not is_unmapped:
            yield " ", box, baseline, style
            continue
        pdfium.FPDFText_GetLooseCharBox(page, index, rect)
        box = Box(rect.left, -rect.top, rect.right, -rect.bottom)
        drawn = pdfium.FPDFText_GetTextObject(page, index)
        if drawn and (address := ctypes.addressof(drawn.contents)) != owner:
            owner, style = address, _style(page, index, drawn, box)
            pdfium.FPDFText_GetCharOrigin(page, index, x, y)
            baseline = Box(x.value, -y.value, x.value, -y.value).turned(style.turn).bottom
        if style.size:
            is_unmapped = is_unmapped or unicodedata.category(char) in ("Cc", "Co")
            yield UNMAPPED if is_unmapped else char, box.turned(style.turn), baseline, style


def _style(page: Any, index: int, drawn: Any, box: Box) -> Style:
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetMatrix(page, index, matrix)
    pdfium.FPDFText_GetFontInfo(page, index, name, len(name), None)
    size = pdfium.FPDFText_GetFontSize(page, index)
    quarters = math.atan2(matrix.b * size, matrix.a * size) / math.pi * 2
    size, height = abs(size) * math.hypot(matrix.c, matrix.d), box.turned(round(quarters)).height
    mode, font = pdfium.FPDFTextObj_GetTextRenderMode(drawn), name.value.decode("latin-1")
    return Style(
        font,
        round((size if height / 4 < size < height * 4 or not height else height) * 2)
        / 2,  # Type 3 fonts scale themselves.
        round(quarters) % 4,
        abs(quarters - round(quarters)) > 0.12,
        bool(_BOLD.search(font)) or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
        mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
    )
