"""The lines and tables of a document's pages, as headings, paragraphs, lists and rows."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.headers import heads_numbers, names_columns
from retrieval.parsing.labels import TABLE_CAPTION
from retrieval.parsing.layout.notes import with_notes
from retrieval.parsing.layout.sheet import Grid, Item, Line, is_figure, unbroken
from retrieval.parsing.plain import numbered_level
from retrieval.parsing.tables import add_table

_PAGE_NUMBER = re.compile(r"(page )?-? ?\d{1,4} ?-?( ?(of|/) ?\d+)?", re.IGNORECASE)
_BULLET = re.compile(r"[•▪◦●○■□‣·➢►✓。]\s*|[-–*o] +(?=[^\s*–-])")
_NUMBER = re.compile(r"(?:\(?(?:\d{1,2}|[a-z]|[ivx]{1,5})[.)]|\([A-Z]\)|\d{1,2}(?:\.\d{1,2})+\.?) +")
_LABEL = re.compile(r"[A-Z][\w /#.]{0,25}: |[☐☒]")
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])")
_HEADING_RATIO = 1.15
_FULL_LINE = 35


@dataclass
class Page:
    number: int | None
    items: list[Item]


def write(parsed: Parsed, pages: list[Page], *, is_inset: bool = False) -> None:
    """An inset, such as a picture, leaves the section around it open."""
    writer = _Writer(parsed, pages)
    earlier: list[Item] = []
    for page in pages:
        page.items = with_notes(writer.without_furniture(page), earlier, writer.body_size.get(False, 0))
        earlier += page.items
    for before, page in pairwise(pages):
        if before.items and page.items and isinstance(before.items[-1], Grid) and isinstance(page.items[0], Grid):
            _finish_row(before.items[-1], page.items[0])
    for page in pages:
        writer.add_page(page)
    writer.flush()
    if not is_inset:
        parsed.close()
    for parsed.page, line in writer.furniture.values():  # Once, and where it cuts no sentence or table in two.
        parsed.ocr = line.ocr
        parsed.add(line.text)
    parsed.ocr = False


class _Writer:
    def __init__(self, parsed: Parsed, pages: list[Page]) -> None:
        self.parsed = parsed
        lines = [(page, item) for page in pages for item in page.items if isinstance(item, Line)]
        sizes: Counter[tuple[bool, float]] = Counter()
        for item in (item for page in pages for item in page.items):
            # A table's type may be smaller than the text's, so it counts only where there is little else.
            sizes[item.ocr, item.size] += len(item.text) if isinstance(item, Line) else min(len(item.rows), 10) * 15
        self.body_size = dict(reversed([key for key, _ in sizes.most_common()]))
        large = {size for ocr, size in sizes if size >= self.body_size[ocr] * _HEADING_RATIO}
        self.heading_sizes = sorted(large, reverse=True)
        margins = Counter(_without_page_number(line.text, page) for page, line in lines if line.in_margin)
        self.running = {text for text, count in margins.items() if count >= max(2, len(pages) / 2)}
        self.hyphenated = set(re.findall(r"\w+(?:-\w+)?", " ".join(line.text for _, line in lines).lower()))
        self.furniture: dict[str, tuple[int | None, Line]] = {}
        self.paragraph: list[Line] = []
        self.indents: list[tuple[float, str]] = []
        self.table: tuple[Grid, list[str], str] | None = None
        """The table that nothing has followed yet, with its column names and its caption."""

    def without_furniture(self, page: Page) -> list[Item]:
        """Without page numbers, and running headers and footers."""
        kept: list[Item] = []
        for item in page.items:
            if isinstance(item, Grid) or not item.in_margin:
                kept.append(item)
            elif not _PAGE_NUMBER.fullmatch(item.text):
                if (text := _without_page_number(item.text, page)) in self.running:
                    self.furniture.setdefault(text, (page.number, item))
                else:
                    kept.append(item)
        return kept

    def add_page(self, page: Page) -> None:
        items = self._finish_sentence(page.items)
        self.flush()
        self.parsed.page = page.number
        for place, item in enumerate(items):
            if isinstance(item, Grid):
                self._add_table(item, items[place + 1 : place + 3], is_first=not place)
                continue
            if self.paragraph and not _follows(item, self.paragraph[-1]):
                self.flush()
            self.paragraph.append(item)
            self.table = self.table if item.in_margin else None

    def _finish_sentence(self, items: list[Item]) -> list[Item]:
        """A sentence stays on the page where it starts, since its end may be its condition."""
        while self.paragraph and items and isinstance(line := items[0], Line):
            last = self.paragraph[-1]
            is_open = (
                len(last.text) > _FULL_LINE and not last.text.endswith((".", ":", "!", "?", "]")) and not _marker(line)
            )
            if not is_open or (last.size, last.bold, last.ocr) != (line.size, line.bold, line.ocr):
                break
            if not (line.text[0].islower() or last.text[-1] == "," or last.text.split()[-1].islower()):
                break
            end, *rest = _SENTENCE_END.split(line.text, 1)
            self.paragraph[-1] = replace(last, text=self._joined(last.text, end))
            items = [*(replace(line, text=text) for text in rest), *items[1:]]
        return items

    def _add_table(self, grid: Grid, after: list[Item], *, is_first: bool) -> None:
        above = [self.paragraph] if self.paragraph and grid.box.top - self.paragraph[-1].box.bottom < 40 else []
        precedes_next = len(after) > 0 and isinstance(after[-1], Grid) and after[-1].box.top - after[0].box.bottom < 20
        near = [line for line in after[:1] if isinstance(line, Line) and line.box.top - grid.box.bottom < 30]
        below = [near] if near and not precedes_next else []
        captions = [
            " ".join(line.text for line in lines) for lines in (*above, *below) if TABLE_CAPTION.match(lines[0].text)
        ]
        caption, rows, headed = captions[0][:300] if captions else "", grid.rows, grid.headed
        self.flush()
        if self.table and (is_first or grid.box.bottom < self.table[0].box.top) and _continues(grid, *self.table[:2]):
            rows, headed, caption = [self.table[1], *rows], True, self.table[2]
        self.parsed.ocr, self.indents = grid.ocr, []
        caption = f"{caption} {grid.notes}" if grid.notes not in caption else caption
        self.table = grid, add_table(self.parsed, rows, headed=headed, caption=caption), caption

    def flush(self) -> None:
        lines, self.paragraph = self.paragraph, []
        if not lines:
            return
        if level := self._heading_level(lines):
            self.parsed.heading(level, reduce(self._joined, (line.text for line in lines)))
            self.indents = []
        self.parsed.ocr = lines[0].ocr  # Only now, since a heading ends the one before it, which may stand as text.
        if level:
            return
        first, text = lines[0], lines[0].text
        for above, line in pairwise(lines):
            right = max(each.box.right for each in lines if each.box.shared_width(above.box) >= 0)
            if _runs_on(above, line, right, is_item=bool(_marker(first))):
                text = self._joined(text, line.text)
            else:
                self._add(first, text)
                first, text = line, line.text
        self._add(first, text)

    def _heading_level(self, lines: list[Line]) -> int:
        first, text = lines[0], " ".join(line.text for line in lines)
        is_short = len(text) <= 120 and len(re.findall(r"\w", text)) > 2 and not text.endswith((".", ",", ";", ":"))
        if (
            not is_short
            or first.in_picture
            or _BULLET.match(text)
            or is_figure(text)
            or re.search(r": .*\d| \| ", text)
        ):
            return 0
        if first.size >= self.body_size[first.ocr] * _HEADING_RATIO:
            return numbered_level(text) or min(self.heading_sizes.index(first.size) + 1, 5)
        return (numbered_level(text) or 9) if len(lines) == 1 and (first.bold or (first.ocr and text.isupper())) else 0

    def _add(self, first: Line, text: str) -> None:
        left, kind = first.box.left, _marker(first)
        if not (first.in_picture or text.endswith(":")) and (level := numbered_level(text)):
            self.parsed.heading(level, text)
            self.indents = []
        elif kind:
            # Far to the side it is in the next column, and at the same indent only another kind of marker is deeper.
            same = [
                depth for depth, (x, other) in enumerate(self.indents) if other == kind and not 8 < abs(x - left) < 120
            ]
            outer = self.indents[: same[-1]] if same else [each for each in self.indents if each[0] < left + 5]
            self.indents = [*outer, (left, kind)]
            self.parsed.add(_BULLET.sub("- ", text, 1) if _BULLET.match(text) else text, depth=len(self.indents))
        else:
            self.indents = [each for each in self.indents if 8 < left - each[0] < 60 and not TABLE_CAPTION.match(text)]
            self.parsed.add(text, depth=len(self.indents) + bool(self.indents))

    def _joined(self, text: str, more: str) -> str:
        """A hyphen at the end of a line goes if the document writes the word without one elsewhere."""
        if not (start := re.search(r"(\w+)-$", text[-40:])):
            return f"{text} {more}"
        halves = start[1].lower(), re.split(r"\W", more, maxsplit=1)[0].lower()
        is_split = more[0].islower() and "-".join(halves) not in self.hyphenated
        return (text[:-1] if is_split and "".join(halves) in self.hyphenated else text) + more


def _marker(line: Line) -> str:
    """The kind of a list item's marker, which is the same for its siblings."""
    if _BULLET.match(line.text):
        return "•" if line.ocr else line.text[0]
    found = _NUMBER.match(line.text)
    return re.sub(r"\d+", "1", re.sub(r"[a-zA-Z]+", "a", found[0].strip())) if found else ""


def _follows(line: Line, above: Line) -> bool:
    """Whether it goes on with the paragraph of the line above, perhaps at the top of the next column."""
    unfinished = not above.text.endswith((".", ":", "!", "?"))
    if abs(line.size - above.size) > 0.6 or line.ocr != above.ocr:
        return False
    if unfinished and line.text[0].islower() and not _marker(line):
        return True
    widest_gap = line.size * (2.6 if unfinished and len(above.text) > 70 else 1.7)
    return line.bold == above.bold and 0 < line.box.top - above.box.top < widest_gap


def _runs_on(above: Line, line: Line, right: float, *, is_item: bool) -> bool:
    """Whether the line above ended only because it was full."""
    first_word = line.box.width * (len(line.text.split()[0]) + 2) / len(line.text)
    is_full = len(above.text) > _FULL_LINE and above.box.right + first_word * 1.3 > right
    is_open = not above.text.endswith((".", ":", ";", ",", " and", " or"))
    if _marker(line):
        return is_full and is_open and not is_item and not _BULLET.match(line.text) and len(above.text) > 70
    if " | " in above.text + line.text or _LABEL.match(line.text):
        return is_full and is_open and " | " not in above.text + line.text and not _LABEL.match(above.text)
    return is_full or line.text[0].islower() or (is_item and is_open and line.box.left > above.box.left + 3)


def _finish_row(before: Grid, grid: Grid) -> None:
    """A row that the end of a page cuts stays whole, on the page where it starts."""
    place = next((place for place, row in enumerate(grid.rows) if row not in before.rows[:3]), 0)
    last, rest = before.rows[-1], grid.rows[place]
    if len(last) != len(rest) or not any(cell[:1].islower() for cell in rest) or any(map(is_figure, rest)):
        return
    if not all(rest) and (not rest[0] or (rest[0][0].islower() and not last[0][:1].islower())):
        before.rows[-1] = [unbroken([start, end]) if end else start for start, end in zip(last, rest, strict=True)]
        grid.rows[place] = [""] * len(rest)


def _continues(grid: Grid, before: Grid, names: list[str]) -> bool:
    """Whether a table at the top of a page is the rest of the one before, without column names of its own."""
    first, *body = [row for row in grid.rows if any(row)] or [names]
    if len(first) != len(names) or grid.headed:
        return False
    if names_columns(first) and any(heads_numbers(name, column, body) for column, name in enumerate(first)):
        return False
    is_alike = abs(grid.box.left - before.box.left) < 40 and abs(grid.box.right - before.box.right) < 100
    return any(map(is_figure, first)) or (is_alike and (before.headed or before.box.bottom - grid.box.top > 400))


def _without_page_number(text: str, page: Page) -> str:
    return re.sub(rf"(?<![\w.-]){page.number}(?![\w.-])", "", text, count=1)
