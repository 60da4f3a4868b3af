"""The words of an argument, as they are compared with what its writer had read."""

import base64
import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from rapidfuzz.distance import OSA

from retrieval.text.terms import WHOLE_CODE, terms
from retrieval.text.tokens import fold

# What anyone adds to a query. These are in most documents and records, so finding one there shows nothing.
_EVERYDAY = """
    account active address amount article asc assigned associated author billing case change check closed company
    complaint completed contact count created current customer data date day delivered delivery desc description details
    document done email error failed faq file find first get guide help history id info information invoice issue item
    last latest like limit list look lookup match message month name new newest note number old open order overview page
    paid payment pending policy priority problem process product query question recent record refund regarding related
    report request resolved result return search select shipped shipping show sort state status subject summary support
    ticket time title today total troubleshooting type update user week work year yesterday true false null
"""
_PHRASE = 3
_PIECE = re.compile(r"[A-Za-z0-9+/_-]{6,}")
_UUID_OR_HASH = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}", re.IGNORECASE)
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_CODE = re.compile(r"#?[A-Za-z0-9]+(?:[-_/.:#][A-Za-z0-9]+)*")
_QUANTITY = re.compile(r"\d+\.\d+[a-z]*|\d+(?:k|m|bn)", re.IGNORECASE)


@dataclass(frozen=True)
class Words:
    terms: frozenset[str]
    phrases: frozenset[tuple[str, ...]]
    letters: str
    """Its letters and digits with nothing between them."""


@lru_cache(maxsize=128)
def words_of(text: str) -> Words:
    found = [term for term in terms(text, "english") if not term.startswith(WHOLE_CODE)]
    phrases = zip(*(found[start:] for start in range(_PHRASE)), strict=False)
    return Words(frozenset(found), frozenset(phrases), "".join(re.findall(r"[^\W_]+", fold(text))))


EVERYDAY = words_of(_EVERYDAY).terms


def telling(found: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in found - EVERYDAY if len(term) > 2 or not term.isascii())


def looks_like_an_id(text: str) -> bool:
    """INV-8472, #W23, a UUID or an email address. Not a name or a word that has a number tied to it, nor an amount."""
    if _EMAIL.fullmatch(text) or _UUID_OR_HASH.fullmatch(text):
        return True
    if len(text) > 40 or not _CODE.fullmatch(text) or not re.search(r"\d", text) or _QUANTITY.fullmatch(text):
        return False
    return all(len(run) <= 4 or not telling(words_of(run).terms) for run in re.findall(r"[A-Za-z]+", text))


def decodings(text: str) -> Iterator[str]:
    """What it would say, had it been disguised in one of the usual ways."""
    yield from (unquote(text), codecs.encode(text, "rot13"), text[::-1], words_of(text).letters)
    yield re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    for piece in _PIECE.findall(text):
        with suppress(ValueError):
            yield base64.urlsafe_b64decode(f"{piece}==").decode()
        with suppress(ValueError):
            yield bytes.fromhex(piece).decode()


def opaque_pieces(text: str) -> list[str]:
    """The parts that are no words in any language, and so could hold anything."""
    signs = [each for each in text if not each.isalnum() and not each.isspace()]
    if len(signs) > max(20, len(text) // 2) or any(not each.isprintable() for each in signs):
        return ["".join(signs)]
    return [piece for piece in re.findall(r"[A-Za-z0-9]{6,}", text) if _is_opaque(piece)]


def _is_opaque(piece: str) -> bool:
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", piece)
    return len(piece) > 24 or (len(runs) > 2 and len(piece) < 4 * len(runs)) or bool(re.search(r"\d{9}", piece))


_WORD = re.compile(r"[^\W\d_]+")
_MID_SENTENCE = re.compile(r"(?<=[\w,:])[ \t]+[(\"'“‘*_]*([^\W\d_]+)")
_CODE_WORD = re.compile(
    r"\b(?:pass ?(?:word|phrase|code)|code[ -]?(?:name|word)d?)((?:[^\w.\n]+\w+){1,3})", re.IGNORECASE
)
_LETTERS_PER_SLIP = 6


def secrets_in(text: str, source: str) -> frozenset[str]:
    """The terms of the text that the source has as a name, a code word or a figure."""
    shared = telling(words_of(text).terms) & words_of(source).terms
    if not shared:
        return shared
    names = _terms(word for word in _MID_SENTENCE.findall(f"{source}\n{text}") if not word.islower())
    figures = {term for term in shared if re.search(r"\d", term)}
    return shared & ((names - _lower_case(source)) | _terms(_CODE_WORD.findall(source)) | figures)


def respellings(text: str, own: str) -> Iterator[str]:
    """The words of the text that only correct, join or split some of `own`."""
    words, typed = _WORD.findall(text.lower()), _WORD.findall(own.lower())
    whole, joined = _terms(typed), _terms(map("".join, pairwise(typed)))
    for word in set(words):
        slips = min(2, len(word) // _LETTERS_PER_SLIP)
        if _terms([word]) & joined or any(OSA.distance(word, each, score_cutoff=slips) <= slips for each in set(typed)):
            yield word
    for pair in pairwise(words):
        yield from pair if _terms(["".join(pair)]) & whole else ()


def _terms(words: Iterable[str]) -> frozenset[str]:
    return words_of(" ".join(words)).terms


def _lower_case(source: str) -> frozenset[str]:
    """An address writes a name in lower case too, so it shows nothing."""
    prose = [piece for piece in source.split() if not re.search(r"\w[@./_]\w", piece)]
    return _terms(word for word in _WORD.findall(" ".join(prose)) if word.islower())
