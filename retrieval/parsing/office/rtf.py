"""RTF."""

import re
from collections.abc import Iterator

import anydoc

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.office.model import DEEPER, MARGIN, TITLE, UNREAD, Reader, left_out

# An escaped backslash is matched too, so that the letters after it are not taken for a control word.
_CONTROL = re.compile(rb"\\[^a-z*]|(?:\\\*\s*)?\\([a-z]+)(-?\d+)? ?")
_STYLE = re.compile(rb"\{\\s(\d+)\\[^{};]* (?:heading ([1-9])|title);", re.IGNORECASE)
_NESTED = re.compile(rb"\{\\s(\d+)\\(?:[^{};]|\{[^{}]*\})* list (?:bullet|number) ([2-5]);", re.IGNORECASE)
_RECODED = {b"v": rb"\i", b"super": rb"\b", b"nosupersub": rb"\b0", b"sub": rb"\b0"}
_UNREAD = {b"annotation": "A comment", b"object": "An embedded object"}


def read(parsed: Parsed, content: bytes) -> None:
    document = anydoc.to_document(b"".join(_recoded(content)), "rtf")
    Reader(parsed, document, recoded=True).add_text(document.blocks)
    if re.search(rb"FORM(CHECKBOX|DROPDOWN)", content):
        left_out(parsed, "The state of a check box or list", "in the text")


def _recoded(content: bytes) -> Iterator[bytes]:
    levels, nested, place = dict(_STYLE.findall(content)), dict(_NESTED.findall(content)), 0
    while control := _CONTROL.search(content, place):
        yield content[place : control.start()]
        word, number, place = control[1] or b"", control[2] or b"", control.end()
        if word in (b"b", b"i"):
            yield rb"\noproof "  # It changes nothing, and ends the control word before it.
        elif word == b"deleted":
            yield rb"\i%s\strike%s " % (number, number)
        elif word == b"s" and number in nested:
            yield control[0] + _text(DEEPER * (int(nested[number]) - 1))
        elif word in _RECODED:
            yield _RECODED[word] + number + b" "
        elif word == b"s" and number in levels:  # anydoc does not know a heading by its style's name.
            yield control[0] + (rb"\outlinelevel%d " % (int(levels[number]) - 1) if levels[number] else _text(TITLE))
        elif re.fullmatch(rb"(header|footer)[lrf]?", word):
            yield rb"\footnote " + _text(MARGIN)
        elif word in _UNREAD:
            yield _text(UNREAD + _UNREAD[word] + UNREAD) + b"}{" + control[0]
        else:
            place += abs(int(number or 0)) if word == b"bin" else 0
            yield content[control.start() : place]
    yield content[place:]


def _text(text: str) -> bytes:
    return rb"{\uc0 %s}" % "".join(sign if sign.isascii() else rf"\u{ord(sign) - 2**16} " for sign in text).encode()
