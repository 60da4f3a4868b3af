"""From a file's bytes to its text, however an editor saved it."""

import codecs
import re

from agentdesk.workspace.problems import refuse

LARGEST = 10 * 1024 * 1024

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def decode(content: bytes) -> str:
    if len(content) > LARGEST:
        raise refuse(f"The file is larger than {LARGEST // 1024**2} MB. Split it, and apply the parts in turn.")
    encoding = _encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise refuse("This is not UTF-8 text. Save the file with the encoding UTF-8.", line=line) from None


def tidy(text: str) -> str:
    """One kind of line end, and none of the marks that editors leave at a file's two ends."""
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x00\x1a"))


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # YAML starts with an ASCII character, so a zero beside it gives UTF-16 away.
    return {0: "utf-16-be", 1: "utf-16-le"}.get(content[:2].find(0), "utf-8")
