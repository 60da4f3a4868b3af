"""The keys of a safety contract. The docstrings are published in the workspace file's JSON Schema."""

import json
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from agentdesk.core import snapshot
from agentdesk.core.expressions import Expression, Shape, Template
from agentdesk.core.specs import Duration, Name, Names, Spec
from connectors.models import Tool

Strings = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | list[str]),
]


class StateRead(Spec):
    tool: Name
    """A tool whose risk is `read`."""
    arguments: dict[str, Shape] = {}
    """Its arguments, as expressions. They may use earlier reads."""
    each: Expression | None = None
    """A list. The read repeats for each `item` of it, and the state is the list of replies."""
    watch: Strings | None = None
    """Paths in the record, or expressions over `record`, whose change makes the action stale. Default: everything."""
    not_found: Template | None = None
    """What to say when there is no such record."""
    optional: bool = False
    """A missing record is null instead of a denial."""
    hold: bool = True
    """Writes that read this record run one at a time. Turn it off for reference data, such as a price list."""


class Check(Spec):
    that: Expression
    message: Template = ""
    """What to say when it does not hold."""


class Evidence(Spec):
    collection: Name
    query: Annotated[str, Field(min_length=1)]
    """Plain text."""


class Undo(Spec):
    tool: Name
    arguments: dict[str, Shape] = {}
    """Expressions over the original's `args`, `state`, `result` and `after`."""
    within: Duration | None = None
    """How long after the write it can be undone."""


class Options(Spec):
    tool: Name | None = None
    """A read whose reply is `result`. Leave it out to choose from `state`."""
    arguments: dict[str, Shape] = {}
    items: Expression = "result"
    """The list to choose from."""
    value: Expression = "item"
    label: Template = ""


class Contract(Spec):
    bind: dict[str, Expression] = {}
    """Arguments that the server fills, out of any planner's reach."""
    state: dict[str, StateRead] = {}
    """The live records that the call acts on, read in this order."""
    let: dict[str, Expression] = {}
    """Named values, for use in checks, rules and text."""
    requires: list[Check] = []
    """What must be true. On a read, a check may use `result`."""
    filter: Expression | None = None
    """On a read: keeps each `row` of the reply for which this holds."""
    rows: str = ""
    """The path of the list that `filter` works on, where the reply is not itself that list."""
    hide: Strings = []
    """Paths to remove from the reply."""
    not_found: Template | None = None
    """On a read: what to say when there is no such record."""
    changes: dict[str, Expression] = {}
    """Path in the state to its value afterwards. Shown to the reviewer, and checked after the write."""
    verify: Expression | None = None
    """A condition on the read-back, where `changes` cannot say it."""
    proof: Expression | None = None
    """A condition on `after` that holds only if this very action was applied."""
    record: Expression | None = None
    """A key that tools share when they act on the same thing."""
    evidence: Evidence | None = None
    undo: Undo | None = None
    exempt: Names = []
    """Arguments whose origin is not judged."""
    summary: Template | None = None
    """The sentence that requesters and reviewers read."""
    says: Template | None = None
    """On a read: the sentence that opens the reply to a lookup. It may use `result`."""
    options: dict[str, Options] = {}
    """Pickers for a form's fields."""
    expires_after: Duration | None = None
    escalate_to: Names = []
    """Groups that may also review once `escalate_after` has passed."""
    escalate_after: Duration | None = None

    def stored(self) -> dict[str, Any]:
        """The value for `Tool.contract`."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def binding(self) -> dict[str, Any]:
        """The keys that an approval is bound to. The others only change how an action is offered and chased."""
        unbound = {"summary", "says", "options", "expires_after", "escalate_to", "escalate_after"}
        return self.model_dump(mode="json", exclude_defaults=True, exclude=unbound)


@snapshot.derived
def contract_of(tool: Tool) -> Contract:
    return _parse(json.dumps(tool.contract))


@lru_cache(maxsize=1024)
def _parse(text: str) -> Contract:
    return Contract.model_validate_json(text)


def open_parameters(tool: Tool) -> dict[str, Any]:
    """The tool's JSON Schema without its bound arguments: what a planner or a form may fill."""
    bound = contract_of(tool).bind
    schema = dict(tool.parameters)
    schema["properties"] = {name: item for name, item in schema.get("properties", {}).items() if name not in bound}
    schema["required"] = [name for name in schema.get("required", []) if name not in bound]
    return schema
