"""What to say beside text that may not be all, or exactly, what its file says. Pages use `retrieval/cautions.html`."""

from agentdesk.core.sentences import say

SCAN = "Read from a scan, so check figures against the original."
PARTLY_READ = "Parts of this document could not be read."


def cautions(*, ocr: bool, partly_read: bool = False) -> str:
    return " ".join([SCAN] * ocr + [PARTLY_READ] * partly_read)


def scan_mark(ocr: bool) -> str:
    """To follow a quote, in text that may be shown without its citations."""
    return " " + say("reply.from_a_scan") if ocr else ""
