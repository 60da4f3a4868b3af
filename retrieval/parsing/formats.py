"""Which parser reads which file. Each is imported when first needed."""

from importlib import import_module
from pathlib import PurePosixPath

from retrieval.parsing.blocks import NO_TEXT, Parsed, Unreadable

_PARSERS = {
    "delimited": (".csv", ".tsv", ".tab"),
    "html": (".html", ".htm", ".xhtml"),
    "jsonlines": (".jsonl", ".ndjson", ".json"),
    "mail": (".eml",),
    "markdown": (".md", ".markdown", ".mdx"),
    "pdf": (".pdf",),
    "plain": (".txt", ".text", ".rst", ".log", ""),
    "slides": (".pptx",),
    "spreadsheet": (".xlsx", ".xlsm"),
    "word": (".docx",),
}
PARSER_OF = {suffix: parser for parser, suffixes in _PARSERS.items() for suffix in suffixes}
TEXT_PARSERS = {"delimited", "html", "jsonlines", "markdown", "plain"}
KINDS = "PDF, DOCX, XLSX, PPTX, HTML, Markdown, text, CSV, TSV, JSON Lines and EML"


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def parser_for(name: str, content: bytes) -> str:
    if content.startswith(b"%PDF-"):
        return "pdf"
    if (parser := PARSER_OF.get(suffix_of(name))) is None:
        raise Unreadable(f"Files ending in {suffix_of(name)} cannot be read. These can: {KINDS}.")
    return parser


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
    if not parsed.blocks:
        raise Unreadable(NO_TEXT)
    return parsed
