"""Words from pixels. The models come with RapidOCR and run on this machine."""

import os
import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
import rapidocr
from PIL import Image
from rapidocr.utils.process_img import get_rotate_crop_image

from retrieval.parsing.layout.sheet import UNREADABLE, Box, Sheet, Word, evenly_sized

_SEARCHED_SIDE = 1400
"""Lines are found in a smaller copy, which takes a third of the memory."""
_MODELS = Path(rapidocr.__file__).with_name("models")
_SURE_OF_A_LINE, _SURE_OF_A_WORD = 0.92, 0.8

Pixels = Any
Corners = Any


@dataclass
class Scan:
    sheet: Sheet
    """In pixels, after the picture was turned upright."""
    unreadable: int = 0
    """Lines that could not be made out. Each stands in the sheet as UNREADABLE, unless most of it is like that."""
    has_figure: bool = False
    """It shows more than words and rules."""


@cache
def _engine() -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_cpu_mem_arena = min(4, os.cpu_count() or 1), False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Other workers need the cores too.
    engine = rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": 5000,
            "Det.limit_type": "max",
            "Det.limit_side_len": _SEARCHED_SIDE,
            "Rec.rec_batch_num": 1,
        }
    )
    # With its models given, it downloads nothing.
    engine.cfg._set_flag("allow_objects", True)
    for step, model in ((engine.cfg.Det, "det"), (engine.cfg.Rec, "rec")):
        step.session = onnxruntime.InferenceSession(_MODELS / f"PP-OCRv6_{model}_small.onnx", options)
    return engine


def read_lines(lines: list[Pixels]) -> list[str]:
    """The text of each picture of one line, or UNREADABLE."""
    return [
        text if _is_sure(text, score, line) else UNREADABLE
        for line, (text, score) in zip(lines, _guesses(lines), strict=True)
    ]


def _guesses(lines: list[Pixels]) -> list[tuple[str, float]]:
    found = _engine().recognize_txt(lines) if lines else None
    pairs = zip(found.txts, found.scores, strict=True) if found else ()
    return [(unicodedata.normalize("NFC", text.strip()), score) for text, score in pairs]


def _is_sure(text: str, score: float, line: Pixels) -> bool:
    """The model skips letters of scripts that it does not know, and is sure of the few digits that are left."""
    is_whole = len(text.encode()) > 0.9 * (line.shape[1] / line.shape[0] - 1)
    return bool(text) and is_whole and score >= (_SURE_OF_A_LINE if len(text) > 12 else _SURE_OF_A_WORD)


def read_picture(picture: Image.Image) -> Scan:
    cv2.setNumThreads(1)
    pixels = cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR)
    found = _engine()(pixels, use_det=True, use_cls=False, use_rec=False).boxes
    if found is None or not len(found):
        return Scan(Sheet(Box(0, 0, *picture.size)), has_figure=_ink(pixels).mean() > 255 * 0.02)
    pixels, corners = _upright(pixels, np.array(found, dtype=np.float32))
    heights = np.linalg.norm(corners[:, 3] - corners[:, 0], axis=1)
    widths = np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1)
    height = float(np.median(np.repeat(heights, (widths / heights + 1).astype(int))))
    corners = corners[(heights < height * 3) | (widths > heights * 2)]  # A large blot is a figure, and no letter.
    ink = _ink(pixels)
    rules = _rules(ink, int(height))
    parts = [part for line in corners for part in _cut_at_rules(line, rules)]
    for line in corners:
        cv2.fillConvexPoly(ink, line.astype(np.int32), 0)
    missed, has_figure = _leftovers(ink, height)
    crops = [get_rotate_crop_image(pixels, part.copy()) for part in (*parts, *missed)]
    words = [_word(text, part) for text, part in zip(read_lines(crops), (*parts, *missed), strict=True)]
    # A speck or a logo is no loss, and the search for lines overlooks hardly anything but a lone digit.
    words = [word for word in words[: len(parts)] if word.text != UNREADABLE or word.box.width > height * 0.8] + [
        word for word in words[len(parts) :] if word.text.isdecimal()
    ]
    if sum(len(word.text) if word.text != UNREADABLE else word.box.width / word.size for word in words) < 3:
        return Scan(Sheet(Box(0, 0, *picture.size)), has_figure=True)  # Any shape looks a little like some letter.
    unread = [word for word in words if word.text == UNREADABLE]
    is_noise = sum(word.box.width for word in unread) * 2 > sum(word.box.width for word in words)
    sheet = Sheet(Box(0, 0, pixels.shape[1], pixels.shape[0]), [] if is_noise else evenly_sized(words), rules)
    return Scan(sheet, len(unread), has_figure)


def _upright(pixels: Pixels, corners: Corners) -> tuple[Pixels, Corners]:
    """Turn the picture so that its long lines are level, and the way up in which they read better."""
    edges = [max(line[1] - line[0], line[3] - line[0], key=np.linalg.norm) for line in corners]
    longest = sorted(range(len(edges)), key=lambda place: -np.linalg.norm(edges[place]))[: max(3, len(edges) // 4)]
    angles = sorted((np.degrees(np.arctan2(edges[place][1], edges[place][0])) + 45) % 180 - 45 for place in longest)
    angle = (
        angles[len(angles) // 2]
        if np.linalg.norm(edges[longest[0]]) ** 2 > 2 * cv2.contourArea(corners[longest[0]])
        else 0
    )
    level = _turned(pixels, corners, angle)
    samples = [get_rotate_crop_image(level[0], level[1][place].copy()) for place in longest[:3]]
    samples = [np.ascontiguousarray(line[:, : line.shape[0] * 10]) for line in samples]
    upright, inverted = (
        sum(score * len(text) for text, score in _guesses(lines) if score > 0.85)
        for lines in (samples, [cv2.rotate(line, cv2.ROTATE_180) for line in samples])
    )
    return _turned(pixels, corners, angle + 180) if inverted > upright * 1.3 else level


def _turned(pixels: Pixels, corners: Corners, degrees: float) -> tuple[Pixels, Corners]:
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((0, 0), float(degrees), 1)
    frame = cv2.transform(np.array([[(0, 0), (width, 0), (width, height), (0, height)]], np.float32), matrix)[0]
    matrix[:, 2] -= frame.min(axis=0)
    size = np.ptp(frame, axis=0).round().astype(int).tolist()
    moved = cv2.transform(corners, matrix)
    # Each line's corners start at its top left again.
    moved = np.array([np.roll(line, -int(line.sum(axis=1).argmin()), axis=0) for line in moved])
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), moved


def _ink(pixels: Pixels) -> Pixels:
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return cv2.adaptiveThreshold(grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 41, 25)


def _rules(ink: Pixels, height: int) -> list[Box]:
    """Straight strokes that are longer than any letter. They are rubbed out of the ink."""
    rules, strokes = [], np.zeros_like(ink)
    for shape in ((1, height * 3), (int(height * 1.3) + 1, 1)):
        long = cv2.morphologyEx(
            cv2.dilate(ink, np.ones((3, 1) if shape[0] == 1 else (1, 3))), cv2.MORPH_OPEN, np.ones(shape)
        )
        _, labels, stats, _ = cv2.connectedComponentsWithStats(long)
        thin = [label for label in range(1, len(stats)) if stats[label, 4] / max(stats[label, 2:4]) < height * 0.3]
        strokes[np.isin(labels, thin)] = 255
        for left, top, width, tall in stats[thin, :4].tolist():
            rules.append(Box(left, top, left + width, top + tall))
    ink[cv2.dilate(strokes, np.ones((3, 3))) > 0] = 0
    return rules


def _cut_at_rules(line: Corners, rules: list[Box]) -> list[Corners]:
    """Two cells of a table may have been found as one line."""
    (left, top), (right, bottom) = line.min(axis=0), line.max(axis=0)
    margin = (bottom - top) / 2
    walls = [
        rule.centre for rule in rules if rule.width < rule.height and rule.top < top + 2 and bottom - 2 < rule.bottom
    ]
    cuts = [0, *sorted((x - left) / (right - left) for x in walls if left + margin < x < right - margin), 1]
    upper, lower, clear = line[1] - line[0], line[2] - line[3], 4 / (right - left)
    shares = [(start + clear * (start > 0), end - clear * (end < 1)) for start, end in pairwise(cuts)]
    return [
        np.array(
            [line[0] + upper * start, line[0] + upper * end, line[3] + lower * end, line[3] + lower * start], np.float32
        )
        for start, end in shares
        if end - start > clear
    ]


def _leftovers(ink: Pixels, height: float) -> tuple[list[Corners], bool]:
    """The marks that are the size of a digit, and whether there are much larger ones."""
    stats = cv2.connectedComponentsWithStats(cv2.dilate(ink, np.ones((3, 5))))[2][1:, :4].tolist()
    pad = height / 5
    marks = [
        Box(left - pad, top - pad, left + width + pad, top + tall + pad)
        for left, top, width, tall in stats
        if 0.4 * height < tall < 0.9 * height and width < height
    ]
    corners = [
        np.array([(b.left, b.top), (b.right, b.top), (b.right, b.bottom), (b.left, b.bottom)], np.float32)
        for b in marks
    ]
    is_inner = [left > 5 and top > 5 for left, top, _, _ in stats]  # The edge of a photographed page is no figure.
    has_figure = any(min(each[2:]) > height * 2.5 and inner for each, inner in zip(stats, is_inner, strict=True))
    return corners if len(corners) < 100 and not has_figure else [], has_figure


def _word(text: str, corners: Corners) -> Word:
    """A line counts as one word. Its box is drawn with room on every side."""
    left, right = float(corners[:, 0].min()), float(corners[:, 0].max())
    middle, height = (
        float(corners[:, 1].mean()),
        min(float(np.linalg.norm(corners[3] - corners[0])), (right - left) * 2),
    )
    room = min(height / 6, (right - left) / 4)
    return Word(text, Box(left + room, middle - height / 4, right - room, middle + height / 4), height * 0.75, ocr=True)
