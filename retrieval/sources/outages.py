"""A site that is closed often answers 200 with a notice, which must not replace the pages that it stands in for."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from agentdesk.core.errors import Refusal, Unavailable
from retrieval import parsing
from retrieval.ingestion import Incoming, document_name
from retrieval.models import DocumentVersion
from retrieval.parsing.blocks import squeeze
from retrieval.sources.listing import Listing

_LONGEST_NOTICE = 600
_NOTICE = re.compile(
    r"\b(maintenance|(temporarily|currently|service) (unavailable|offline|down)|back (soon|shortly|online)"
    r"|be right back|try again (later|in)|(server|database|application) (error|connection)|bad gateway"
    r"|page (was )?not found|access denied|too many requests|(sign|log) ?in to (continue|view)"
    r"|just a moment|checking your browser|you are (a )?human|enable javascript)\b",
    re.IGNORECASE,
)
_KEPT = "Its last text is kept. If the change is meant, delete the document and sync again."


def without_notices(pages: Iterable[Incoming], listing: Listing) -> Iterator[Incoming]:
    """Fail each known page that has become a notice: by its words, or because other pages now say just the same."""
    short: list[tuple[Incoming, str, str]] = []
    for page in pages:
        version = listing.versions.filter(document__name=document_name(page.name)).first()
        if version and (text := _new_short_text(page, version)):
            short.append((page, text, " ".join(version.passages.values_list("text", flat=True))))
        else:
            yield page
    replaced = Counter(text for text, _ in {(text, before) for _, text, before in short})
    for page, text, before in short:
        # A short page about maintenance may be edited like any other.
        is_edit = len(before) <= 2 * _LONGEST_NOTICE and _signs(text) <= _signs(before)
        if replaced[text] > 1 or (_signs(text) and not is_edit):
            notice = Unavailable(f"It now shows only a notice: “{squeeze(text)[:80]}”. {_KEPT}")
            yield Incoming.failing(page.name, notice)
        else:
            yield page


def _new_short_text(page: Incoming, version: DocumentVersion) -> str:
    try:
        if page.suffix not in (".html", ".txt"):
            return ""
        if hashlib.sha256(content := page.read()).hexdigest() == version.content_hash:
            return ""
        text = parsing.parse(f"page{page.suffix}", content).text
    except Refusal:  # Ingestion meets it again, and reports it.
        return ""
    return text if len(text) <= _LONGEST_NOTICE else ""


def _signs(text: str) -> set[str]:
    return {found[0].lower() for found in _NOTICE.finditer(text)}
