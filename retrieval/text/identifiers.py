"""Codes and numbers that name one thing, where nearly right is wrong."""

import re
from dataclasses import dataclass
from itertools import takewhile

from rapidfuzz.distance import OSA

from retrieval.text.tokens import fold, has_digit, parts, tokens

_LABELLED = re.compile(
    r"(?:[#§№]|\b(?:section|sec\.|article|art\.|clause|chapter|paragraph|rule|version|no\.|nr\.))\s*(\d+(?:\.\d+)*)\b"
)
_AMOUNT = re.compile(r"[$€£¥]\s*\d[\d,.]*|\b\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_DATE = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d?){1,2}|\d\d?[-/]\d\d?[-/]\d{2,4}|\d\d?\.\d\d?\.(?:19|20)\d\d")
_YEAR_OR_ROUND = re.compile(r"(?:19|20)\d\d|\d+00")
_DISTINCTIVE = 3


@dataclass(frozen=True)
class Identifier:
    written: str
    pieces: tuple[str, ...]

    @property
    def prefix(self) -> str:
        return "" if has_digit(self.pieces[0]) else self.pieces[0]

    @property
    def body(self) -> tuple[str, ...]:
        return self.pieces[1:] if self.prefix else self.pieces

    @property
    def is_distinctive(self) -> bool:
        """`8472` names something without its prefix. The `9` of `I-9` does not."""
        return sum(map(str.isdigit, body := "".join(self.body))) >= _DISTINCTIVE or "." in body

    @property
    def anchors(self) -> list[str]:
        """Terms that a passage must have to hold this identifier."""
        return sorted({piece for piece in self.body if has_digit(piece)})

    def is_in(self, text: str) -> bool:
        """`INV-8472` is in "inv 8472" and in "Invoice #8472", but not in "PO-8472"."""
        written = [(piece, place) for token in tokens(text) for place, piece in enumerate(parts(token))]
        flat = tuple(piece for piece, _ in written)
        for start in range(len(flat)):
            if flat[start : start + len(self.body)] != self.body:
                continue
            before, attached = flat[start - 1] if start else "", written[start][1] > 0
            same_kind = bool(before) and (before.startswith(self.prefix) or self.prefix.startswith(before))
            if not self.prefix or same_kind or (self.is_distinctive and not attached):
                return True
        return False

    def is_like(self, other: "Identifier") -> bool:
        """Whether the other is of the same series, or a slip of the finger away."""
        same_series = bool(self.prefix) and other.prefix == self.prefix
        return self.is_distinctive and (same_series or OSA.distance("".join(other.body), "".join(self.body)) <= 1)


def identifiers(text: str) -> list[Identifier]:
    """The identifiers in a text. Amounts, dates, years and small counts are not identifiers."""
    labelled = set(_LABELLED.findall(fold(text)))
    found = (token for token in tokens(_AMOUNT.sub(" ", text)) if token in labelled or _is_code(token))
    return [Identifier(token.upper(), _essential(parts(token))) for token in dict.fromkeys(found)]


def _essential(pieces: list[str]) -> tuple[str, ...]:
    """Without the words that grammar hangs on a code: "pre-SF-182" and "SF-182-approved" both name SF-182."""
    numbered = [place for place, piece in enumerate(pieces) if has_digit(piece)]
    suffixes = takewhile(lambda piece: len(piece) <= 3, pieces[numbered[-1] + 1 :])
    return (*pieces[max(numbered[0] - 1, 0) : numbered[-1] + 1], *suffixes)


def _is_code(token: str) -> bool:
    if not has_digit(token) or _DATE.fullmatch(token):
        return False
    if token.isdigit():
        return len(token) >= 4 and (len(token) > 6 or not _YEAR_OR_ROUND.fullmatch(token))
    return not token[0].isdigit() or token.count(".") >= 2 or sum(map(str.isdigit, token)) >= 6
