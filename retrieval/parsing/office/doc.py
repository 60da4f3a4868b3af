"""DOC, the Word format of before 2007. The offsets and numbers are those of [MS-DOC]."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

import anydoc
import olefile

from retrieval.parsing.blocks import NEEDS_PASSWORD, Parsed, Unreadable, squeeze
from retrieval.parsing.office.model import Reader, left_out
from retrieval.parsing.pictures import add_picture

_BOLD, _ITALIC, _STRIKE, _RAISED, _UNUSED = 0x0835, 0x0836, 0x0837, 0x2A48, 0x0875
_DELETED, _DELETED_ON = 0x0800, 0x6864
_RECODED = {_BOLD: _UNUSED, _ITALIC: _UNUSED, _DELETED: _ITALIC, 0x083C: _ITALIC, 0x2A53: _STRIKE, _RAISED: _BOLD}
"""Deleted, hidden, doubly struck and raised text take the place of what anydoc knows."""
_NESTED = re.compile("List (?:Bullet|Number) ([2-5])\0")
_BUILT_IN = {first + level: f"List Bullet {level + 2}\0" for first in (54, 58) for level in range(4)}
"""Word knows these styles by number, whatever its language calls them."""
_FLOATING_PICTURE = re.compile(rb"[\x1d\x1e]\xf0(.{4}).{17}(?=\x89PNG|\xff\xd8)", re.DOTALL)
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]")


def read(parsed: Parsed, content: bytes) -> None:
    file = olefile.OleFileIO(changed := io.BytesIO(content), write_mode=True)
    main = bytearray(file.openstream("WordDocument").read())
    if main[11] & 1:
        raise Unreadable(NEEDS_PASSWORD)
    if struct.unpack_from("<H", main, 2)[0] < 0xC0:
        raise Unreadable("It is in the format of Word 95 or before. Save a copy in the current format.")
    table = bytearray(file.openstream(name := f"{main[11] >> 1 & 1}Table").read())
    _recode(main, table)
    file.write_stream("WordDocument", bytes(main))
    file.write_stream(name, bytes(table))
    document = anydoc.to_document(changed.getvalue(), "doc")
    reader = Reader(parsed, document, recoded=True)
    reader.deeper = dict(_nested_items(main, table))
    # anydoc reads the body and the notes. The other kinds of text follow them in the same run of characters.
    text = "".join(_pieces(main, table))
    rest, stories = text, []
    for length in struct.unpack_from("<8I", main, 0x4C):
        stories.append(_FIELD_CODE.sub("", rest[:length]).replace("\x07", " ").replace("\x1e", "-"))
        rest = rest[length:]
    _, _, margins, _, comments, _, boxes, margin_boxes = stories
    reader.margins += f"{boxes}\r{margins}\r{margin_boxes}".split("\r")
    reader.add_text(document.blocks)
    for what, is_there in (
        ("A comment", comments.strip()),
        ("An embedded object", re.search("\x13 *EMBED", text)),
        ("The state of a check box or list", re.search("\x13 *FORM(CHECKBOX|DROPDOWN)", text)),
    ):
        if is_there:
            left_out(parsed, what, "in the text")
    for picture in _FLOATING_PICTURE.finditer(main):  # anydoc finds only those that stand in a line.
        add_picture(parsed, bytes(main[picture.end() : picture.start() + 6 + int.from_bytes(picture[1], "little")]))
    with suppress(LookupError):
        about = file.get_metadata()
        parsed.title = squeeze((about.title or b"").decode(f"cp{(about.codepage or 1252) % 2**16}", "replace"))


def _part(main: bytearray, table: bytearray, offset: int) -> memoryview:
    start, size = struct.unpack_from("<II", main, offset)
    return memoryview(table)[start : start + size]


def _pages(main: bytearray, table: bytearray, offset: int) -> Iterator[memoryview]:
    """Those that hold the properties of characters, or of paragraphs."""
    index = _part(main, table, offset)
    for (number,) in struct.iter_unpack("<I", index[len(index) // 2 + 2 :]):
        yield memoryview(main)[number * 512 : number * 512 + 512]


def _nested_items(main: bytearray, table: bytearray) -> Iterator[tuple[str, int]]:
    """An item in a style such as List Bullet 2 looks nested, but is stored as a list of its own."""
    styles, levels = _part(main, table, 0xA2), []
    while styles := styles[2 + int.from_bytes(styles[:2], "little") :]:
        style = bytes(styles[2 : 2 + int.from_bytes(styles[:2], "little")])
        name = _BUILT_IN.get(int.from_bytes(style[:2], "little") & 0xFFF) or style.decode("utf-16-le", "replace")
        levels.append(int(nested[1]) - 1 if (nested := _NESTED.search(name)) else 0)
    for page in _pages(main, table, 0x102):
        for place in range(count := page[511]):
            start = 2 * page[4 * count + 4 + 13 * place]
            number = struct.unpack_from("<H", page, start + 1 + (not page[start]))[0] if start else 0
            if level := sum(levels[number : number + 1]):
                text = main[slice(*struct.unpack_from("<II", page, 4 * place))]
                yield squeeze(text.decode("utf-16-le" if text.endswith(b"\0") else "cp1252", "replace")), level


def _recode(main: bytearray, table: bytearray) -> None:
    styles = _part(main, table, 0xA2)
    styles[:] = re.sub(rb"[\x35\x36]\x08(?=[\x01\x81])", struct.pack("<H", _UNUSED), styles)
    for page in _pages(main, table, 0xFA):
        for start in {2 * word for word in page[4 * page[511] + 4 : 5 * page[511] + 4] if word}:
            place, is_deleted = start + 1, False
            while place + 2 < start + 1 + page[start]:
                code, value = struct.unpack_from("<HB", page, place)
                if code in _RECODED:
                    is_on = value == 1 if code == _RAISED else value & 1
                    struct.pack_into("<HB", page, place, _RECODED[code] if is_on else _UNUSED, 1)
                    is_deleted |= code == _DELETED and bool(is_on)
                elif code == _DELETED_ON and is_deleted:  # Its date makes room for a second property.
                    struct.pack_into("<HBHB", page, place, _STRIKE, 1, _UNUSED, 1)
                place += 2 + (1, 1, 2, 4, 2, 2, value + 1, 3)[code >> 13]


def _pieces(main: bytearray, table: bytearray) -> Iterator[str]:
    index = _part(main, table, 0x1A2)
    while index[0] == 1:
        index = index[3 + struct.unpack_from("<H", index, 1)[0] :]
    count = (len(index) - 9) // 12
    for piece in range(count):
        first, last = struct.unpack_from("<II", index, 5 + 4 * piece)
        start = struct.unpack_from("<I", index, 11 + 4 * count + 8 * piece)[0]
        if start & 2**30:
            yield main[(start := (start - 2**30) // 2) : start + last - first].decode("cp1252", "replace")
        else:  # Lengths count a character beyond the basic plane twice.
            text = main[start : start + 2 * (last - first)].decode("utf-16-le", "replace")
            yield re.sub("[\U00010000-\U0010ffff]", "\\g<0>\u200b", text)
