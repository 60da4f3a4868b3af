"""Moving an agent or a tool on the ladder."""

from agentdesk.core import audit
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from approvals.contract import ladder
from approvals.models import Agent, Stage
from connectors.models import Tool


@audit.atomic()
def set_stage(*, holder: Agent | Tool, stage: str, actor: User | None) -> None:
    """An empty stage takes it off the ladder, so that rules alone decide."""
    if stage and stage not in Stage.values:
        raise InvalidInput(f"A stage is one of {', '.join(Stage.values)}.")
    if stage == holder.stage:
        return
    if isinstance(holder, Tool) and stage == Stage.AUTONOMOUS and (why := ladder.unfit(holder)):
        raise InvalidInput(why)
    payload = {"name": holder.name, "before": {"stage": holder.stage}, "after": {"stage": stage}}
    holder.stage = stage
    holder.save(update_fields=["stage"])
    audit.record(f"{holder._meta.model_name}.changed", actor=actor, payload=payload, refs=[audit.ref(holder)])
