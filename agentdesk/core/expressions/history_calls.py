"""An expression's `times_done(…)` and `times_requested(…)`: what each asks, and putting the answer in its place.

The arguments are constants, so every question is known, and can be answered, before anything is evaluated.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cel

from agentdesk.core.expressions.cost import Token, tokens
from agentdesk.core.specs import duration

FUNCTIONS = ("times_done", "times_requested")
SCOPES = ("record", "user", "conversation")
ANSWERS = "$earlier"
"""The variable that holds each question's answer, by its key. It is stored and replayed with the rest."""
ENOUGH = 100
"""A count goes at least this far."""
ALL = 2**62
ONLY_IN = "Only a rule, a limit, and a tool's `requires` and `let` can do that."

_COMPARED = re.compile(r"(?:[<>]=?|[=!]=)(\d{1,9})(?:$|[)&|?])")
_EXAMPLE = "as in times_requested('issue_voucher', 'record', '90d')"


class Unanswerable(ValueError):
    """Its message is the cause."""


@dataclass(frozen=True)
class Question:
    function: str
    tools: tuple[str, ...]
    scopes: tuple[str, ...]
    """An action counts if it is in all of these."""
    window: str = ""
    stops_at: int = ALL
    """A count that is only compared with a number need not go on far past it."""

    @property
    def key(self) -> str:
        return json.dumps([self.function, self.tools, self.scopes, self.window], ensure_ascii=False)

    @classmethod
    def of(cls, key: str) -> "Question":
        function, tools, scopes, window = json.loads(key)
        return cls(function, tuple(tools), tuple(scopes), window)


def questions(sources: Iterable[str]) -> list[Question]:
    """Each question of these expressions, once. They must be known to parse."""
    found = [question for source in sources for question, _, _ in _calls(source)]
    return list({each.key: each for each in sorted(found, key=lambda each: each.stops_at)}.values())


def with_answers(source: str, variables: Mapping[str, Any]) -> str:
    for question, start, end in reversed(_calls(source)):
        if (answer := variables.get(ANSWERS, {}).get(question.key)) is None:
            raise Unanswerable("earlier actions cannot be asked about here")
        source = f"{source[:start]}({answer['count']:d}){source[end:]}"
    return source


@lru_cache(maxsize=4096)
def _calls(source: str) -> tuple[tuple[Question, int, int], ...]:
    """Each with where it starts and ends."""
    found = tokens(source) if any(name in source for name in FUNCTIONS) else []
    words, calls = [token.text for token in found], []
    for at, name in enumerate(words):
        if name not in FUNCTIONS or words[at + 1 : at + 2] != ["("]:
            continue
        if words[at - 1] == ".":
            raise Unanswerable(f"{name} stands on its own, {_EXAMPLE}")
        end = words.index(")", at)
        compared = _COMPARED.match("".join(words[end + 1 : end + 5]))
        stops_at = max(int(compared[1]) + 1, ENOUGH) if compared and (at == 0 or words[at - 1] in "(&|?:") else ALL
        question = Question(name, *_arguments(name, found[at + 2 : end]), stops_at)
        calls.append((question, found[at].start, found[end].start + 1))
    return tuple(calls)


def _arguments(name: str, inside: list[Token]) -> tuple[tuple[str, ...], tuple[str, ...], str]:
    if any(token.kind != "text" and token.text not in "[]," for token in inside):
        raise Unanswerable(f"each argument of {name} must be text in quotes, {_EXAMPLE}")
    match cel.evaluate(f"[{' '.join(token.text for token in inside)}]"):
        case [tools, scopes]:
            window = ""
        case [tools, scopes, str(window)]:
            try:
                duration(window)
            except ValueError as error:
                raise Unanswerable(str(error)) from None
        case _:
            raise Unanswerable(f"{name} takes a tool, what to look at, and optionally a length of time, {_EXAMPLE}")
    tools, scopes = _texts(tools), _texts(scopes)
    if unknown := [scope for scope in scopes if scope not in SCOPES]:
        raise Unanswerable(f"{name} looks at the 'record', the 'user' or the 'conversation', and not at {unknown[0]!r}")
    return tools, scopes, window


def _texts(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    if not listed or not all(isinstance(each, str) for each in listed):
        raise Unanswerable("a list of tools or of what to look at must hold one or more names")
    return tuple(sorted(set(listed)))
