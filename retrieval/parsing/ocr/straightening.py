"""A page that was photographed at an angle, or scanned askew, sideways or upside down."""

import cv2
import numpy as np

from retrieval.parsing.ocr.engine import Corners, Pixels, are_inverted, cut_out


def flattened(pixels: Pixels) -> Pixels:
    """The sheet alone, as seen from above, if it lies whole on a darker ground with nothing else of note."""
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), (0, 0), 3)
    bright = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[1]
    outlines = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return pixels
    outline = cv2.convexHull(max(outlines, key=cv2.contourArea))
    corners = cv2.approxPolyDP(outline, cv2.arcLength(outline, True) * 0.02, True)[:, 0].astype(np.float32)
    if len(corners) != 4 or not 0.25 < cv2.contourArea(corners) / grey.size < 0.95:
        return pixels
    corners = _from_top_left(corners)
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1).tolist()
    if abs(top - bottom) + abs(left - right) < (top + left) * 0.01:  # It may be a screenshot with a dark bar of text.
        return pixels
    width, height = int(max(top, bottom)), int(max(left, right))
    matrix = cv2.getPerspectiveTransform(corners, corners_of(0, 0, width, height))
    return cv2.warpPerspective(pixels, matrix, (width, height), flags=cv2.INTER_CUBIC)


def upright(pixels: Pixels, lines: Corners) -> tuple[Pixels, Corners]:
    """Turned so that its long lines are level, and the way up in which they read better."""
    edges = [max(line[1] - line[0], line[3] - line[0], key=np.linalg.norm) for line in lines]
    longest = sorted(range(len(edges)), key=lambda place: -np.linalg.norm(edges[place]))[: max(3, len(edges) // 4)]
    angles = sorted((np.degrees(np.arctan2(edges[place][1], edges[place][0])) + 45) % 180 - 45 for place in longest)
    is_line = np.linalg.norm(edges[longest[0]]) ** 2 > 2 * cv2.contourArea(lines[longest[0]])
    angle = float(angles[len(angles) // 2]) if is_line else 0
    level, moved = _turned(pixels, lines, angle)
    if are_inverted([cut_out(level, moved[place]) for place in longest[:3]]):
        return _turned(pixels, lines, angle + 180)
    return level, moved


def corners_of(left: float, top: float, right: float, bottom: float) -> Corners:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def _turned(pixels: Pixels, lines: Corners, degrees: float) -> tuple[Pixels, Corners]:
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    frame = cv2.transform(corners_of(0, 0, pixels.shape[1], pixels.shape[0])[None], matrix)[0]
    matrix[:, 2] -= frame.min(axis=0)
    size = np.ptp(frame, axis=0).round().astype(int).tolist()
    turned = cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return turned, np.array([_from_top_left(line) for line in cv2.transform(lines, matrix)])


def _from_top_left(corners: Corners) -> Corners:
    return np.roll(corners, -int(corners.sum(axis=1).argmin()), axis=0)
