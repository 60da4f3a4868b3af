"""The workspace as this process last read it: people, grants, tools, agents, rules and the like.

Triggers give the workspace a new generation with every change to one of its tables, so no code path can forget to.
What a `kept` function returns is remembered until then, and is shared between threads, so never change it.

Each use asks the database for the generation, except inside `pinned`. There it is the one that was last seen, by
`refresh` or by a statement that selects `GENERATION` and passes it to `notice`, until `expire`.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from agentdesk.core.rows import query

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Row = TypeVar("Row")

GENERATION = """(
    SELECT sum(number) + coalesce(nullif(current_setting('agentdesk.own_changes', true), '')::bigint, 0)
    FROM core_generation WHERE topic = 'workspace'
)"""
_MOST_KEPT = 50_000


@dataclass
class _Pin:
    generation: Hashable = None
    is_known: bool = False


_pin: ContextVar[_Pin | None] = ContextVar("snapshot", default=None)
loaders: list[Callable[..., Any]] = []


def kept(load: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """For a function of hashable arguments that reads only tables with a trigger, and never the clock."""

    @wraps(load)
    def remembered(*arguments: Arguments.args, **named: Arguments.kwargs) -> Value:
        if _pin.get() is None:
            with pinned():
                return remembered(*arguments, **named)
        before, key = generation(), (load, arguments, *named.items())
        values = _values(before)
        value: Value = values.get(key, _values)
        if value is _values:
            value = load(*arguments, **named)
            # It may have read a later change, or one that this very transaction will roll back.
            if refresh() == before:
                if len(values) >= _MOST_KEPT:
                    values.clear()
                values[key] = value
        return value

    loaders.append(load)
    return remembered


def shared(row: Value) -> Value:
    """Mark a row that a `kept` function returns. It never changes, so what is `derived` from it can be kept too."""
    if row is not None:
        vars(row)["_derived"] = {}
    return row


def derived(work_out: Callable[[Row], Value]) -> Callable[[Row], Value]:
    """For a pure function of one row. It runs once for a `shared` row, and every time for any other."""

    @wraps(work_out)
    def remembered(row: Row) -> Value:
        known: dict[Any, Value] = vars(row).get("_derived", {})
        if remembered not in known:
            known[remembered] = work_out(row)
        return known[remembered]

    return remembered


@contextmanager
def pinned(*, apart: bool = False) -> Iterator[None]:
    """For one piece of work that changes nothing in the workspace.

    Inside another, it shares that one's generation. A thread must keep `apart`, or it could set another one's back.
    """
    token = _pin.set((None if apart else _pin.get()) or _Pin())
    try:
        yield
    finally:
        _pin.reset(token)


def generation() -> Hashable:
    pin = _pin.get()
    return pin.generation if pin and pin.is_known else refresh()


def refresh() -> Hashable:
    found: Hashable = query(f"SELECT {GENERATION}", [])[0][0]
    notice(found)
    return found


def notice(found: Hashable) -> None:
    if pin := _pin.get():
        pin.generation, pin.is_known = found, True


def expire() -> None:
    """After an outside call, so that a change that was made meanwhile holds for the very next one."""
    if pin := _pin.get():
        pin.is_known = False


@lru_cache(maxsize=2)
def _values(generation: Hashable) -> dict[Hashable, Any]:
    return {}
