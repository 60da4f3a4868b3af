"""Splitting text into sentences."""

import re

_BREAK = re.compile(r"""(?:(?<=[.!?।])|(?<=[.!?]["”’)]))\s+(?=["“(]?[^\Wa-z_])|(?<=[。！？])""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Za-z]|Mrs?|Ms|Dr|St|No|Nr|Inc|Ltd|Co|Art|Sec|Fig|vs|approx|al)|^(?:- )?\d+(?:\.\d+)*)\.$"
)


def sentences(line: str) -> list[str]:
    found: list[str] = []
    for piece in _BREAK.split(line):
        if found and _ABBREVIATION.search(found[-1][-20:]):
            found[-1] += f" {piece}"
        elif piece.strip():
            found.append(piece.strip())
    return found
