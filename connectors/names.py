"""From an entry's name to what people call it, what hashes know it by, and what it is called today."""

from datetime import datetime
from typing import Any

from agentdesk.core import snapshot
from connectors.models import Rename, Tool
from connectors.models.names import Hashed, Named, Titled
from connectors.wording import label


def hashed(row: Any) -> str:
    """It is the same for the whole life of the row. A migration may pass a row that lacks the column."""
    return str(getattr(row, "hashed_as", "") or row.name)


def hashed_record_type(tool: Tool) -> str:
    return getattr(tool, "record_type_hashed_as", "") or tool.record_type


def hashed_name(model: type[Hashed], name: str) -> str:
    return _by_name(model, "hashed_as").get(name, name)


def shown_name(model: type[Titled], name: str) -> str:
    """For where only the name is at hand. Its entry may have been deleted."""
    return _by_name(model, "title").get(name) or label(name)


def name_today(kind: str, name: str, at: datetime) -> str:
    """Of the entry that had this name at that time."""
    for rename in _renames():
        if (rename.kind, rename.old_name) == (kind, name) and rename.at > at:
            name = rename.new_name
    return name


def last_rename() -> int:
    """A number that changes with every rename."""
    return max((rename.pk for rename in _renames()[-1:]), default=0)


@snapshot.kept
def _by_name(model: type[Named], column: str) -> dict[str, str]:
    return dict(model._default_manager.exclude(**{column: ""}).values_list("name", column))


@snapshot.kept
def _renames() -> list[Rename]:
    return list(Rename.objects.all())
