"""What documents of every format call their tables, their pictures and the items of their lists."""

import re
from string import ascii_lowercase

TABLE_CAPTION = re.compile(
    r"(tab(le|el|ell|elle|ella|ela|leau|la|ulka|\.)|exhibit|schedule|таблица|表) ?"
    r"(?-i:[A-Z]?\d+([.-]\d+)*|[IVX]+|(?<= )[A-Z])([.:]| [-–—:]| (?-i:[A-Z])|$)",
    re.IGNORECASE,
)
NO_DESCRIPTION = re.compile(
    r"\W*|.*(\.(png|jpe?g|gif|bmp|tiff?|svg|[ew]mf|webp)|automatically generated.*|AI-generated content.*)"
    r"|(picture|image|img|photo|screenshot|alt text|graphic|grafik|logo|icon)[\s\d]*|(https?|cid):\S+",
    re.IGNORECASE,
)
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


def numeral(number: int, first: str, *, doubles: bool = False) -> str:
    """The number in a list that starts with `first`, which is a, A, i, I or 1. After aa comes ab, or else bb."""
    written, rest = "", number
    if first in ("a", "A") and 0 < number < 700:
        turns, place = divmod(number - 1, 26)
        last = ascii_lowercase[place]
        written = last * (turns + 1) if doubles else ascii_lowercase[max(turns - 1, 0) : turns] + last
    elif first in ("i", "I") and 0 < number < 4000:
        for value, letters in _ROMAN.items():
            times, rest = divmod(rest, value)
            written += letters * times
    return (written.upper() if first.isupper() else written) or str(number)
