"""What to say beside text that may not be all, or exactly, what its file says. Pages use `retrieval/cautions.html`."""

from retrieval.parsing import Parsed

SCAN = "Read from a scan, so check figures against the original."
PARTLY_READ = "Parts of this document could not be read."


def cautions(*, ocr: bool, partly_read: bool = False) -> str:
    return " ".join([SCAN] * ocr + [PARTLY_READ] * partly_read)


def scan_mark(ocr: bool) -> str:
    """To follow a quote, in text that may be shown without its citations."""
    return " (read from a scan)" if ocr else ""


def with_cautions(parsed: Parsed) -> str:
    """The text of a file that gets no passages. Any cautions come first, as a heading, which nothing quotes."""
    said = cautions(ocr=any(block.ocr for block in parsed.blocks), partly_read=bool(parsed.warnings))
    return f"# {' '.join([said, *parsed.warnings])}\n\n{parsed.text}" if said else parsed.text


def cautions_of(text: str) -> str:
    """Those that `with_cautions` put before it."""
    return text.partition("\n")[0][2:] if text.startswith((f"# {SCAN}", f"# {PARTLY_READ}")) else ""
