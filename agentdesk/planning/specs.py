"""The keys of an agent that only planners read. The docstrings are published in the workspace file's JSON Schema."""

from typing import Annotated, Any

from pydantic import Field

from agentdesk.core.expressions import Shape, Template
from agentdesk.core.sentences.specs import Rewordings
from agentdesk.core.specs import Name, Names, Spec


class Budget(Spec):
    tokens: Annotated[int, Field(ge=1)] | None = None
    cost: Annotated[float, Field(gt=0)] | None = None
    """In the currency of the models' prices."""


class Subject(Spec):
    tool: Name
    """The read that finds the record. Its arguments are asked for when a conversation starts."""
    arguments: dict[str, Shape] = {}
    """Arguments that the server fills instead, as expressions over `user`."""
    label: Template = ""
    """What the conversation calls the record, as a template over `subject`."""


class AgentOptions(Spec):
    run_budget: Budget = Budget(tokens=200_000)
    """What models may use in one run. Beyond it, the guided planner takes over."""
    daily_budget: Budget = Budget()
    """What models may use for this agent in one day."""
    step_limit: Annotated[int, Field(ge=1, le=200)] = 20
    """The most steps that a model may plan in one run."""
    hand_over_to: Names = []
    """Groups whose members take the conversations that are handed over to a person."""
    subject: Subject | None = None
    """Fixes each conversation to one record, which expressions see as `subject`."""
    sentences: Rewordings = {}
    """Other words, or another language, for the chat's fixed sentences, each under its key."""

    def stored(self) -> dict[str, Any]:
        """The value for `Agent.options`."""
        return self.model_dump(mode="json", exclude_defaults=True)
