"""Bytes as text, in whichever encoding they were saved."""

import re
import unicodedata

import chardet
from chardet.registry import lookup_encoding

from retrieval.parsing.blocks import Parsed, Unreadable

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# What office programs save. Each rarer one would be another way to misread a short text.
_LEGACY = (
    *(f"cp{page}" for page in (850, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 15)),
    *("koi8-r", "koi8-u", "mac-roman", "gb18030", "big5hkscs", "euc_jis_2004", "iso2022_jp_2"),
)
# Mail programs and servers give these labels without looking.
_LABELS = {"ascii": None, "utf-8": None, "iso8859-1": "cp1252"}
_USUAL, _HEAD_START = "cp1252", 1.5
"""By its letters alone, "£5" is as likely to be the Polish "Ł5"."""
_UNSURE = 0.02
_COLOURS_AND_END_MARK = re.compile(b"\x1b\\[[0-9;]*m|(?<=\\n)\x1a\\Z")


def decode(content: bytes, parsed: Parsed | None = None, *, declared: str | None = None) -> str:
    """`declared` is the charset that a header names. `parsed` is warned of a poor guess."""
    label = lookup_encoding(declared or "")
    named = _LABELS.get(label or "", label)
    content = _COLOURS_AND_END_MARK.sub(b"", content)
    guesses = chardet.detect_all(
        content,
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        include_encodings=(*_UNICODE, *([named] if named else _LEGACY)),
        no_match_encoding=named or _USUAL,
        prefer_superset=True,
        compat_names=False,
    )
    found = max(guesses, key=lambda each: each["confidence"] * (_HEAD_START if each["encoding"] == _USUAL else 1))
    if not (encoding := found["encoding"]):
        raise Unreadable("It holds binary data, not text.")
    text = content.decode(encoding, errors="replace").replace("\x00", "").removeprefix("\ufeff")
    is_unsure = found["confidence"] < _UNSURE and encoding not in (named, _USUAL)
    if is_unsure and len(text.encode("ascii", "ignore")) < len(text) / 2 - 10:
        raise Unreadable("It does not read as text in any one encoding. Is it damaged? Save it again as UTF-8.")
    if is_unsure and parsed:
        parsed.warnings.append(
            f"Its encoding is unclear. It was read as {encoding}, so accents and signs such as £ may be wrong. "
            "Save it as UTF-8."
        )
    return unicodedata.normalize("NFC", re.sub(r"(?<!\r)\r+\n|\r", "\n", text))
