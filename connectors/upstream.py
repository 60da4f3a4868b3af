"""A definition that changes upstream is held until an admin accepts it.

`Tool.upstream` has the operation's `id`, its accepted `definition`, whether the tool was `imported` from it, and the
`revision`, which counts accepted changes. `Tool.held` has the newer definition, or REMOVED.
"""

import difflib
import json
from typing import Any

from django.db import transaction

from agentdesk.core.audit import events
from agentdesk.core.errors import Conflict
from agentdesk.core.models import User
from agentdesk.core.values import digest
from connectors import credentials
from connectors.models import Tool
from connectors.outcomes import CallFailed, Cause

REMOVED = {"removed": True}

_ABSENT: Any = object()


def compare(tool: Tool, definition: dict[str, Any] | None) -> bool:
    """Hold the target's present definition if it is not the accepted one, and say whether one is held."""
    same = definition is not None and digest(definition) == digest(tool.upstream["definition"])
    held = {} if same else definition or REMOVED
    if digest(held) != digest(tool.held):
        with transaction.atomic():
            tool.held = held
            Tool.objects.filter(pk=tool.pk).update(held=held)
            _record("tool.change_held" if held else "tool.change_withdrawn", tool, None, {"definition": held})
    return not same


def require_unchanged(tool: Tool, name: str, definition: dict[str, Any] | None) -> None:
    """An MCP server runs its new definition whatever we accepted, so the tool waits. Its first use pins it."""
    tool.refresh_from_db(fields=["upstream", "held"])
    pinned = tool.upstream.get("id") == name
    if definition is None and (not pinned or credentials.is_personal(tool.connector)):
        raise CallFailed(f"{tool.connector.name} offers no tool called {name}.", cause=Cause.REFUSED)
    if not pinned:
        tool.upstream = {**tool.upstream, "id": name, "definition": definition, "imported": False}
        Tool.objects.filter(pk=tool.pk).update(upstream=tool.upstream)
    if compare(tool, definition):
        message = f"{tool.connector.name} has changed its definition of {name}. An admin has to look at the change."
        raise CallFailed(message, cause=Cause.REFUSED)


def difference(tool: Tool) -> list[str]:
    """The held change, as the lines of a unified diff."""
    before, after = (
        json.dumps(side, indent=2, sort_keys=True, ensure_ascii=False).splitlines()
        for side in (tool.upstream["definition"], tool.held)
    )
    return list(difflib.unified_diff(before, after, lineterm=""))[2:]


def fields_after(tool: Tool) -> dict[str, Any]:
    """The tool's own fields with the held change made, and with what an admin has edited elsewhere in them kept."""
    if tool.held == REMOVED:
        return {"enabled": False}
    names = [name for name in ("description", "call", "parameters") if tool.upstream["imported"] and name in tool.held]
    return {name: _merged(tool.upstream["definition"][name], tool.held[name], getattr(tool, name)) for name in names}


def _merged(old: Any, new: Any, ours: Any) -> Any:
    if old == new:
        return ours
    if not all(isinstance(side, dict) for side in (old, new, ours)):
        return new
    merged = {key: _merged(*(side.get(key, _ABSENT) for side in (old, new, ours))) for key in {**ours, **new}}
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def lock_held(tool_id: int, seen: str) -> Tool:
    """The tool, locked, if its held change is still the one whose digest the admin was shown."""
    tool = Tool.objects.select_for_update(no_key=True).get(pk=tool_id)
    if not tool.held or digest(tool.held) != seen:
        raise Conflict(f"The definition of {tool.name} has changed again. Look at it once more.")
    return tool


def mark_accepted(*, tool: Tool, actor: User | None) -> None:
    """Call it in the transaction that saves `fields_after`."""
    payload = {"before": tool.upstream["definition"], "after": tool.held}
    accepted = {**tool.upstream, "definition": tool.held, "revision": tool.upstream.get("revision", 0) + 1}
    Tool.objects.filter(pk=tool.pk).update(upstream={} if tool.held == REMOVED else accepted, held={})
    _record("tool.change_accepted", tool, actor, payload)


def _record(kind: str, tool: Tool, actor: User | None, payload: dict[str, Any]) -> None:
    events.record(kind, actor=actor, payload={"name": tool.name, **payload}, refs=[events.ref(tool)])
