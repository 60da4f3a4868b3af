"""PPT, the PowerPoint format of before 2007. The record numbers are those of [MS-PPT]."""

import io
import struct
from collections.abc import Iterator

import anydoc
import olefile

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.office.model import BREAK, Reader, left_out, raw_text
from retrieval.parsing.pictures import add_picture

_STREAM = "PowerPoint Document"
_SLIDE, _SLIDE_HEAD, _SHOW, _SHAPE_OPTIONS, _TAGS = 0x03EE, 0x03EF, 0x03F9, 0xF122, 0x138B
_UNREAD = {0x0BC1: "An embedded chart or object", 0x2EE0: "A comment"}
_FIELD = "*"
"""What is stored for a slide's number or date."""
_IS_TABLE = b"\x9f\x03"


def read(parsed: Parsed, content: bytes) -> None:
    file = olefile.OleFileIO(changed := io.BytesIO(content), write_mode=True)
    stream = bytearray(file.openstream(_STREAM).read())
    slides = [body for kind, _, body in _records(memoryview(stream)) if kind == _SLIDE]
    for place, slide in enumerate(slides):
        _mark_end(slide, place)
    file.write_stream(_STREAM, bytes(stream))
    document = anydoc.to_document(changed.getvalue(), "ppt")
    pages: list[tuple[memoryview, list[anydoc.Block]]] = []
    blocks: list[anydoc.Block] = []
    for block in document.blocks:
        if (text := raw_text(block)).startswith(BREAK):
            pages.append((slides[int(text[1:])], blocks))
            blocks = []
        elif pages and block.blocks:  # The speaker's notes follow the end of their slide.
            pages[-1][1].extend(note for note in block.blocks if raw_text(note) != _FIELD)
        elif text != _FIELD:
            blocks.append(block)
    reader = Reader(parsed, document)
    for number, (slide, shown) in enumerate(pages, 1):
        records = list(_all_records(slide))
        reader.add_slide(number, shown, hidden=any(kind == _SHOW and body[10] & 4 for kind, body in records))
        for kind, body in records:
            if kind in _UNREAD:
                left_out(parsed, _UNREAD[kind])
            elif kind == _SHAPE_OPTIONS and body[:2] == _IS_TABLE:
                parsed.warnings.append(
                    f"The cells of a table on slide {number} were read without their columns. Save it as PPTX."
                )
    parsed.close()
    parsed.page = None
    reader.add(blocks)
    for picture in document.assets:  # anydoc does not say which slide shows them.
        add_picture(parsed, picture.data)


def _mark_end(slide: memoryview, place: int) -> None:
    """Offsets must not move, so a line of text at the slide's end takes the room of the record at its start."""
    if struct.unpack_from("<2xHI", slide) == (_SLIDE_HEAD, 24):
        line = struct.pack("<2xHII2xHI", 0x0F9F, 4, 4, 0x0FA0, 12) + f"{BREAK}{place:05}".encode("utf-16-le")
        slide[:] = bytes(slide[32:]) + line


def _records(data: memoryview) -> Iterator[tuple[int, bool, memoryview]]:
    """Each record's kind, whether it holds others, and its body."""
    while len(data) >= 8:
        version, kind, size = struct.unpack_from("<HHI", data)
        yield kind, version & 15 == 15 or kind == _TAGS, data[8 : 8 + size]
        data = data[8 + size :]


def _all_records(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    for kind, holds_others, body in _records(data):
        yield kind, body
        if holds_others:
            yield from _all_records(body)
