"""Bytes as text, in whichever encoding they were saved."""

import codecs
import re
import unicodedata

from retrieval.parsing.blocks import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*m")
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0]{3}|[A-Za-z][³¹¾¿¡¥£¯¼½ˆ˜‡†‰ƒ¬¶][a-z]|[a-z][ŽŠŸŒ]")


def decode(content: bytes, declared: str | None = None) -> str:
    text = _COLOUR_CODE.sub("", _decoded(content, declared))
    if len(_CONTROL.findall(text[:4000])) > max(2, len(text[:4000]) // 50):
        raise Unreadable("It holds binary data, not text.")
    return unicodedata.normalize("NFC", re.sub(r"\r+\n|\r", "\n", text.replace("\x00", "")))


def _decoded(content: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return content.decode(encoding, errors="replace")
    even, odd = content[:2000:2].count(0), content[1:2000:2].count(0)
    if max(even, odd) > len(content[:2000]) / 5 > min(even, odd) * 4:
        return content.decode("utf-16-be" if even > odd else "utf-16-le", errors="replace")
    # What is labelled Latin-1 is nearly always Windows-1252, which is tried below.
    for candidate in ("utf-8", *([declared] if declared and declared.lower() not in ("iso-8859-1", "latin1") else [])):
        try:
            return content.decode(candidate)
        except (UnicodeError, LookupError):
            continue
    return _guessed(content)


def _guessed(content: bytes) -> str:
    from charset_normalizer import from_bytes

    damaged = content.decode(errors="replace")
    if damaged.count("\ufffd") * 4 < len(re.findall(r"[^\x00-\x7f]", damaged)):
        return damaged
    # Detectors confuse the Latin code pages on short texts, so the commonest wins wherever it reads as words.
    western = content.decode("cp1252", errors="replace")
    if "\ufffd" not in western and not _NOT_WESTERN.search(western):
        return western
    best = from_bytes(content).best()
    return str(best) if best else western
