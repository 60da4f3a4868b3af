"""The names that browsers, file managers and sync clients give to a copy of a file."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from retrieval.text.tokens import fold

_COPY = fold("(?:copy|kopie|kopia|kopi|kopio|copie|copia|копия|コピー|副本|복사본)")
_MARKS = re.compile(
    rf"^{_COPY}(?: \(\d+\))?(?: (?:of|von|van|de|di|av|af))? "  # Copy of pay
    rf"|[ _-]+(?:の)?{_COPY}(?:[ _-]?\d+)?$|(?:の{_COPY}|副本)(?: ?\d+)?$"  # pay - Copy, pay copy 2
    rf"| ?[(\[](?:\d{{1,3}}|[^()]*\b{_COPY}\b[^()]*)[)\]]$"  # pay (1), pay (Ann's conflicted copy)
    r"|\.sync-conflict-.*$"
)
_NUMBER = re.compile(r"[ _-]\d{1,2}$")


@dataclass(frozen=True)
class FileName:
    folder: str
    base: str
    """Without its extension, its case and whatever marks it as a copy."""
    unnumbered: str
    """`pay-2` may be a copy of `pay`, but is just as likely the next after `pay-1`."""

    def is_taken_from(self, original: "FileName") -> bool:
        return original.base in (self.base, self.unnumbered)


@lru_cache(maxsize=10_000)
def file_name(name: str) -> FileName:
    path = PurePosixPath(fold(name))
    base = path.stem
    while (shorter := _MARKS.sub("", base, count=1)) not in (base, ""):
        base = shorter
    return FileName(str(path.parent), base, _NUMBER.sub("", base) or base)
