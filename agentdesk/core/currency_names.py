"""The words for currencies in every language that Babel knows. They are too many to mark an amount by themselves."""

import pickle
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

from babel import localedata

# Each is a word of some currency's name somewhere, and far more often just the next word of a sentence.
_ORDINARY = (
    "abs account and are bad bank bil constant cost currency day don drawing end far fit for gold index indexed late "
    "laws len lie march new next nominal not once per ran real reformed rights same san sent sole some special sum tag "
    "take tar the type unit units uri value vote wire zone para sur fur dla del van des der die und"
)
_STROKES = str.maketrans("łøđı", "lodi")
_WORD = re.compile(r"[^\s\d.,;:!?()/'’\"–-]+")


def named_by(following: str) -> frozenset[str]:
    """The currencies that a text's first words could name: "dolarów" is any dollar, "dolarów kanadyjskich" is one."""
    found: frozenset[str] = frozenset()
    for word in _WORD.findall(_plain(re.split(r"[.,;:!?\n]", following)[0]))[:3]:
        if word in _ORDINARY.split() or (word.isascii() and len(word) < 3) or not (codes := _names().get(word)):
            break
        found = (found & codes or found) if found else codes
    return found


@cache
def _names() -> dict[str, frozenset[str]]:
    found = defaultdict(set)
    for language in localedata.locale_identifiers():
        if "_" in language:
            continue
        # Babel's own loader would keep all the data of every language in memory for good.
        with Path(localedata.resolve_locale_filename(language)).open("rb") as file:
            data = pickle.load(file)
        plurals = data.get("currency_names_plural", {})
        for code, name in data.get("currency_names", {}).items():
            if code not in ("XXX", "XTS"):  # "Unknown currency" and "testing code".
                for word in _WORD.findall(_plain(" ".join({name, *plurals.get(code, {}).values()}))):
                    found[word].add(code)
    return {word: frozenset(codes) for word, codes in found.items()}


def _plain(text: str) -> str:
    """People leave accents out: "zlotych" for "złotych"."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower())).translate(_STROKES)
