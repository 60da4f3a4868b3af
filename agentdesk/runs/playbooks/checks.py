"""The mistakes in a playbook that can be found without running it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agentdesk.core import expressions
from agentdesk.core.errors import InvalidInput
from agentdesk.planning import steps
from agentdesk.planning.specs import AgentOptions
from agentdesk.runs.playbooks import results
from approvals.contract.checks import Problem, no_such, unknown_names
from approvals.contract.facts import VARIABLES
from approvals.contract.spec import open_parameters
from approvals.models import Agent
from connectors import replies, schemas
from connectors.arguments import check_schema

Path = tuple[str | int, ...]


def problems(*, agent: Agent, inputs: Mapping[str, Any], plan: Sequence[steps.Step]) -> Iterator[Problem]:
    if broken := list(_schema(("inputs",), inputs)):
        yield from broken
        return
    names = [step.id for step in plan]
    shapes: dict[str, replies.Shape] = {}
    for place, step in enumerate(plan):
        path: Path = ("steps", place)
        if step.id in names[:place]:
            yield Problem((*path, "id"), f"An earlier step is called `{step.id}` too.")
        # Steps may only use earlier ones, so no playbook can wait for itself.
        for name in sorted(step.needs() & set(names[place:]) - set(names[:place])):
            yield Problem(path, f"`{step.id}` needs `{name}`, which must then come before it in the list.")
        for name in step.after:
            yield from no_such((*path, "after"), "step", name, names)
        yield from _expressions(path, step, inputs, names)
        yield from _fields(path, step, inputs, shapes)
        yield from _by_kind(path, step, agent)
        shapes[step.id] = results.of_step(step.model_dump())


def _expressions(path: Path, step: steps.Step, inputs: Mapping[str, Any], names: list[str]) -> Iterator[Problem]:
    known: dict[str, Any] = {name: VARIABLES[name] for name in ("user", "subject", "now", "agent")}
    known |= {"inputs": list(schemas.properties(schemas.parts(inputs, inputs))), "steps": names}
    yield from unknown_names((*path, "for_each"), [step.for_each] if step.for_each else [], known)
    known |= {"item": None} if step.for_each else {}
    written = step.model_dump()
    for source in step.sources():
        if source != step.for_each:
            yield from unknown_names((*path, *_place_of(source, written)), [source], known)
        if "steps" in expressions.variables(source) and not expressions.fields(source, "steps"):
            yield Problem(path, f"`{source}` must name a step, as `steps.ID`.")


def _fields(
    path: Path, step: steps.Step, inputs: Mapping[str, Any], shapes: Mapping[str, replies.Shape]
) -> Iterator[Problem]:
    """Each field that is taken from an earlier step's result, or from an item, and that its shape lacks."""
    known = {f"steps.{name}": shapes[name] for name in sorted(step.needs() & shapes.keys())}
    known["item"] = results.of_item(step.for_each or "", inputs, shapes)
    for source in step.sources():
        for prefix, shape in known.items():
            for sentence in replies.unknown_fields(source, prefix, shape):
                yield Problem((*path, *_place_of(source, step.model_dump())), sentence)


def _place_of(source: str, written: Mapping[str, Any]) -> Path:
    for key, value in written.items():
        if isinstance(value, Mapping) and (inner := _place_of(source, value)):
            return (key, *inner)
        if isinstance(value, str) and key not in ("id", "do") and source in (value, *expressions.placeholders(value)):
            return (key,)
    return ()


def _by_kind(path: Path, step: steps.Step, agent: Agent) -> Iterator[Problem]:
    match step:
        case steps.Call() | steps.Form():
            yield from _call(path, step, agent)
        case steps.Start():
            yield Problem((*path, "do"), "A playbook cannot start another playbook.")
        case steps.Search():
            offered = list(agent.collections.values_list("name", flat=True))
            for name in step.collections:
                yield from no_such((*path, "collections"), f"collection of {agent.name}'s called", name, offered)
        case steps.Extract():
            yield from _schema((*path, "into"), step.into)
        case steps.Compose() if not step.template and not agent.model_name:
            yield Problem(path, f"The agent {agent.name} has no model to follow `instructions`. Add a `template`.")
        case steps.HandOver() if not AgentOptions.model_validate(agent.options).hand_over_to:
            yield Problem((*path, "do"), f"The agent {agent.name} names no group in `hand_over_to`.")


def _call(path: Path, step: steps.Call | steps.Form, agent: Agent) -> Iterator[Problem]:
    if (tool := agent.tools.filter(name=step.tool).first()) is None:
        hint = expressions.suggest(step.tool, list(agent.tools.values_list("name", flat=True)))
        yield Problem((*path, "tool"), f"The agent {agent.name} has no tool `{step.tool}`. {hint}".strip())
        return
    schema = open_parameters(tool)
    listed = schemas.properties(schemas.parts(schema, schema))
    for name in () if schemas.is_open(schema) else step.arguments:
        yield from no_such((*path, "arguments", name), f"argument of {tool.name} called", name, listed)
    given = {*step.arguments, *schemas.defaults(schema, schema)}
    if isinstance(step, steps.Call) and (missing := [name for name in schema["required"] if name not in given]):
        yield Problem((*path, "arguments"), f"{tool.name} also needs {', '.join(f'`{name}`' for name in missing)}.")


def _schema(path: Path, schema: Mapping[str, Any]) -> Iterator[Problem]:
    try:
        check_schema(schema)
    except InvalidInput as error:
        yield Problem(path, str(error).replace("The parameters", "These"))
