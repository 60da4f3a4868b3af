"""What is drawn on a page, and the lines and tables that it makes up."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from retrieval.parsing.blocks import marked

UNREADABLE = "[unreadable]"
WIDE_GAP = 0.9
"""Between columns. Like every distance between words here, it is a multiple of the size of their type."""

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
MARKER = re.compile(r"\W|\(?\w{1,4}[.)]|(?:(?:Article|Section|§) )?(?:\d{1,2}|[IVX]+)(?:\.\d+)*\.?")
"""Of a list item or a clause."""

_FIGURE = re.compile(
    r"\W{0,3}(?:[A-Z]{1,3}[$ ]{1,2})?\d[\d\s.,:/'’%)–-]*(?:[^\W\d]{1,4}(?:/\w{1,4})?|\W)?(?: ?\[note .*|\^\S+)?"
)


class Box(NamedTuple):
    """Measured from the left and from the top."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        return self.left <= other.centre < self.right and self.top <= other.middle < self.bottom

    def shared_width(self, other: "Box") -> float:
        """Below 0, it is the distance between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def turned(self, quarters: int) -> "Box":
        """After the page was turned clockwise."""
        left, top, right, bottom = self
        for _ in range(quarters % 4):
            left, top, right, bottom = -bottom, left, -top, right
        return Box(left, top, right, bottom)


class Word(NamedTuple):
    text: str
    box: Box
    """From the top of a capital to the baseline, once the page is turned so that the word is upright."""
    size: float
    bold: bool = False
    ocr: bool = False
    turn: int = 0
    """The quarter turns that make it upright."""
    drawn: int = 0
    """Its place in the order in which the file draws its words, if that is known."""

    @property
    def place(self) -> Box:
        """On the page as it is stored."""
        return self.box.turned(-self.turn)


Row = list[Word]


@dataclass
class Sheet:
    box: Box
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    """The level and upright lines."""
    shades: list[Box] = field(default_factory=list)
    """The filled rectangles."""


@dataclass
class Line:
    text: str
    box: Box
    size: float
    bold: bool
    ocr: bool
    in_margin: bool = False
    in_picture: bool = False
    """The size of its type says nothing about the document around it."""


@dataclass
class Grid:
    rows: list[list[str]]
    box: Box
    size: float
    ocr: bool
    headed: bool = False
    """Its first row is set apart as column names."""
    notes: str = ""
    """The footnotes of its column names."""


Item = Line | Grid


def box_of(words: Iterable[Word]) -> Box:
    return Box.around(word.box for word in words)


def size_of(words: Row) -> float:
    """The size of most of the text."""
    sizes = sorted(word.size for word in words for _ in word.text)
    return sizes[len(sizes) // 2]


def pitch_of(above: Row, below: Row) -> float:
    return max(word.box.bottom for word in below) - max(word.box.bottom for word in above)


def is_bold(row: Row) -> bool:
    return all(word.bold for word in row)


def has_digit(row: Row) -> bool:
    """Not a year, which may name a column."""
    return any(is_figure(word.text) and not re.fullmatch(r"(19|20)\d\d", word.text) for word in row)


def is_figure(text: str) -> bool:
    """A number, amount, date or time."""
    return bool(_FIGURE.fullmatch(text))


def rows_of(words: Iterable[Word]) -> list[Row]:
    rows: list[Row] = []
    for word in sorted(words, key=lambda word: word.box.middle):
        # A raised mark comes first, and must not decide where its row ends.
        largest = max(rows[-1][:3], key=lambda word: word.size) if rows else None
        if largest and word.box.middle - largest.box.middle <= min(max(largest.size, word.size), 20) * 0.45:
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.box.left) for row in rows]


def phrases_of(row: Row, gap: float = WIDE_GAP) -> list[Row]:
    phrases = [row[:1]]
    gaps = [word.box.left - before.box.right for before, word in pairwise(row)]
    for place, (before, word) in enumerate(pairwise(row)):
        if gaps[place] > max(gap, _space(before)) * max(before.size, word.size):
            is_amount = before.text in "$€£¥" and word.text.lstrip("(-")[:1].isdigit()  # Accountants set these apart.
            is_amount = is_amount and not (
                place and gaps[place - 1] < before.size * 0.4 and row[place - 1].text[-1].isdigit()
            )
            is_label = before.text in "☒☐" and gaps[place] < before.size * 2.5 and word.text[0].isalpha()
            if not (is_amount or is_label or _is_stretched(row, gaps, place)):
                phrases.append([])
        phrases[-1].append(word)
    is_item = len(phrases) == 2 and len(phrases[0]) == 1 and gaps[0] < row[0].size * 4 and row[1].text[0].isalpha()
    return [row] if is_item and MARKER.fullmatch(row[0].text) and not row[0].text.isalnum() else phrases


def _is_stretched(row: Row, gaps: list[float], place: int) -> bool:
    """Justified text has the same gap between all the words of a line, however wide."""
    first = last = place
    while first and abs(gaps[first - 1] - gaps[place]) < 0.15:
        first -= 1
    while last + 1 < len(gaps) and abs(gaps[last + 1] - gaps[place]) < 0.15:
        last += 1
    size, words = row[place].size, row[first : last + 2]
    beside = [gaps[other] for other in (first - 1, last + 1) if 0 <= other < len(gaps)]
    is_whole = last > first and all(gap > size * WIDE_GAP or len(row[0].text) < 3 for gap in beside)
    return is_whole and gaps[place] < size * 4 and sum(word.text[0].islower() for word in words) * 2 >= len(words)


def _space(word: Word) -> float:
    """A typewriter's space is as wide as its letters."""
    return 0.7 if abs(word.box.width / len(word.text) / word.size - 0.6) < 0.005 else 0


def text_of(row: Row) -> str:
    if not row:
        return ""
    largest = max(row, key=lambda word: (word.size, word.box.bottom))
    parts: list[str] = []
    for before, word in zip([None, *row], row, strict=False):
        is_raised = word.size < largest.size * 0.87 and word.box.bottom < largest.box.bottom - largest.size * 0.15
        text = marked(word.text, raised=is_raised and len(word.text) <= 5)
        text = f"^{text}" if is_raised and re.fullmatch("[a-h]", text) else text
        if before and (text != word.text or (not word.ocr and word.box.left - before.box.right < word.size * 0.08)):
            parts[-1] += text
        else:
            parts.append(text)
    is_reversed = sum(bool(_RIGHT_TO_LEFT.search(part)) for part in parts) * 2 > len(parts)
    return " ".join(parts[::-1] if is_reversed else parts).replace("] [struck out:", "")


def unbroken(lines: Sequence[str]) -> str:
    return re.sub(r"(?<=\w-)\n", "", "\n".join(filter(None, lines))).replace("\n", " ")


def line_of(row: Row) -> Line:
    """Values that stand far apart are kept apart, so that 100 and 200 do not read as one number."""
    text = ""
    for phrase in phrases_of(row, 2):
        leads_on = text.endswith(":") or (MARKER.fullmatch(text) and not is_figure(text_of(phrase)))
        text += ("" if not text else " " if leads_on else " | ") + text_of(phrase)
    size = size_of(row)
    plain = [word for word in row if word.size >= size * 0.87]
    box = Box(row[0].box.left, box_of(plain).top, row[-1].box.right, box_of(plain).bottom)
    return Line(text, box, size, all(word.bold for word in plain), any(word.ocr for word in row))


def grid_of(rows: list[list[str]], words: Row, first: Row) -> Grid:
    """`first` has the words of the first row."""
    stands_out = is_bold(first) and sum(word.bold for word in words) < len(first) + len(words) / 2
    headed = stands_out and len(first) < len(words) and sum(map(bool, rows[0])) >= max(2, len(rows[0]) - 1)
    return Grid(rows, box_of(words), size_of(words), any(word.ocr for word in words), headed)


def evenly_sized(words: list[Word]) -> list[Word]:
    """The sizes that OCR measures vary. A line is larger only if all of it is clearly taller and wider."""
    if not words:
        return []
    size = median(word.size for word in words for _ in word.text)
    width = median(word.box.width / len(word.text) for word in words for _ in word.text)
    sized = []
    for row in rows_of(word._replace(size=min(word.size, size * 1.3)) for word in words):
        is_wide = sum(word.box.width for word in row) > sum(len(word.text) for word in row) * width * 1.2
        is_large = is_wide and len(phrases_of(row)) == 1 and len(text_of(row)) > 5 and size_of(row) > size * 1.2
        sized += [word._replace(size=size * (1.6 if is_large else 1)) for word in row]
    return sized
