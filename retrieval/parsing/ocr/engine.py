"""Finding lines of text in a picture, and reading them. The models come with RapidOCR and run on this machine."""

import os
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
import rapidocr
from rapidocr.utils.process_img import get_rotate_crop_image

from retrieval.parsing.layout.sheet import UNREADABLE

Pixels = Any
Corners = Any
"""Those of a line, clockwise from its top left, or an array of them."""

_SEARCHED_SIDE = 1400
"""Lines are found in a smaller copy, which takes a third of the memory."""
_MODELS = Path(rapidocr.__file__).with_name("models")
_SURE_OF_A_LINE, _SURE_OF_A_WORD = 0.92, 0.8


@cache
def _engine() -> Any:
    cv2.setNumThreads(1)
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


def find_lines(pixels: Pixels) -> Corners:
    found = _engine()(pixels, use_det=True, use_cls=False, use_rec=False).boxes
    return np.array([] if found is None else found, np.float32)


def cut_out(pixels: Pixels, line: Corners) -> Pixels:
    """A line that runs up or down is laid flat, the way up in which it reads better."""
    cut = get_rotate_crop_image(pixels, line.copy())
    is_sideways = np.linalg.norm(line[3] - line[0]) >= np.linalg.norm(line[1] - line[0]) * 1.5
    if is_sideways and cut.shape[1] < cut.shape[0] * 2.5:  # A lone digit is tall too.
        return cv2.rotate(cut, cv2.ROTATE_90_CLOCKWISE)
    return cv2.rotate(cut, cv2.ROTATE_180) if is_sideways and are_inverted([cut]) else cut


def are_inverted(lines: list[Pixels]) -> bool:
    starts = [np.ascontiguousarray(line[:, : line.shape[0] * 10]) for line in lines]
    upright, inverted = (
        sum(score * len(text) for text, score in _guesses(each) if score > 0.85)
        for each in (starts, [cv2.rotate(line, cv2.ROTATE_180) for line in starts])
    )
    return inverted > upright * 1.3


def read_lines(lines: list[Pixels]) -> list[str]:
    """The text of each picture of one line, or UNREADABLE."""
    guesses = zip(_guesses(lines), lines, strict=True)
    return [text if _is_sure(text, score, line) else UNREADABLE for (text, score), line in guesses]


def _guesses(lines: list[Pixels]) -> list[tuple[str, float]]:
    found = _engine().recognize_txt(lines) if lines else None
    pairs = zip(found.txts, found.scores, strict=True) if found else ()
    return [(unicodedata.normalize("NFC", text.strip()), score) for text, score in pairs]


def _is_sure(text: str, score: float, line: Pixels) -> bool:
    """The model skips letters of scripts that it does not know, and is sure of the few digits that are left."""
    is_whole = len(text.encode()) > 0.9 * (line.shape[1] / line.shape[0] - 1)
    return bool(text) and is_whole and score >= (_SURE_OF_A_LINE if len(text) > 12 else _SURE_OF_A_WORD)
