"""Expressions that name a group, agent, tool or record type in a string, where no check of references sees it."""

import re
from collections.abc import Iterator
from typing import Any

from agentdesk.core import expressions
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.sections import all_sections
from connectors.models import Tool

Texts = dict[tuple[str, str], list[str]]
"""Whatever may be an expression, by the section and the name of its entry."""

# How an expression gets at a name of each kind.
_READS = {
    "groups": re.compile(r"\bgroups\b"),
    "agents": re.compile(r"\bagent\b"),
    "tools": re.compile(r"\btool\b"),
    "record_types": re.compile(r"\brecord_type\b"),
}
_WITH_EXPRESSIONS = ("tools", "agents", "playbooks", "rules", "limits")
_PROSE = {"name", "title", "description", "examples", "instructions", "parameters", "evidence"}
_STRING = re.compile(r"""[rR]?(?:'''.*?'''|\"\"\".*?\"\"\"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""", re.DOTALL)
_BY_PART = re.compile(r"\b(?:startsWith|endsWith|contains|indexOf|lastIndexOf|split|substring|replace)\b|\+")


def all_texts() -> Texts:
    lets = [
        each for contract in Tool.objects.values_list("contract", flat=True) for each in contract.get("let", {}).items()
    ]
    found = {}
    for section in (all_sections()[each] for each in _WITH_EXPRESSIONS):
        for row in section.rows():
            texts = _texts(section.describe(row))
            is_policy = section.key in ("rules", "limits")
            found[section.key, section.name_of(row)] = _with_lets(texts, lets) if is_policy else texts
    return found


def entries_naming(key: str, name: str, among: Texts) -> Iterator[str]:
    """Each entry that reads names of this kind, and has a string that could pick this one."""
    if (reads := _READS.get(key)) is None:
        return
    for (its_key, its_name), texts in among.items():
        reading = [] if (its_key, its_name) == (key, name) else [text for text in texts if reads.search(text)]
        # A list of names may be kept apart from the test that uses it, in a `let` or an earlier step.
        if reading and (any(_has(text, name) for text in texts) or any(_has_part(text, name) for text in reading)):
            yield f"{all_sections()[its_key].noun} {its_name}"


def _texts(entry: Entry) -> list[str]:
    def walk(value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield from (value, *expressions.placeholders(value))
        elif isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                yield from walk(each)

    return list(walk([value for key, value in entry.items() if key not in _PROSE]))


def _with_lets(texts: list[str], lets: list[tuple[str, str]]) -> list[str]:
    found = list(texts)
    for text in found:  # It grows, since one `let` may use another.
        words = set(re.findall(r"\w+", text))
        found += [source for name, source in lets if name in words and source not in found]
    return found


def _has(text: str, name: str) -> bool:
    return any(string.casefold() == name.casefold() for string in _strings(text))


def _has_part(text: str, name: str) -> bool:
    name_folded = name.casefold()
    for string in _strings(text):
        if (
            _BY_PART.search(text)
            and len(part := string.casefold()) > 1
            and (part in name_folded or name_folded in part)
        ):
            return True
        if "matches" in text and _value("name.matches(pattern)", name=name, pattern=string):
            return True
    return False


def _strings(text: str) -> list[str]:
    return [
        (_value(quoted) or "") if "\\" in quoted else quoted.lstrip("rR").strip(quoted[-1])
        for quoted in _STRING.findall(text)
    ]


def _value(source: str, **variables: str) -> Any:
    try:
        return Scope(variables).evaluate(source)
    except ExpressionError:  # Quotes in a sentence, or a string that is no pattern.
        return None
