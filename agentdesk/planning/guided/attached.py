"""How messages speak of attached files, and what the reader of a file said about it."""

import re
from collections.abc import Iterable

ATTACHED = re.compile(
    r"\b(?:(?:attach\w+|upload\w+|this|these|the) (?:file|document|pdf)s?|attach\w+|upload\w+)\b", re.IGNORECASE
)
_REMARKS = re.compile(r"\A\[(.+\.)\]\n\n")


def remarks_and_body(text: str) -> tuple[str, str]:
    """An attachment's first line says what was scanned or left out, if anything was."""
    found = _REMARKS.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def without_names(message: str, names: Iterable[str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        message = re.sub(rf"(?<![\w.]){re.escape(name)}(?!\w)", " ", message, flags=re.IGNORECASE)
    return message


def without_file_words(question: str, names: Iterable[str]) -> str:
    """They say where to look, and only blur what is looked for."""
    return " ".join(ATTACHED.sub(" ", without_names(question, names)).split()) or question
