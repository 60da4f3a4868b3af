"""Excel's workbooks. XLSX has a module of its own, and the binary XLS is read here."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import anydoc
import olefile

from retrieval.parsing.blocks import Parsed, Unreadable
from retrieval.parsing.office.containers import COMPOUND_FILE, Package
from retrieval.parsing.office.model import Reader, left_out, raw_text

_ROW, _COLUMN, _DRAWING = "A hidden row", "A hidden column", "A picture, chart or text box"


@dataclass
class _Sheet:
    """What anydoc passes over in silence."""

    name: str
    hidden: bool
    unread: list[str] = field(default_factory=list)


def read(parsed: Parsed, content: bytes) -> None:
    if not content.startswith(COMPOUND_FILE):
        from retrieval.parsing.office import xlsx  # It brings in openpyxl, which is slow to import.

        if (package := Package(content)).main.endswith(".bin"):
            raise Unreadable("It is a binary workbook (XLSB). Save it as XLSX.")
        xlsx.read(parsed, content, package)
        return
    document = anydoc.to_document(content, "xlsx")
    sheets = list(_xls_sheets(content))
    reader = Reader(parsed, document)
    name = next((sheet.name for sheet in sheets if not sheet.hidden), "")  # anydoc does not name an only sheet.
    for block in document.blocks:
        name = raw_text(block) or name
        reader.add_sheet(name, [block])
    for sheet in sheets:
        if sheet.hidden:
            parsed.warnings.append(f"The hidden sheet “{sheet.name}” was left out.")
        for what in [] if sheet.hidden else sheet.unread:
            left_out(parsed, what, f"on the sheet “{sheet.name}”")


def _xls_sheets(content: bytes) -> Iterator[_Sheet]:
    """The record numbers are those of [MS-XLS]."""
    file = olefile.OleFileIO(io.BytesIO(content))
    is_modern = file.exists("Workbook")
    stream = file.openstream("Workbook" if is_modern else "Book").read()
    for kind, entry in _xls_records(stream, 0):
        if kind != 0x85:
            continue
        start, state, length = struct.unpack_from("<IBxB", entry)
        text = entry[7 + is_modern :].decode("utf-16-le" if is_modern and entry[7] & 1 else "latin-1", "replace")
        sheet = _Sheet(text[:length], bool(state & 3))
        for kind, body in _xls_records(stream, start):
            if kind == 0x208 and body[12] & 0x20:
                sheet.unread.append(_ROW)
            elif kind == 0x7D and body[8] & 1 and body[2:4] < b"\xff":  # Not merely all that lies to the right.
                sheet.unread.append(_COLUMN)
            elif kind == 0x5D and body[4] in (5, 6, 8, 25):
                sheet.unread.append("A comment" if body[4] == 25 else _DRAWING)
        yield sheet


def _xls_records(stream: bytes, place: int) -> Iterator[tuple[int, bytes]]:
    """From a beginning to its end. A chart has its own of both inside those of its sheet."""
    depth = 0
    while place + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, place)
        yield kind, stream[place + 4 : (place := place + 4 + size)]
        if not (depth := depth + (kind == 0x809) - (kind == 0x0A)):
            return
