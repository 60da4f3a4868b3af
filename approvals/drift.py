"""Comparing live state with what an action saw, predicted or left behind."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from agentdesk.core.expressions import Scope
from approvals import binding
from approvals.contract import paths
from approvals.contract.reading import Reader, Snapshot
from approvals.lines import Line
from approvals.masking import scrub
from approvals.models import Action, Outcome

MOST_DIFFERENCES = 50
PROMPTLY = timedelta(seconds=2)


class Stale(Exception):
    def __init__(self, reasons: Iterable[str], differences: list[dict[str, Any]] | None = None) -> None:
        self.reasons = [Line(reason) for reason in reasons]
        self.differences = differences or []
        super().__init__(" ".join(reason.text for reason in self.reasons))


def between(before: Any, after: Any) -> list[dict[str, Any]]:
    return list(paths.differences(before, after))[:MOST_DIFFERENCES]


def of_whole_state(action: Action, state: Mapping[str, Any]) -> list[dict[str, Any]]:
    return between(action.state, scrub(state, action.secrets()))


def watched(action: Action, base: Scope, state: Mapping[str, Any]) -> Any:
    assert action.tool is not None
    facts = binding.facts_of(action, action.tool, base.plus(now=action.created_at))
    return scrub(facts.learn(state).watched(), action.secrets())


def predicted(state: Any, changes: Mapping[str, Any]) -> Any:
    for path, change in changes.items():
        state = paths.put(state, path, change["after"])
    return state


def changed_fields(changes: Iterable[str], state: Any) -> dict[str, Any]:
    return {path: paths.follow(state, path) for path in changes}


def _was_read_back_in_time(action: Action) -> bool:
    """A read-back that came late and disagrees with `changes` may show someone else's work, not ours."""
    if action.after is None or action.finished_at is None or "readback" not in action.warnings:
        return action.after is not None
    return action.attempts.filter(outcome=Outcome.APPLIED, finished_at__gt=action.finished_at - PROMPTLY).exists()


def refuse_if_moved_on(original: Action, reader: Reader, keep: Snapshot | None = None) -> None:
    """An undo is stale once the fields that the original changed, or else watched, differ from its read-back."""
    if original.tool is None:
        raise Stale(["The tool of the original action no longer exists."])
    left = original.after if _was_read_back_in_time(original) else predicted(original.state, original.changes)
    fresh = reader.again(original.lookups, original.state)
    now = scrub(fresh.state, original.secrets())
    if original.changes:
        found = between(changed_fields(original.changes, left), changed_fields(original.changes, now))
    else:
        found = between(watched(original, reader.base, left), watched(original, reader.base, now))
    if found:
        if keep is not None:
            keep.lookups, keep.state = fresh.lookups, fresh.state
        raise Stale(
            ["The record has changed since the original action, so undoing it could erase someone's work."], found
        )
