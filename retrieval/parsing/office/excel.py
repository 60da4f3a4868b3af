"""Excel's workbooks. XLSX has a module of its own, and the binary XLS and XLSB are read here."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import anydoc
import olefile

from retrieval.parsing.blocks import Parsed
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
    package = None if content.startswith(COMPOUND_FILE) else Package(content)
    if package and not package.main.endswith(".bin"):
        from retrieval.parsing.office import xlsx  # It brings in openpyxl, which is slow to import.

        xlsx.read(parsed, content, package)
        return
    document = anydoc.to_document(content, "xlsx")
    sheets = list(_xlsb_sheets(package) if package else _xls_sheets(content))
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


def _xlsb_sheets(package: Package) -> Iterator[_Sheet]:
    """The record numbers are those of [MS-XLSB]."""
    parts = package.links(package.main, "worksheet")
    for kind, entry in _xlsb_records(package.archive.read(package.main)):
        if kind != 156:
            continue
        end = 12 + 2 * struct.unpack_from("<i", entry, 8)[0]
        if (part := parts.get(entry[12:end].decode("utf-16-le"))) is not None:
            sheet = _Sheet(entry[end + 4 :].decode("utf-16-le"), bool(entry[0]))
            for kind, body in _xlsb_records(package.archive.read(part)):
                if (kind == 0 and body[11] & 0x10) or (kind == 60 and body[16] & 1):
                    sheet.unread.append(_COLUMN if kind else _ROW)
            sheet.unread += ["A comment" for _ in package.links(part, "comments")]
            sheet.unread += [_DRAWING for _ in package.links(part, "drawing")]
            yield sheet


def _xlsb_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(content)

    def number() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 0x80 else (byte & 0x7F) + (number() << 7)

    while stream.tell() < len(content):
        yield number(), stream.read(number())
