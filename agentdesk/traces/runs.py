"""A run in brief: its steps, and what its model calls used."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from agentdesk.chat.models import Run
from agentdesk.core.models import User
from agentdesk.planning.models import ModelCall
from agentdesk.runs import derivation
from agentdesk.runs.run_state import RunState
from agentdesk.traces.charts import as_cost
from approvals.display.presentation import Viewer
from approvals.text.wording import label

MOST_STEPS = 200


@dataclass(frozen=True)
class StepRow:
    title: str
    status: str
    took: timedelta | None


def steps_of(run_id: UUID, user: User) -> list[StepRow]:
    """A model may have written anything that it was given into a title, so others get the kind of step and its tool."""
    if (
        run := Run.objects.select_related("conversation__owner", "conversation__agent").filter(pk=run_id).first()
    ) is None:
        return []
    state, rights = RunState(run), derivation.Rights(Viewer(user), run.conversation)
    sees_titles = rights.is_owner and rights.allow_run(state)
    return [
        StepRow(
            step.title if sees_titles else f"{label(step.kind)} {step.written.get('tool') or ''}".strip(),
            step.status,
            step.finished_at - step.started_at if step.started_at and step.finished_at else None,
        )
        for step in state.steps[:MOST_STEPS]
    ]


def usage_of(calls: Sequence[ModelCall]) -> dict[str, str]:
    if not calls:
        return {}
    costs = [float(call.cost) for call in calls if call.cost is not None]
    tokens = sum(call.input_tokens + call.output_tokens for call in calls)
    return {
        "Model calls": str(len(calls)),
        "Tokens": f"{'about ' if any(call.estimated for call in calls) else ''}{tokens:,}",
        "Cost": f"{'at least ' if len(costs) < len(calls) else ''}{as_cost(sum(costs))}" if costs else "Price unknown",
    }
