"""anydoc's model of a document as our blocks.

Only `anydoc.to_document` is ever called: the functions that give Markdown can send a file to a hosted service.
"""

import re
from collections.abc import Iterator, Sequence

import anydoc

from retrieval.parsing.blocks import Parsed, footnote, marked, squeeze
from retrieval.parsing.headers import SPANNED
from retrieval.parsing.labels import NO_DESCRIPTION, TABLE_CAPTION, numeral
from retrieval.parsing.office.equations import equation_text
from retrieval.parsing.pictures import add_picture
from retrieval.parsing.plain import numbered_level
from retrieval.parsing.tables import add_table

# What the model has no place for passes through it as characters that Unicode keeps for a program's own use.
BREAK = "\ufdd0"
"""A paragraph between two slides or sheets, or before the page headers."""
TITLE = "\ufdd1"
CAPTION = "\ufdd2"
HEADED = "\ufdd3"
"""In the first cell of a table whose first row is known to name its columns."""
DEEPER = "\ufdd4"
"""Once for each level that a list item lies deeper than its list says."""
UNREAD = "\ufdd5"
"""From it to the next, or to the paragraph's end, is the name of something that was left out there."""
MARGIN = "\ufdd6"
"""A note that is really a page header or footer."""
PADDED = "\ufdd7"
"""Before a list's number that is shown with two digits, as in Section 1.01."""

_SIGNS = re.compile("[\ufdd0-\ufdd7]")
_LONGEST_HEADING = 200
_TYPED_BULLET = re.compile(r"^[•◦▪●○■\uf0b7\uf0a7](\s+|$)")
_FIRST = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}

Blocks = Sequence[anydoc.Block]


def left_out(parsed: Parsed, what: str, where: str = "") -> None:
    """Report something in the singular. Without a place, it lies where the reading has got to."""
    if not where and parsed.page:
        where = f"on slide {parsed.page}"
    elif not where and parsed.headings:
        where = f"under “{parsed.headings[-1]}”"
    elif not where:
        where = f"after “…{parsed.blocks[-1].text[-40:]}”" if parsed.blocks else "at the start"
    parsed.warnings.append(f"{what} {where} was left out.")


def sections(blocks: Blocks) -> list[list[anydoc.Block]]:
    found: list[list[anydoc.Block]] = [[]]
    for block in blocks:
        if BREAK in raw_text(block):
            found.append([])
        else:
            found[-1].append(block)
    return found


def raw_text(block: anydoc.Block) -> str:
    return "".join(inline.text or "" for inline in block.content or ())


class Reader:
    """The model knows no hidden, deleted or raised text.

    Where a file was `recoded`, italic, struck-out italic and bold stand for those.
    """

    def __init__(self, parsed: Parsed, document: anydoc.Document, *, recoded: bool = False) -> None:
        self.parsed, self.recoded, self.assets = parsed, recoded, document.assets
        self.notes = {note.id: note for note in document.notes}
        self.labels: dict[str, dict[str, int]] = {"footnote": {}, "endnote": {}}
        self.margins: list[str] = []
        self.pictures: list[bytes] = []
        self.unread: list[str] = []
        self.deeper: dict[str, int] = {}
        """List items by their text, for a format into which `DEEPER` cannot be written."""

    def add_text(self, blocks: Blocks, margins: Blocks = ()) -> None:
        """A document's body, and then each line of its page headers and footers once."""
        self.add(blocks)
        self.parsed.close()
        for line in dict.fromkeys([*self.lines(margins), *self.margins]):
            self.parsed.add(_unsigned(line))

    def add_slide(self, number: int, blocks: Blocks, *, hidden: bool = False) -> None:
        self.parsed.close()
        self.parsed.page = number
        if hidden:
            self.parsed.warnings.append(f"The hidden slide {number} was left out.")
        else:
            self.add(sorted(blocks, key=lambda block: block.kind != "heading"))

    def add_sheet(self, name: str, blocks: Blocks) -> None:
        if any(map(any, rows := [row for block in blocks if block.table for row in self.rows(block.table)])):
            self.parsed.heading(2, name)
            add_table(self.parsed, rows, alone=True)
        self._add_aside()

    def add(self, blocks: Blocks, depth: int = 0, marker: str = "") -> None:
        """The marker, which is a list item's number or bullet, goes before the first text."""
        blocks = [block for block in blocks if block.content != []]
        for place, block in enumerate(blocks):
            if block.list:
                for label, item in _items(block.list):
                    self.add(item.blocks, depth + 1, label)
            elif block.table:
                self._add_table(block.table, self._caption(blocks, place))
            elif block.blocks:
                self.add(block.blocks, depth)
            elif (text := self.text(block)) and self._add_paragraph(text, block.level, depth, marker):
                marker = ""
            self._add_aside()

    def _add_paragraph(self, source: str, level: int | None, depth: int, marker: str) -> bool:
        if bullet := _TYPED_BULLET.match(text := _unsigned(source).strip()):
            text, marker, depth = text[bullet.end() :], marker or "-", depth or 1
        if not text:
            return False
        text = f"{_unsigned(marker)} {text}".strip()
        if self.parsed.page:
            level = level and 1
        else:
            level = 1 if TITLE in source else level + 1 if level else numbered_level(text)
        if level and len(text) <= _LONGEST_HEADING:
            self.parsed.heading(level, text)
            return True
        if level:  # A whole clause in a heading's style, or a heading with a long note.
            self.parsed.close(level)
            if len(bare := text.partition(" [note ")[0]) <= _LONGEST_HEADING:
                self.parsed.heading(level, bare)
        self.parsed.add(text, depth=depth and depth + source.count(DEEPER) + self.deeper.get(squeeze(source), 0))
        return True

    def _add_aside(self) -> None:
        while self.pictures:
            add_picture(self.parsed, self.pictures.pop(0))
        while self.unread:
            left_out(self.parsed, self.unread.pop(0))

    def _add_table(self, table: anydoc.Table, caption: str) -> None:
        cells = [[slot.cell for slot in row if slot.cell] for row in table.grid]
        kinds = {block.kind for row in cells for cell in row for block in cell.blocks}
        only_lays_out = max(map(len, cells)) == 1 or (len(cells) == 1 and kinds & {"heading", "list", "table"})
        if only_lays_out:
            self.add([block for row in cells for cell in row for block in cell.blocks])
        else:
            self._add_rows(self.parsed, table, caption)

    def _add_rows(self, parsed: Parsed, table: anydoc.Table, caption: str = "") -> None:
        rows, first = self.rows(table), table.grid[0][0].cell if table.grid[0] else None
        is_title = len(rows[0]) > 2 > sum(map(bool, rows[0])) or not any(rows[0][1:])
        headed = bool(first and not is_title and HEADED in "".join(map(raw_text, first.blocks)))
        add_table(parsed, rows, headed=headed, caption=caption)

    def _caption(self, blocks: Blocks, place: int) -> str:
        """A caption above a table, or else one below it that no other table follows."""
        before, after = blocks[max(place - 2, 0) : place], blocks[place + 1 : place + 3]
        for block in [*before[-1:], *([] if after[-1:] and after[-1].table else after[:1])]:
            if CAPTION in (text := raw_text(block)) or TABLE_CAPTION.match(text.strip()):
                return _unsigned(self.text(block))
        return ""

    def rows(self, table: anydoc.Table) -> list[list[str]]:
        rows: list[list[str]] = []
        for slots in table.grid:
            rows.append(row := [])
            for column, slot in enumerate(slots):
                if slot.cell:
                    row.append(_unsigned(" ".join(self.lines(slot.cell.blocks))))
                else:
                    row.append(rows[slot.origin_row or 0][column] if slot.origin_col == column else SPANNED)
        return rows

    def lines(self, blocks: Blocks) -> Iterator[str]:
        """What a cell or a note holds."""
        for block in blocks:
            if block.list:
                for label, item in _items(block.list):
                    if text := " ".join(self.lines(item.blocks)):
                        yield f"{label} {text}"
            elif block.table:
                self._add_rows(inner := Parsed(), block.table)
                yield "; ".join(row.text.replace(" | ", ", ") for row in inner.blocks)
            elif block.blocks:
                yield from self.lines(block.blocks)
            elif text := self.text(block).strip():
                yield text

    def text(self, block: anydoc.Block) -> str:
        if block.kind == "math":
            return equation_text(block.text or "")
        pieces = (block.text or self._inlines(block.content or ())).split(UNREAD)
        self.unread += pieces[1::2]
        return "".join(pieces[::2])

    def _inlines(self, inlines: Sequence[anydoc.Inline]) -> str:
        runs: list[tuple[tuple[bool, bool], str]] = []
        for inline in inlines:
            style, text = inline.style, self._inline(inline)
            if style and style.italic and self.recoded:
                self.unread += ["Hidden text"] if text.strip() and not style.strike else []
                continue
            look = (style.strike, style.bold and self.recoded) if style else (False, False)
            runs.append((look, runs.pop()[1] + text if runs and runs[-1][0] == look else text))
        return "".join(marked(text, struck=struck, raised=raised) for (struck, raised), text in runs)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                return self._inlines(inline.content or ())
            case "line_break":
                return "\n"
            case "math":
                return equation_text(inline.text or "")
            case "checkbox":
                return "☒ " if inline.checked else "☐ "
            case "note_ref":
                return self._note(inline.note_id or "")
            case "image":
                return self._image(inline)
        return (inline.text or "").replace("\N{NON-BREAKING HYPHEN}", "-")

    def _note(self, key: str) -> str:
        if (note := self.notes.pop(key, None)) is None:  # Taken out meanwhile, since a note may refer to itself.
            return ""
        lines = list(self.lines(note.blocks))
        self.notes[key] = note
        if lines and MARGIN in lines[0]:
            self.margins += [_unsigned(line).strip() for line in lines]
            return ""
        number = self.labels[note.kind].setdefault(key, len(self.labels[note.kind]) + 1)
        return footnote(numeral(number, "i" if note.kind == "endnote" else "1"), " ".join(lines))

    def _image(self, inline: anydoc.Inline) -> str:
        place = inline.source.asset_id if inline.source else None
        alt = squeeze(inline.alt or "")
        if alt.startswith("Embedded object") or (place is not None and "ole-object" in self.assets[place].media_type):
            self.unread.append("An embedded object")
            return ""
        if place is not None:
            self.pictures.append(self.assets[place].data)
        return "" if NO_DESCRIPTION.fullmatch(alt) else f" [picture: {alt}] "


def _unsigned(text: str) -> str:
    return _SIGNS.sub("", re.sub(rf"{PADDED}(?=\d(?!\d))", "0", text))


def _items(items: anydoc.List) -> Iterator[tuple[str, anydoc.ListItem]]:
    for number, item in enumerate(items.items, items.start):
        counted = numeral(number, _FIRST.get(items.marker, "1"), doubles=True)
        yield "-" if items.marker == "bullet" else item.marker_label or f"{counted}.", item
