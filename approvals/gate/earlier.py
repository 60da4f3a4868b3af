"""Earlier actions that a rehearsal is given, in place of those on record."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from agentdesk.core.expressions.history_calls import Question
from agentdesk.core.specs import AnyCase, Duration, Name, Spec, duration
from approvals.models import Status
from approvals.models.actions import OPEN

Same = Literal["record", "user", "conversation"]
_EVERY: list[Same] = ["record", "user", "conversation"]


class Earlier(Spec):
    tool: Name
    ago: Duration = "1m"
    """Since it ended."""
    status: Annotated[Status | Literal["undone", "doubted"], AnyCase] = Status.SUCCEEDED
    """`doubted` is for one that ended and may have happened, though the evidence does not bear that out."""
    same: Annotated[list[Same], BeforeValidator(lambda same: [same] if isinstance(same, str) else same)] = _EVERY
    """What it shares with the call."""
    times: Annotated[int, Field(ge=1, strict=True)] = 1

    def counts_for(self, question: Question) -> bool:
        if self.tool not in question.tools or not set(question.scopes) <= set(self.same):
            return False
        is_recent = not question.window or duration(self.ago) < duration(question.window)
        if question.function == "times_done":
            return is_recent and self.status == Status.SUCCEEDED
        return self.status in OPEN or (is_recent and self.status in (Status.SUCCEEDED, "doubted"))
