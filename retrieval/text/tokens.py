"""Splitting text into tokens, whatever its case, accents and script."""

import re
import unicodedata

# Accents on Latin, Greek and Cyrillic letters, and the optional vowel marks of Hebrew and Arabic. Indic vowel signs and
# Japanese voicing marks are parts of their letters, so they stay.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0655\u0670\u00ad\u200b-\u200d\ufeff]")
_PLAIN_FORMS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"} | dict.fromkeys("‐‑‒–−", "-")
)
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|{_LETTER}+(?:(?:[-_/]|(?<=\d)\.(?=\d)){_LETTER}+)*")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_CONTRACTION = re.compile(r"\b(?:can|won|shan)'t\b|n't\b|'(?:s|m|d|re|ve|ll)\b")
_PART_BREAK = re.compile(r"[-_/]")
_PREFIXED_NUMBER = re.compile(r"([^\W\d]+)(\d[\d.]*)")

is_unspaced = re.compile(f"[{_UNSPACED}]").match
has_digit = re.compile(r"\d").search


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_FORMS)
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", decomposed))


def tokens(text: str) -> list[str]:
    """Words, keeping `inv-8472`, `4.2.1` and `1250.00` whole, and runs of scripts that are written without spaces."""
    plain = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), _CONTRACTION.sub("", fold(text)))
    return _TOKEN.findall(plain)


def parts(token: str) -> list[str]:
    """`inv-8472` and `inv8472` are both `inv` and `8472`."""
    found: list[str] = []
    for piece in _PART_BREAK.split(token):
        prefixed = _PREFIXED_NUMBER.fullmatch(piece)
        found.extend(prefixed.groups() if prefixed else [piece])
    return found
