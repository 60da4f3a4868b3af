"""Files as text with headings and pages. One module reads each format."""

import math
from collections.abc import Callable

from django.conf import settings

from agentdesk.core.errors import TooLarge
from retrieval.parsing.blocks import Parsed, Unreadable
from retrieval.parsing.formats import TEXT_PARSERS, parse_here, parser_for, suffix_of
from retrieval.parsing.isolation import parse_apart

__all__ = ["Parsed", "Unreadable", "check_size", "extract_text", "most_bytes", "parse"]

# Text this short cannot cost much, and starting a process would cost more.
_HARMLESS_BYTES = 100_000
_LONGEST_WAIT = 120
_SCANNED = "Parts of this file were read from a scan, so check its figures."


def most_bytes() -> int:
    return int(settings.MAX_FILE_MEGABYTES * 1_000_000)


def check_size(size: int) -> None:
    if size > most_bytes():
        raise Unreadable(f"It is too large: the limit is {settings.MAX_FILE_MEGABYTES:g} MB.")


def parse(
    name: str, content: bytes, progress: Callable[[str], None] | None = None, *, seconds: float = math.inf
) -> Parsed:
    """`progress` is told how far a slow file is, in words such as "Reading page 3 of 40 with OCR"."""
    check_size(len(content))
    if not content or (parser_for(name, content) in TEXT_PARSERS and len(content) <= _HARMLESS_BYTES):
        return parse_here(name, content)
    seconds, megabytes = min(seconds, settings.PARSE_SECONDS), settings.PARSE_MEGABYTES
    return parse_apart(f"file{suffix_of(name)}", content, seconds=seconds, megabytes=megabytes, tell=progress)


def extract_text(name: str, content: bytes, *, longest: float = math.inf) -> str:
    """A file's whole text, for someone who is waiting. Its first line says what was scanned or left out, if anything.

    A file that cannot be read raises InvalidInput, with its name and the cause.
    """
    try:
        parsed = parse(name, content, seconds=_LONGEST_WAIT)
    except Unreadable as problem:
        raise Unreadable(f"{name} cannot be read. {problem}") from problem
    too_long = TooLarge(f"{name} has more than {longest:,} characters. Add it to a collection instead.")
    if sum(len(block.text) for block in parsed.blocks) > longest:  # Writing it out would take this process minutes.
        raise too_long
    remarks = [_SCANNED] * any(block.ocr for block in parsed.blocks) + parsed.warnings
    if len(text := f"[{' '.join(remarks)}]\n\n{parsed.text}" if remarks else parsed.text) > longest:
        raise too_long
    return text
