"""Comparing live state with what an action saw, predicted or left behind."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Q

from agentdesk.core import money
from agentdesk.core.expressions import Scope
from agentdesk.core.plain import Explained
from agentdesk.core.values import canonical
from approvals.contract import paths
from approvals.contract.facts import facts_of
from approvals.contract.reading import Reader, Snapshot
from approvals.models import Action, Outcome
from approvals.text.masking import scrub
from approvals.text.sentences import Sentence

MOST_DIFFERENCES = 50
PROMPTLY = timedelta(seconds=2)
_EMPTY: tuple[Any, ...] = (None, "", [], {})
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class Stale(Exception):
    def __init__(self, reasons: Iterable[str], differences: list[dict[str, Any]] | None = None) -> None:
        self.reasons = [Sentence(reason) for reason in reasons]
        self.differences = differences or []
        super().__init__(" ".join(reason.text for reason in self.reasons))


def between(before: Any, after: Any) -> list[dict[str, Any]]:
    return list(paths.differences(before, after))[:MOST_DIFFERENCES]


def is_as_written(written: Any, found: Any) -> bool:
    """Whether a target has stored this value in a form of its own: 45.5 as "45.50", or a list in another order."""
    if isinstance(written, dict) and isinstance(found, dict):
        return bool(written) and all(is_as_written(item, found.get(name)) for name, item in written.items())
    if isinstance(written, list) and isinstance(found, list):
        return sorted(map(canonical, written)) == sorted(map(canonical, found))
    if written in _EMPTY or found in _EMPTY:
        return written in _EMPTY and found in _EMPTY
    texts = [" ".join(str(value).split()) for value in (written, found)]
    if all(_MOMENT.match(text) for text in texts):
        with suppress(ValueError):
            return datetime.fromisoformat(texts[0]) == datetime.fromisoformat(texts[1])
    if all(_NUMBER.fullmatch(text) for text in texts):
        return _number(texts[0]) == _number(texts[1])
    return texts[0].casefold() == texts[1].casefold() or not between(written, found)


def _number(text: str) -> Decimal | None:
    """Without the tail that binary arithmetic leaves on a prediction, as in 0.30000000000000004."""
    return money.exact(float(text)) if repr(float(text)) == text else Decimal(text)


def of_whole_state(action: Action, state: Mapping[str, Any]) -> list[dict[str, Any]]:
    return between(action.state, scrub(state, action.secrets()))


def watched(action: Action, base: Scope, state: Mapping[str, Any]) -> Any:
    assert action.tool is not None
    facts = facts_of(action, action.tool, base.plus(now=action.created_at))
    return scrub(facts.learn(state).watched(), action.secrets())


def predicted(state: Any, changes: Mapping[str, Any]) -> Any:
    for path, change in changes.items():
        state = paths.put(state, path, change["after"])
    return state


def changed_fields(changes: Iterable[str], state: Any) -> dict[str, Any]:
    return {path: paths.follow(state, path) for path in changes}


def _left_by(action: Action) -> Any:
    """The state that an action left. A read-back that disagrees counts only if it showed a change, and at once.

    One that came late may show someone else's work, and one that showed no change leaves nothing to undo.
    """
    if action.after is not None and not action.differences:
        return action.after
    if action.after is not None and action.finished_at is not None:
        found = changed_fields(action.changes, action.after)
        at_once = Q(first_look=found) | Q(outcome=Outcome.APPLIED, finished_at__gt=action.finished_at - PROMPTLY)
        if between(changed_fields(action.changes, action.state), found) and action.attempts.filter(at_once).exists():
            return action.after
    return predicted(action.state, action.changes)


def refuse_if_moved_on(original: Action, reader: Reader, keep: Snapshot | None = None) -> None:
    """An undo is stale once the fields that the original changed, or else watched, differ from its read-back."""
    if original.tool is None:
        raise Stale(["The tool of the original action no longer exists."])
    left = _left_by(original)
    fresh = reader.again(original.lookups, original.state)
    now = scrub(fresh.state, original.secrets())
    if original.changes:
        found = between(changed_fields(original.changes, left), changed_fields(original.changes, now))
    else:
        found = between(watched(original, reader.base, left), watched(original, reader.base, now))
    if found:
        if keep is not None:
            keep.lookups, keep.state = fresh.lookups, fresh.state
        cause = "The record has changed since the original action, so undoing it could erase someone's work."
        told = "The record has changed again since then, so undoing this could erase someone's work."
        raise Stale([Explained(cause, told)], found)
