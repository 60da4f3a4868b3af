"""Tools with their connectors, from the snapshot of the workspace."""

from collections.abc import Iterable
from typing import Any

from agentdesk.core import snapshot
from connectors.models import Tool


@snapshot.kept
def tool_named(name: str) -> Tool | None:
    return next(iter(shared_tools(name=name)), None)


@snapshot.kept
def tool_by_id(tool_id: int) -> Tool | None:
    return next(iter(shared_tools(pk=tool_id)), None)


def shared_tools(**which: Any) -> list[Tool]:
    """For a function that keeps them in the snapshot."""
    tools = list(Tool.objects.filter(**which).select_related("connector"))
    for tool in tools:
        snapshot.shared(snapshot.shared(tool).connector)
    return tools


def tools_named(names: Iterable[str]) -> list[Tool]:
    with snapshot.pinned():
        return list(filter(None, map(tool_named, sorted(set(names)))))
