"""PDF: text in reading order, tables with their column names, and headings by their type size."""

import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError

from retrieval.parsing.blocks import Parsed, Unreadable, marked, squeeze
from retrieval.parsing.layout import Grid, Line, Word, reading_order
from retrieval.parsing.plain import add_lines, numbered_level
from retrieval.parsing.tables import add_table

_UNMAPPED = re.compile(r"\(cid:\d+\)")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PAGE_NUMBER = re.compile(r"(page )?-? ?\d{1,4} ?-?( ?(of|/) ?\d+)?", re.IGNORECASE)
_MARGIN = 0.1
_HEADING_RATIO = 1.15


@dataclass(frozen=True)
class _Page:
    number: int
    height: float
    items: list[Line | Grid]


def parse(content: bytes) -> Parsed:
    pages, scanned = _read(content)
    if not any(page.items for page in pages):
        raise Unreadable("It has no text: it looks like a scan. Run it through OCR first.")
    parsed = Parsed()
    if scanned:
        listed = ", ".join(map(str, scanned[:20]))
        parsed.warnings.append(f"These pages have no text and look like scans, so they were left out: {listed}.")
    writer = _Writer(parsed, pages)
    for page in pages:
        writer.add_page(page)
    return parsed


def _read(content: bytes) -> tuple[list[_Page], list[int]]:
    pages, scanned = [], []
    try:
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            for page in pdf.pages:
                pages.append(_Page(page.page_number, page.height, _items(page)))
                if page.images and not pages[-1].items:
                    scanned.append(page.page_number)
                page.close()
    except Exception as error:
        if any(isinstance(cause, PDFEncryptionError) for cause in (error, *error.args)):
            raise Unreadable("It is encrypted. Save a copy without a password.") from error
        raise
    return pages, scanned


def _items(page: Any) -> list[Line | Grid]:
    # Spaces are found by distance, since some programs draw runs of them on top of the text.
    found = page.extract_words(x_tolerance_ratio=0.15, return_chars=True, use_text_flow=True)
    words = [
        Word(text, word["x0"], word["x1"], word["top"], word["bottom"], *_type_of(word["chars"]))
        for word in found
        if (text := _plain(_with_raised_digits(word)))
    ]
    grids = []
    for table in page.find_tables():
        rows = [row.cells for row in table.rows]
        if len(rows) > 1 and len(rows[0]) > 1:
            grids.append(Grid(table.bbox[1], [_cells(row, words) for row in rows]))
            words = [word for word in words if not word.is_in(table.bbox)]
    return reading_order(words, grids)


def _cells(boxes: list[Any], words: list[Word]) -> list[str]:
    top, bottom = min(box[1] for box in boxes if box), max(box[3] for box in boxes if box)
    near = [word for word in words if top <= word.middle <= bottom]
    return [" ".join(word.text for word in near if word.is_in(box)) if box else "" for box in boxes]


def _type_of(chars: list[dict[str, Any]]) -> tuple[float, bool]:
    return round(chars[0]["size"] * 2) / 2, "bold" in str(chars[0]["fontname"]).lower()


def _with_raised_digits(word: dict[str, Any]) -> str:
    chars = word["chars"]
    for place, (before, char) in enumerate(pairwise(chars), 1):
        if before["text"].isdigit() and char["size"] < before["size"] * 0.85 and char["bottom"] < before["bottom"] - 1:
            texts = [each["text"] for each in chars]
            return "".join(texts[:place]) + marked("".join(texts[place:]), raised=True)
    return str(word["text"])


def _plain(text: str) -> str:
    return squeeze(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _UNMAPPED.sub("", text)))


class _Writer:
    def __init__(self, parsed: Parsed, pages: list[_Page]) -> None:
        self.parsed = parsed
        lines = [(page, item) for page in pages for item in page.items if isinstance(item, Line)]
        sizes: Counter[float] = Counter()
        for _, line in lines:
            sizes[line.size] += len(line.text)
        self.body_size = max(sizes, key=sizes.__getitem__, default=0)
        self.heading_sizes = sorted((size for size in sizes if size >= self.body_size * _HEADING_RATIO), reverse=True)
        margins = Counter(_without_page_number(line.text, page) for page, line in lines if _in_margin(page, line))
        self.running = {text for text, count in margins.items() if count >= max(3, len(pages) / 2)}
        self.seen: set[str] = set()
        self.columns: list[str] = []
        self.paragraph: list[Line] = []

    def add_page(self, page: _Page) -> None:
        self.parsed.page = page.number
        for item in page.items:
            if isinstance(item, Grid):
                self._flush()
                # A table that goes on from the page before keeps its column names.
                goes_on = len(self.columns) == len(item.rows[0])
                self.columns = add_table(self.parsed, [self.columns] * goes_on + item.rows, headed=goes_on)
            elif not self._is_furniture(page, item):
                self.columns = []
                if self.paragraph and not item.follows(self.paragraph[-1]):
                    self._flush()
                self.paragraph.append(item)
        self._flush()
        if (
            page.items
            and self.columns
            and not isinstance(page.items[-1], Grid)
            and not _in_margin(page, page.items[-1])
        ):
            self.columns = []

    def _is_furniture(self, page: _Page, line: Line) -> bool:
        """Page numbers, and a running header or footer after its first appearance."""
        if not _in_margin(page, line):
            return False
        text = _without_page_number(line.text, page)
        repeated = text in self.running and text in self.seen
        self.seen.add(text)
        return repeated or bool(_PAGE_NUMBER.fullmatch(line.text))

    def _flush(self) -> None:
        lines, self.paragraph = self.paragraph, []
        if not lines:
            return
        text = " ".join(line.text for line in lines)
        is_short = len(text) <= 120 and len(re.findall(r"\w", text)) > 2 and not text.endswith((".", ",", ";", ":"))
        if is_short and lines[0].size in self.heading_sizes:
            self.parsed.heading(numbered_level(text) or min(self.heading_sizes.index(lines[0].size) + 1, 5), text)
        elif is_short and lines[0].bold and len(lines) == 1:
            self.parsed.heading(numbered_level(text) or 9, text)
        else:
            add_lines(self.parsed, [line.text for line in lines])


def _in_margin(page: _Page, line: Line) -> bool:
    return not page.height * _MARGIN < line.top < page.height * (1 - _MARGIN)


def _without_page_number(text: str, page: _Page) -> str:
    return re.sub(rf"(?<![\w.-]){page.number}(?![\w.-])", "", text, count=1)
