"""What differs between two versions of an entry, in the smallest parts that a person can read."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from agentdesk.workspace.problems import Path, dotted
from agentdesk.workspace.writing import brief, dump
from connectors.schemas import alternatives

_ONE_LINE = 80
_NAMING = ("id", "name")
"""The keys that name an item of a list, such as a step or a source."""
_PAIRING = (*_NAMING, "that", "message", "cron")
"""Two items that agree in one of these are two versions of one item."""
_PASSAGES = re.compile(r"\n|(?<=[.!?]) (?=[A-Z])")


@dataclass(frozen=True)
class Difference:
    """One of three things: a value `before` and `after`, what was `removed` and `added`, or a `note`."""

    key: str
    before: str = ""
    after: str = ""
    removed: Sequence[str] = ()
    added: Sequence[str] = ()
    note: str = ""

    def __str__(self) -> str:
        if not (self.removed or self.added):
            return f"{self.key}: {self.note or f'{self.before} -> {self.after}'}"
        signed = [*(("-", each) for each in self.removed), *(("+", each) for each in self.added)]
        return "\n".join([f"{self.key}:", *(f"  {sign} {indent(text, '    ').lstrip()}" for sign, text in signed)])


def between(before: dict[str, Any], after: dict[str, Any], schema: dict[str, Any]) -> list[Difference]:
    """The entry's JSON Schema gives the defaults of the keys that a version leaves out."""
    return list(_Comparison(schema).mappings(before, after, (), [schema]))


@dataclass(frozen=True)
class _Comparison:
    root: dict[str, Any]

    def values(self, old: Any, new: Any, path: Path, schemas: list[Any]) -> Iterator[Difference]:
        if json.dumps(old) == json.dumps(new):
            return
        key = dotted(path)
        if isinstance(old, dict) and isinstance(new, dict) and not (_is_reference(old) or _is_reference(new)):
            yield from self.mappings(old, new, path, schemas)
        elif isinstance(old, list | None) and isinstance(new, list | None) and (old or new):
            yield from self.lists(old or [], new or [], path, schemas)
        elif old in (None, "") and new not in (None, ""):
            yield Difference(key, added=[_shown(new)])
        elif new in (None, "") and old not in (None, ""):
            yield Difference(key, removed=[_shown(old)])
        elif isinstance(old, str) and isinstance(new, str) and (len(old + new) > _ONE_LINE or "\n" in old + new):
            yield _lines(key, old, new)
        elif len(_shown(old) + _shown(new)) > _ONE_LINE:
            yield Difference(key, removed=[_shown(old)], added=[_shown(new)])
        elif _shown(old) == _shown(new):  # Such as 5 and "5".
            yield Difference(key, json.dumps(old), json.dumps(new))
        else:
            yield Difference(key, _shown(old), _shown(new))

    def mappings(
        self, old: dict[str, Any], new: dict[str, Any], path: Path, schemas: list[Any]
    ) -> Iterator[Difference]:
        shapes = [shape for schema in schemas for shape in alternatives(schema, self.root)]
        old_keys, new_keys = _declared(shapes, old), _declared(shapes, new)
        for key in {**old, **new}:
            declared = [keys[key] for keys in (old_keys, new_keys) if key in keys]
            before = old.get(key, old_keys.get(key, {}).get("default"))
            after = new.get(key, new_keys.get(key, {}).get("default"))
            if before is None and after is None and not declared and (key in old) != (key in new):
                yield Difference(dotted((*path, key)), removed=["null"] * (key in old), added=["null"] * (key in new))
            inner = declared or [shape.get("additionalProperties") for shape in shapes]
            yield from self.values(before, after, (*path, key), inner)
        # Only the keys that an author chose have an order of their own.
        chosen = [[key for key in each if key in old and key in new and key not in new_keys] for each in (old, new)]
        if path and chosen[0] != chosen[1]:
            yield _reordered(path, chosen[1])

    def lists(self, old: list[Any], new: list[Any], path: Path, schemas: list[Any]) -> Iterator[Difference]:
        earlier = _paired(old, new)
        removed = [_shown(item) for place, item in enumerate(old) if place not in earlier.values()]
        added = [_shown(item) for place, item in enumerate(new) if place not in earlier]
        if removed or added:
            yield Difference(dotted(path), removed=removed, added=added)
        inner = [shape for schema in schemas for shape in alternatives(schema, self.root, [0])]
        for place, old_place in earlier.items():
            yield from self.values(old[old_place], new[place], (*path, _name(new[place], _NAMING) or place), inner)
        if list(earlier.values()) != sorted(earlier.values()):
            yield _reordered(path, [_name(item, _PAIRING) or item for item in new])


def _declared(shapes: list[dict[str, Any]], value: dict[str, Any]) -> dict[str, Any]:
    """The keys of those shapes that the value can have: a step's depend on its `do`, and a connector's on its kind."""
    found: dict[str, Any] = {}
    for keys in (shape.get("properties", {}) for shape in shapes):
        if all(value.get(key, each["const"]) == each["const"] for key, each in keys.items() if "const" in each):
            found = {**keys, **found}
    return found


def _paired(old: list[Any], new: list[Any]) -> dict[int, int]:
    """For each place in the new list, the place of the same item in the old one."""
    pairs: dict[int, int] = {}
    for key in (None, *_PAIRING):
        free: dict[str, list[int]] = {}
        for place in sorted(set(range(len(old))) - set(pairs.values())):
            free.setdefault(_mark(old[place], key), []).append(place)
        for place, item in enumerate(new):
            if place not in pairs and (mark := _mark(item, key)) and free.get(mark):
                pairs[place] = free[mark].pop(0)
    return dict(sorted(pairs.items()))


def _mark(item: Any, key: str | None) -> str:
    if key is None:
        return json.dumps(item)
    named = _name(item, _NAMING)
    return _name(item, [key]) if key in _NAMING or not named else ""


def _name(item: Any, keys: Sequence[str]) -> str:
    return next((brief(item[key]) for key in keys if item.get(key)), "") if isinstance(item, dict) else ""


def _reordered(path: Path, items: list[Any]) -> Difference:
    return Difference(dotted(path), note=f"reordered as {', '.join(map(brief, items))}")


def _lines(key: str, old: str, new: str) -> Difference:
    """A paragraph is often one long line, so its sentences count as lines."""
    before, after = ([brief(line.strip()) for line in _PASSAGES.split(text) if line.strip()] for text in (old, new))
    if sorted(before) == sorted(after):
        return Difference(key, note="only its spacing changed" if before == after else "its lines were reordered")
    edits = [each for each in difflib.SequenceMatcher(None, before, after, False).get_opcodes() if each[0] != "equal"]
    removed = [line for _, start, end, _, _ in edits for line in before[start:end]]
    return Difference(key, removed=removed, added=[line for *_, start, end in edits for line in after[start:end]])


def _is_reference(value: dict[str, Any]) -> bool:
    return list(value) in (["stored"], ["env"])


def _shown(value: Any) -> str:
    if value == {"stored": True}:
        return "a saved secret"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str) and value.strip():
        return "\n".join(brief(line) if line else "" for line in value.strip("\n").split("\n"))
    return dump(value).rstrip() if isinstance(value, dict | list) and len(brief(value)) > _ONE_LINE else brief(value)
