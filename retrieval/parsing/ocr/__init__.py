"""Words from pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from retrieval.parsing.layout.sheet import UNREADABLE, Box, Sheet, Word, evenly_sized
from retrieval.parsing.ocr.engine import Corners, cut_out, find_lines, read_lines
from retrieval.parsing.ocr.ink import Ink
from retrieval.parsing.ocr.straightening import corners_of, flattened, upright


@dataclass
class Scan:
    sheet: Sheet
    """In pixels, after the picture was turned upright."""
    has_unreadable: bool = False
    """Each line that could not be made out stands in the sheet as UNREADABLE, unless most of it is like that."""
    has_figure: bool = False
    """It shows more than words and rules."""


def read_picture(picture: Image.Image) -> Scan:
    pixels = flattened(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR))
    nothing = Sheet(Box(0, 0, *picture.size))
    if not len(lines := find_lines(pixels)):
        return Scan(nothing, has_figure=bool(pixels[::4, ::4].std(axis=(0, 1)).max() > 20))
    pixels, lines = upright(pixels, lines)
    widths, heights = (np.linalg.norm(lines[:, corner] - lines[:, 0], axis=1) for corner in (1, 3))
    height = float(np.median(np.repeat(heights, (widths / heights + 1).astype(int))))
    lines = lines[(np.minimum(widths, heights) < height * 3) | (widths > heights * 2)]  # A large blot is no letter.
    ink = Ink(pixels, lines, height)
    has_figure = ink.has_figure()

    def read(places: list[Corners]) -> list[Word]:
        return list(map(_word, read_lines([cut_out(pixels, place) for place in places]), places))

    ticks = ink.tick_boxes()
    is_slanted = [abs(np.arctan2(*(line[1] - line[0])[::-1])) > 0.2 for line in lines]
    words = read(
        [part for line, aside in zip(lines, is_slanted, strict=True) if not aside for part in ink.cells_of(line, ticks)]
    )
    below = Box(0, pixels.shape[0] - height / 2, height * 5, pixels.shape[0])  # A stamp is no part of the row under it.
    words += [word._replace(box=below) for word in read(list(lines[is_slanted])) if word.text != UNREADABLE]
    words += [_word("☒" if is_ticked else "☐", corners_of(*box)) for box, is_ticked in ticks.items()]
    words = [word for word in words if word.text != UNREADABLE or word.box.width > height * 0.8]  # A speck is no loss.
    words += [word for word in read([] if has_figure else ink.digits()) if word.text.isdecimal()]
    if sum(word.box.width / word.size if word.text == UNREADABLE else len(word.text) for word in words) < 3:
        return Scan(nothing, has_figure=True)  # Any shape looks a little like some letter.
    unread = sum(word.box.width for word in words if word.text == UNREADABLE)
    if unread * 2 > sum(word.box.width for word in words):
        return Scan(nothing, True, has_figure)
    sheet = Sheet(Box(0, 0, pixels.shape[1], pixels.shape[0]), evenly_sized(words), ink.rules)
    return Scan(sheet, bool(unread), has_figure)


def _word(text: str, corners: Corners) -> Word:
    """A line counts as one word. Its box is drawn with room on every side."""
    left, right, middle = float(corners[:, 0].min()), float(corners[:, 0].max()), float(corners[:, 1].mean())
    height = min(float(np.linalg.norm(corners[3] - corners[0])), (right - left) * (2 if len(text) < 3 else 1))
    room = min(height / 6, (right - left) / 4)
    return Word(text, Box(left + room, middle - height / 4, right - room, middle + height / 4), height * 0.75, ocr=True)
