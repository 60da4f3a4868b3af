"""The edits that led to an action, as one viewer may see them."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from agentdesk.core.models import User

if TYPE_CHECKING:
    from approvals.display.presentation import ActionView

NOT_GIVEN = "Not given"


@dataclass(frozen=True)
class Edited:
    label: str
    before: str
    after: str


@dataclass(frozen=True)
class Edit:
    editor: User
    at: datetime
    reason: str
    changes: list[Edited]


def leading_to(view: "ActionView") -> list[Edit]:
    """Oldest first, and on through any proposing again."""
    action = view.action
    if action.replaces is None:
        return []
    earlier = view.viewer.view(action.replaces)
    own = [Edit(action.editor, action.created_at, action.edit_reason, _between(earlier, view))] if action.editor else []
    return [*leading_to(earlier), *own]


def _between(old: "ActionView", new: "ActionView") -> list[Edited]:
    was, now = old.action.real_arguments(), new.action.real_arguments()
    if not old.action.origins:  # It was erased.
        return []
    before, after = ({each.name: each for each in side.arguments} for side in (old, new))
    return [
        Edited(either.label, *(side[name].text if name in side else NOT_GIVEN for side in (before, after)))
        for name, either in (before | after).items()
        if name not in was or name not in now or was[name] != now[name]
    ]
