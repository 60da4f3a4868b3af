"""The earlier actions that an action's rules and checks counted, as far as one viewer may see them."""

from dataclasses import dataclass

from agentdesk.core.expressions.history_calls import ANSWERS, Question
from agentdesk.core.specs import duration
from approvals.console.rows import NEVER_LISTED
from approvals.display.presentation import ActionView
from connectors.models import Tool
from connectors.names import shown_name

SHOWN = 3
_VERBS = {"times_done": "done", "times_requested": "requested"}
_SCOPES = {"record": "on this record", "user": "for the same requester", "conversation": "in this conversation"}
_UNITS = {"day": 86400, "hour": 3600, "minute": 60}


@dataclass(frozen=True)
class Counted:
    question: str
    latest: list[ActionView]
    has_more: bool


def of(view: ActionView) -> list[Counted]:
    """By the gate's latest ruling. No count is told, since it includes actions that the viewer may not see."""
    action, viewer = view.action, view.viewer
    answers = action.passes.order_by("-pk").values_list(f"context__{ANSWERS}", flat=True).first() or {}
    found = []
    for key, answer in answers.items():
        rows = viewer.actions().filter(pk__in=answer["actions"]).defer(*NEVER_LISTED).order_by("-created_at")
        seen = [viewer.view(each) for each in rows[: SHOWN + 1]]
        if seen or viewer.reads_as_reviewer(action) or viewer.user.may_audit:
            found.append(Counted(_in_words(Question.of(key)), seen[:SHOWN], len(seen) > SHOWN))
    return sorted(found, key=lambda each: each.question)


def _in_words(question: Question) -> str:
    tools = " or ".join(f"“{shown_name(Tool, name)}”" for name in question.tools)
    where = " and ".join(_SCOPES[scope] for scope in question.scopes)
    when = f" in the last {_length(question.window)}" if question.window else ""
    return f"{tools} {_VERBS[question.function]} {where}{when}"


def _length(window: str) -> str:
    seconds = duration(window).total_seconds()
    unit, size = next((each for each in _UNITS.items() if seconds % each[1] == 0), ("second", 1))
    return unit if seconds == size else f"{seconds / size:g} {unit}s"
