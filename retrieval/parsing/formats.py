"""Which parser reads which file. Each is imported when first needed."""

import re
from importlib import import_module
from pathlib import PurePosixPath

from retrieval.parsing.blocks import NO_TEXT, Parsed, Unreadable
from retrieval.parsing.noise import drop_noise

_PARSERS = {
    "delimited": (".csv", ".tsv", ".tab"),
    "html": (".html", ".htm", ".xhtml"),
    "jsonlines": (".jsonl", ".ndjson", ".json"),
    "mail": (".eml",),
    "markdown": (".md", ".markdown", ".mdx"),
    "office": (
        *(".docx", ".docm", ".dotx", ".dotm", ".doc", ".odt", ".ott", ".rtf", ".epub"),
        *(".xlsx", ".xlsm", ".xltx", ".xltm", ".xls", ".xlt", ".ods", ".ots"),
        *(".pptx", ".pptm", ".ppsx", ".ppsm", ".potx", ".ppt", ".pps", ".odp", ".otp"),
    ),
    "outlook": (".msg",),
    "pdf": (".pdf",),
    "pictures": (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".gif", ".bmp"),
    "plain": (".txt", ".text", ".rst", ".log", ""),
}
PARSER_OF = {suffix: parser for parser, suffixes in _PARSERS.items() for suffix in suffixes}
_EXPORTS = {".xls": "delimited", ".doc": "plain", ".rtf": "plain"}
_OFFICE_STARTS = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"{\\rtf")
TEXT_PARSERS = {"delimited", "html", "jsonlines", "markdown", "plain"}
KINDS = (
    "PDF, Word, Excel, PowerPoint, OpenDocument, RTF, EPUB, HTML, Markdown, text, CSV, TSV, JSON Lines, EML, MSG, "
    "and pictures in PNG, JPEG, TIFF or WebP"
)


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def parser_for(name: str, content: bytes) -> str:
    if content.startswith(b"%PDF-"):
        return "pdf"
    if (parser := PARSER_OF.get(suffix_of(name))) is None:
        raise Unreadable(f"Files ending in {suffix_of(name)} cannot be read. These can: {KINDS}.")
    if suffix_of(name) in _EXPORTS and not content.lstrip().startswith(_OFFICE_STARTS):
        return _exported_as(content[:2000].replace(b"\0", b"").lower(), _EXPORTS[suffix_of(name)])
    return parser


def _exported_as(start: bytes, usual: str) -> str:
    """Many systems export a web page, a web archive or plain text under a name that Word or Excel will open."""
    if b"mime-version:" in start:
        return "mail"
    if re.search(rb"<(!doctype html|html|body|div|meta|table)\b", start) and b"<?mso-application" not in start:
        return "html"
    return "office" if b"<?xml" in start else usual


def parse_here(name: str, content: bytes) -> Parsed:
    """Parse in this process, with no limit on time or memory."""
    if not content:
        raise Unreadable(NO_TEXT)
    parser = import_module(f"retrieval.parsing.{parser_for(name, content)}")
    try:
        parsed: Parsed = parser.parse(content)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # A damaged file can make a parsing library raise anything.
        raise Unreadable(
            f"It is corrupt, or not the kind of file that its name says ({type(error).__name__})."
        ) from error
    parsed.close()
    drop_noise(parsed)
    if not parsed.blocks:
        raise Unreadable(NO_TEXT)
    return parsed
