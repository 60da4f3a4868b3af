"""A misspelt `watch` would never see a change, and only a live record can show that it is misspelt."""

import difflib
from collections.abc import Iterator
from typing import Any

from approvals.contract.facts import watches_path
from approvals.contract.spec import Contract
from approvals.text.sentences import Denial

_LIKENESS = 0.8
_TWIN = 0.92


def refuse_blind_watch(contract: Contract, name: str, record: Any) -> None:
    watch = contract.state[name].watch or []
    if record is None:
        return
    gaps = {entry: gap for entry in watch if watches_path(entry, contract) and (gap := _gap(record, entry))}
    if watch and len(gaps) == len(watch):
        raise Denial(f"The record `{name}` has none of the watched fields ({', '.join(watch)}).")
    changed = [path.partition(".")[2] for path in contract.changes if path.startswith(f"{name}.")]
    named = {step for entry in (*watch, *changed) for step in entry.split(".")}
    for path in changed:
        # A write may well add a field, so only a near twin of one that is watched counts as a slip.
        gap = None if path in watch else _gap(record, path)
        if gap and (close := difflib.get_close_matches(gap[0], sorted(gap[1] & named), n=1, cutoff=_TWIN)):
            raise Denial(f"`changes` names `{name}.{path}`, which is not in the record. Did you mean `{close[0]}`?")
    for entry, (step, fields) in gaps.items():
        if close := difflib.get_close_matches(step, sorted(fields - named), n=1, cutoff=_LIKENESS):
            raise Denial(
                f"The watched field `{entry}` is not in the record `{name}`. Did you mean `{close[0]}`? "
                "If it is a field that comes and goes, watch it by an expression with has()."
            )


def _gap(record: Any, path: str) -> tuple[str, set[str]] | None:
    """The first step that leads nowhere, and the fields that are there instead."""
    values = [record]
    for step in path.split("."):
        if step.isdecimal() or not (values := list(_elements(values))):
            return None
        fields = {field for value in values if isinstance(value, dict) for field in value}
        if step not in fields:
            return step, fields
        values = [value[step] for value in values if isinstance(value, dict) and step in value]
    return None


def _elements(values: list[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list):
            yield from _elements(value)
        elif value is not None:
            yield value
