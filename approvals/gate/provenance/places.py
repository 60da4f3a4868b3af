"""Addresses, states and countries, in the forms that mean the same place."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from babel import Locale
from babel.core import get_global

_STATES = {
    "US": "AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware, "
    "DC District of Columbia, DC Washington DC, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, "
    "IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, "
    "MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, "
    "NM New Mexico, NY New York, NY New York City, NY NYC, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, "
    "OR Oregon, PA Pennsylvania, RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, "
    "VT Vermont, VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming",
    "CA": "AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick, NL Newfoundland, NS Nova Scotia, "
    "NT Northwest Territories, NU Nunavut, ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan, YT Yukon",
}
_COUNTRIES = (
    "US United States of America, GB UK, GB Britain, GB England, GB Scotland, GB Wales, GB Northern Ireland, "
    "NL Holland, AE UAE, CZ Czech Republic, TR Turkey, HK Hong Kong"
)
_STREETS = (
    "st street, ave avenue, ave av, rd road, dr drive, ln lane, blvd boulevard, ct court, pl place, sq square, "
    "hwy highway, pkwy parkway, ter terrace, cir circle, cres crescent"
)
_OTHERS = (
    "st saint, ft fort, mt mount, ste suite, apt apartment, fl floor, rm room, bldg building, n north, s south, "
    "e east, w west, ne northeast, nw northwest, se southeast, sw southwest, 1st first, 2nd second, 3rd third, "
    "4th fourth, 5th fifth, 6th sixth, 7th seventh, 8th eighth, 9th ninth, 10th tenth"
)
_ALSO_WORDS = re.compile("am|as|at|be|by|do|hi|id|in|is|it|me|my|no|oh|ok|on|or|so|to|us")
_ALSO_PEOPLE = {"US-GA", "US-MT", "US-VA", "US-WA", "JE", "JO", "TD", "TR"}
"""Or things: Georgia, Montana, Virginia, Washington, Jersey, Jordan, Chad and Turkey."""
_POSTCODE = re.compile(r"\d{5}(?:-\d{4})?|[a-z]\d[a-z](?:\d[a-z]\d)?")
_WORD = re.compile(r"\w+(?:[.@/+'’-]\w+)*")

Words = tuple[str, ...]


def _pairs(table: str) -> list[list[str]]:
    return [entry.split(" ", 1) for entry in table.split(", ")]


_SHORT = {long: short for short, long in _pairs(f"{_STREETS}, {_OTHERS}")}
_AFTER_A_NAME = {"city", *(word for pair in _pairs(_STREETS) for word in pair)}
_COUNTRY_OF = {code: country for country, table in _STATES.items() for code, _ in _pairs(table)}


def _written(text: str) -> list[str]:
    """An email address or an id stays one word. Accents go, and so do the dots of D.C."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)) if not text.isascii() else text
    found = [
        word.replace(".", "") if re.fullmatch(r"(?:[^\W\d]\.)+[^\W\d]", word) else word for word in _WORD.findall(bare)
    ]
    return [word.replace("’", "'") for word in found]


def _folded(text: str) -> Words:
    return tuple(word.casefold() for word in _written(text))


@cache
def _long_codes() -> dict[str, str]:
    aliases = get_global("territory_aliases").items()
    return {long: codes[0] for long, codes in aliases if len(long) == 3 and long.isalpha() and len(codes) == 1}


@cache
def _names() -> dict[Words, str]:
    """Each name's ISO 3166 code, such as FR or US-TX."""
    countries = [(code, name) for code, name in Locale("en").territories.items() if code.isalpha()]
    states = [(f"{country}-{code}", name) for country, table in _STATES.items() for code, name in _pairs(table)]
    return {_folded(name): code for code, name in [*countries, *_pairs(_COUNTRIES), ("US", "USA"), *states]}


@cache
def _starting() -> dict[str, list[Words]]:
    """The names by their first word, longest first."""
    return {word: [*names] for word, names in groupby(sorted(_names(), reverse=True), key=lambda name: name[0])}


def _read(text: str) -> Iterator[tuple[str, str, str]]:
    """Each word or name, the place that it names, and the word after it. West Virginia is not Virginia."""
    written, at = _written(text), 0
    folded = (*(word.casefold() for word in written), "")
    while at < len(written):
        size = next((len(name) for name in _starting().get(folded[at], ()) if folded[at : at + len(name)] == name), 0)
        is_place = size and folded[at + size] not in _AFTER_A_NAME
        yield written[at], _names()[folded[at : at + size]] if is_place else "", folded[at + (size if is_place else 1)]
        at += size if is_place else 1


def words(text: str) -> Words:
    """The same for "12 North Elm Street, Austin, Texas" and "12 N. Elm St Austin TX"."""
    found = (place[-2:] or word for word, place, _ in _read(text))
    return tuple(_SHORT.get(word.casefold(), word.casefold()) for word in found)


def named_in(text: str) -> dict[str, bool]:
    """The codes of a text's states and countries, with each state's country, and whether each is certain."""
    found: list[tuple[str, bool]] = []
    for word, place, following in _read(text):
        code, has_postcode = word.upper(), bool(_POSTCODE.fullmatch(following))
        if place:
            is_certain = has_postcode or place not in _ALSO_PEOPLE
            found += [(place, is_certain), (place[:2], is_certain), *([("GE", False)] if place == "US-GA" else [])]
        elif code in _COUNTRY_OF and has_postcode:
            found += [(f"{_COUNTRY_OF[code]}-{code}", True), (_COUNTRY_OF[code], True)]
        elif word.isupper() or not _ALSO_WORDS.fullmatch(word.casefold()):
            found += [(f"{_COUNTRY_OF[code]}-{code}", True)] if code in _COUNTRY_OF else []
            found.append((_long_codes().get(word, code), word.isupper()))
    return dict(sorted(found))


def code_of(value: str, name: Sequence[str]) -> str:
    """The code of the state or country that a field of this name holds, or ""."""
    named, code = _names().get(_folded(value), ""), value.upper()
    if {"country", "nationality", "citizenship"} & {*name}:
        found = "GE" if named == "US-GA" else named or _long_codes().get(code, code)
        return found if found in Locale("en").territories else ""
    if {"state", "province", "region"} & {*name}:
        found = named or f"{_COUNTRY_OF.get(code)}-{code}"
        return found if found[3:] in _COUNTRY_OF else ""
    return ""
