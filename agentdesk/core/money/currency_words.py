"""The signs, codes and words by which people name currencies, and which currencies each could mean."""

import pickle
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

from babel import Locale, localedata
from babel.numbers import get_currency_name, get_currency_symbol, get_territory_currencies

from agentdesk.core import money

# Beside Babel's English names and signs. A bare $ or "dollars" is any dollar, so it fits a field in any of them.
_FURTHER = {
    "USD": "us$ u$s american",
    "CAD": "c$ can$",
    "AUD": "au$",
    "SGD": "s$",
    "GBP": "quid sterling",
    "JPY": "¥ ￥ jp¥ 円",
    "CNY": "¥ ￥ 元 rmb renminbi",
    "KRW": "원",
    "INR": "rs rs. ₨",
    "PKR": "rs rs. ₨",
    "CHF": "fr. sfr franken",
    "SEK": "kr kr. crowns",
    "NOK": "kr kr. crowns",
    "DKK": "kr kr. crowns",
    "CZK": "kč crowns",
    "PLN": "zł złoty",
    "RUB": "₽ руб rouble roubles",
    "TRY": "₺ tl",
    "THB": "฿",
    "UAH": "₴",
    "NGN": "₦",
    "BRL": "reais",
    "KES": "ksh",
    "IDR": "rp",
    "MYR": "rm",
    "KWD": "kd",
    "BHD": "bd",
    "AED": "dhs",
    "BTC": "₿ btc bitcoin bitcoins",
}
_MINOR = {
    "p pence penny pennies": "GBP",
    "fil fils": "KWD BHD JOD IQD AED",
    "paisa paise": "INR PKR NPR BDT",
    "rappen": "CHF",
    "baisa": "OMR",
    "millime millimes": "TND",
    "öre øre": "SEK NOK DKK",
    "sen": "MYR IDR",
}
_CENTS = "¢ c ct cts cent cents centime centimes centavo centavos"
_EVERYDAY = (
    "all top try cup mad pen sos bob gel mop rub bam cop ron php amd mark marks gold real leone sol soles som new"
)
# Each is a word of some currency's name somewhere, and far more often just the next word of a sentence.
_ORDINARY = (
    "abs account and are bad bank bil constant cost currency day don drawing end far fit for gold index indexed late "
    "laws len lie march new next nominal not once per ran real reformed rights same san sent sole some special sum tag "
    "take tar the type unit units uri value vote wire zone para sur fur dla del van des der die und"
)
_STROKES = str.maketrans("łøđı", "lodi")
_WORD = re.compile(r"[^\s\d.,;:!?()/'’\"–-]+")


@cache
def major() -> dict[str, frozenset[str]]:
    """Keys are in lower case, except codes that are also everyday words."""
    english, found = Locale("en"), defaultdict(set)
    for code in {code for territory in english.territories for code in get_territory_currencies(str(territory))}:
        sign = get_currency_symbol(code, "en_US").lower()
        names = {get_currency_name(code, count, "en").lower() for count in (1, 2)}
        last_words = {name.rpartition(" ")[2] for name in names}
        words = {code, code.lower(), sign, *names, *last_words}
        if "dollar" in last_words:
            words |= {"$", "＄", "buck", "bucks", *(name.rpartition(" ")[0] for name in names if len(name) > 12)}
        for word in words | ({"$"} if "peso" in last_words else set()):
            found[word].add(code)
    for code, further in _FURTHER.items():
        for word in further.split():
            found[word].add(code)
    everyday = _EVERYDAY.split()
    return {word: frozenset(codes) for word, codes in found.items() if word not in everyday}


@cache
def minor() -> dict[str, frozenset[str]]:
    every = frozenset(code for codes in major().values() for code in codes)
    found = {word: frozenset(codes.split()) for words, codes in _MINOR.items() for word in words.split()}
    with_cents = frozenset(code for code in every if money.places(code) == 2) - {"GBP", "INR"}
    return {**found, **dict.fromkeys(_CENTS.split(), with_cents), "minor units": every}


def meanings(word: str) -> frozenset[str]:
    """The currencies that a sign or a word could mean. None at all, for a sign that is not known."""
    return major().get(word) or major().get(word.lower()) or minor().get(word.lower(), frozenset())


@cache
def major_pattern() -> str:
    codes = [word for word in major() if word.isupper() and word.lower() not in major()]
    return rf"(?:{_either([word for word in major() if not word.isupper()])}|(?-i:{_either(codes)})|[₠-⃀¤])"


@cache
def minor_pattern() -> str:
    return f"(?:{_either(list(minor()))})"


def named_in(text: str) -> list[frozenset[str]]:
    """What each currency could be that a text names apart from any amount. "We won" and "a Swiss firm" name none."""
    after_in = " ".join(re.findall(r"(?i)\b(?:in|currency(?: is|:)?)((?: \w+){1,2})", text)).split()
    words = [*after_in, *re.findall(r"\b[A-Z]{3}\b(?!-)|[$€£¥₠-⃀]", text)]
    return [meanings(word) for word in words if word in major() or word.lower() in major()]


def _either(words: list[str]) -> str:
    """Longest first, and grouped by first letter, so that a search does not try every word at every place."""
    rests = defaultdict(list)
    for word in sorted(words, key=lambda word: (-len(word), word)):
        rests[word[0]].append(re.escape(word[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in rests.items())


def named_by(following: str) -> frozenset[str]:
    """The currencies that a text's first words could name: "dolarów" is any dollar, "dolarów kanadyjskich" is one.

    It knows the words of all Babel's languages, which are too many to mark an amount by themselves.
    """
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
