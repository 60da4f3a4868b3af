"""Codes and numbers that name one thing, where nearly right is wrong."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from rapidfuzz.distance import OSA

from retrieval.text.tokens import fold, has_digit, parts, tokens

_LABELLED = re.compile(
    r"(?:[#§№]|\b(?:section|sec\.|article|art\.|clause|chapter|paragraph|rule|version|no\.|nr\.))\s*(\d+(?:\.\d+)*)\b"
)
_AMOUNT = re.compile(r"[$€£¥]\s*\d[\d,.]*|\b\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_DATE = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d?){1,2}|\d\d?[-/]\d\d?[-/]\d{2,4}|\d\d?\.\d\d?\.(?:19|20)\d\d")
_YEAR_OR_ROUND = re.compile(r"(?:19|20)\d\d|\d+00")
_SERIAL = re.compile(r"(?!(?:19|20)\d\d$)\d{3,}")
_QUANTITY = re.compile(r"(?<![#\w-])\d+ ?(?:%|(?!status|says|costs|does)[a-z]{3,}s\b)")  # Such as "120 days".
_DISTINCTIVE = 3


@dataclass(frozen=True)
class Identifier:
    written: str
    pieces: tuple[str, ...]
    kind: str = ""
    """The word for what is numbered, such as "invoice", where the documents number such things."""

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
        written = _pieces(_AMOUNT.sub(" ", text) if self.prefix or self.kind else text)
        flat = tuple(piece for piece, _ in written)
        for start in range(len(flat)):
            if flat[start : start + len(self.body)] != self.body:
                continue
            before, attached = flat[start - 1] if start else "", written[start][1] > 0
            same_kind = bool(before) and (before.startswith(self.prefix) or self.prefix.startswith(before))
            if self.kind:  # A code with a prefix of its own must be called that right there: "invoice AC-8472".
                if any(_same_word(self.kind, word) for word in (flat[max(start - 3, 0) : start] if attached else flat)):
                    return True
            elif not self.prefix or same_kind or (self.is_distinctive and not attached):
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


def of_a_series(query: str, texts: Sequence[str], stop_words: Collection[str]) -> list[Identifier]:
    """Numbers that follow a word by which the texts number things: "invoice 418", where they have "invoice 417"."""
    asked = [(word, number) for word, number in _numbered(query) if word not in stop_words]
    series = {word for text in texts for word, _ in _numbered(text) if word not in stop_words} if asked else set()
    return [
        Identifier(f"{word} {number}", (number,), word)
        for word, number in dict.fromkeys(asked)
        if any(_same_word(word, other) for other in series)
    ]


def _numbered(text: str) -> list[tuple[str, str]]:
    flat = [piece for piece, _ in _pieces(_QUANTITY.sub(" 0 ", _AMOUNT.sub(" 0 ", text)))]
    return [(word, number) for word, number in pairwise(flat) if word.isalpha() and _SERIAL.fullmatch(number)]


def _pieces(text: str) -> list[tuple[str, int]]:
    """Each piece, and its place within its token."""
    return [(piece, place) for token in tokens(text) for place, piece in enumerate(parts(token))]


def _same_word(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return one == other or (len(shorter) >= 3 and longer.startswith(shorter))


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
