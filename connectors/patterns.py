"""An example of what a regular expression accepts, for people who should not have to read one."""

import re
import string
from collections.abc import Iterator
from itertools import cycle
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_ALPHABETS = ("1234567890", string.ascii_uppercase, string.ascii_lowercase)
_USUAL_LENGTH = 4
_LONGEST = 80
_CATEGORIES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_WORD": string.ascii_letters, "CATEGORY_SPACE": " "}


def example(pattern: str) -> str:
    """`^CUS-[0-9]+$` gives CUS-1234. Empty for a pattern that is too intricate to have an obvious one."""
    made = _written(_parser.parse(pattern), {alphabet: cycle(alphabet) for alphabet in _ALPHABETS})
    return made if len(made) < _LONGEST and made.isprintable() and re.search(pattern, made) else ""


def _written(parts: Any, supplies: dict[str, Iterator[str]]) -> str:
    text = ""
    for kind, part in parts:
        match str(kind):
            case "LITERAL":
                text += chr(part)
            case "IN":
                text += _one_of(part, supplies)
            case "ANY" | "NOT_LITERAL":
                text += next(supplies[string.ascii_lowercase])
            case "BRANCH":
                text += _written(part[1][0], supplies)
            case "SUBPATTERN":
                text += _written(part[-1], supplies)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, repeated = part
                is_a_class = str(repeated[0][0]) in ("IN", "ANY", "NOT_LITERAL") if len(repeated) == 1 else False
                times = max(least, min(most, _USUAL_LENGTH)) if is_a_class and most > 1 else least
                text += "".join(_written(repeated, supplies) for _ in range(min(times, _LONGEST)))
    return text


def _one_of(members: Any, supplies: dict[str, Iterator[str]]) -> str:
    allowed = ""
    for kind, member in members:
        match str(kind):
            case "NEGATE":
                return next(supplies[string.ascii_lowercase])
            case "LITERAL":
                allowed += chr(member)
            case "RANGE":
                allowed += "".join(map(chr, range(member[0], member[1] + 1)))
            case _:
                allowed += _CATEGORIES.get(str(member), string.ascii_lowercase)
    return next((next(supply) for alphabet, supply in supplies.items() if set(alphabet) <= set(allowed)), allowed[0])
