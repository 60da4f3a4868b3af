"""Tools by name, read afresh each time."""

from collections.abc import Iterable

from django.db.models import QuerySet

from agentdesk.core.prepared import among, prepared
from connectors.models import Tool


def tool_named(name: str) -> Tool | None:
    return _with_connector(name).first()


def tools_named(names: Iterable[str]) -> list[Tool]:
    """Without their connectors."""
    return _named(wanted).all() if (wanted := list(names)) else []


@prepared
def _with_connector(name: str) -> QuerySet[Tool]:
    return Tool.objects.select_related("connector").filter(name=name)


@prepared
def _named(names: list[str]) -> QuerySet[Tool]:
    return Tool.objects.filter(among("name", names))
