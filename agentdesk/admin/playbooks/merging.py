"""Joining two admins' changes to a playbook's inputs, steps or schedules, where they changed different things."""

from typing import Any

from agentdesk.workspace.changes import same

_ABSENT: Any = object()


class _Clash(Exception):
    pass


def joined(key: str, shown: Any, mine: Any, theirs: Any) -> Any:
    """None if both changed the same thing. The order of the steps counts as one thing."""
    try:
        if key != "steps":
            return _joined(shown, mine, theirs)
        versions = [{step["id"]: step for step in steps} for steps in (shown, mine, theirs)]
        by_id = _joined(*versions)
        return [by_id[name] for name in _joined(*map(list, versions))]
    except _Clash:
        return None


def _joined(shown: Any, mine: Any, theirs: Any) -> Any:
    if _is_same(mine, shown) or _is_same(mine, theirs):
        return theirs
    if _is_same(theirs, shown):
        return mine
    if not all(isinstance(each, dict) for each in (shown, mine, theirs)):
        raise _Clash
    found = {key: _joined(*(each.get(key, _ABSENT) for each in (shown, mine, theirs))) for key in {**theirs, **mine}}
    return {key: value for key, value in found.items() if value is not _ABSENT}


def _is_same(one: Any, other: Any) -> bool:
    return one is other if one is _ABSENT or other is _ABSENT else same(one, other)
