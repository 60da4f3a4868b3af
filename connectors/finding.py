"""Tools with their connectors, from the snapshot of the workspace."""

from collections.abc import Iterable

from agentdesk.core import snapshot
from connectors.models import Tool


@snapshot.kept
def tool_named(name: str) -> Tool | None:
    return Tool.objects.select_related("connector").filter(name=name).first()


@snapshot.kept
def tool_by_id(tool_id: int) -> Tool | None:
    return Tool.objects.select_related("connector").filter(pk=tool_id).first()


def tools_named(names: Iterable[str]) -> list[Tool]:
    with snapshot.pinned():
        return list(filter(None, map(tool_named, sorted(set(names)))))
