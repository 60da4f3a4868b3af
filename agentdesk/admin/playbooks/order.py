"""Which steps wait for which. Cards read from top to bottom, so whatever the editor touches also runs in that order."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, get_args

from agentdesk.chat.models import Step
from agentdesk.core import expressions
from agentdesk.core.errors import Conflict
from agentdesk.planning.steps import BaseStep, PlaybookStep
from agentdesk.runs import progress
from connectors.finding import tool_named

Written = dict[str, Any]
"""A step as it is stored, though it may still be unfinished."""

SPECS: dict[str, type[BaseStep]] = {
    spec.model_fields["do"].default: spec for spec in get_args(get_args(PlaybookStep)[0])
}


def title_of(step: Written) -> str:
    if step.get("tool") == "":
        return str(step.get("title") or "Offer a form")
    return str(step.get("title") or progress.plain_title(Step(kind=step["do"], written=step)))


def uses(step: Written, variable: str) -> set[str]:
    """The steps or the inputs that its expressions name."""
    sources = SPECS[step["do"]].model_construct(**step).sources()
    return {name for source in sources for name in expressions.fields(str(source), variable)}


def after(step: Written) -> list[str]:
    return listed(step.get("after", []))


def listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def writes(step: Written) -> bool:
    tool = tool_named(step["tool"]) if step["do"] == "call" else None
    return tool is not None and tool.writes


def holds_up(step: Written) -> bool:
    return step["do"] in ("require", "ask", "hand_over") or writes(step)


def waits(steps: list[Written]) -> dict[str, set[str]]:
    """For each step, all those that have ended before it starts."""
    found: dict[str, set[str]] = {}
    for step in steps:
        found[step["id"]] = _waited_for(step, found)
    return found


def add(steps: list[Written], place: int, step: Written) -> None:
    with kept(steps, placed=[step]):
        steps.insert(place, step)


def remove(steps: list[Written], place: int) -> None:
    refuse_if_used(steps, "steps", steps[place]["id"], f"the result of “{title_of(steps[place])}”")
    with kept(steps):
        del steps[place]


def swap(steps: list[Written], place: int) -> None:
    """With the step below it."""
    upper, lower = steps[place : place + 2]
    if upper["id"] in uses(lower, "steps"):
        raise Conflict(f"“{title_of(lower)}” uses the result of “{title_of(upper)}”, so it has to stay below it.")
    with kept(steps, placed=[upper, lower]):
        steps[place : place + 2] = lower, upper


def refuse_if_used(steps: list[Written], variable: str, name: str, words: str) -> None:
    if users := [f"“{title_of(step)}”" for step in steps if name in uses(step, variable)]:
        raise Conflict(f"This cannot be removed yet: {words} is used by {' and '.join(users)}. Change that first.")


@contextmanager
def kept(steps: list[Written], *, placed: Iterable[Written] = ()) -> Iterator[None]:
    """Around a change. Each step goes on waiting for what is still above it, and those `placed` take their turn."""
    before = waits(steps)
    yield
    moved, blocking = {step["id"] for step in placed}, {step["id"] for step in steps if holds_up(step)}
    found: dict[str, set[str]] = {}
    for step in steps:
        name = step["id"]
        _set_after(step, [each for each in after(step) if each in found])
        for above in reversed(found):
            is_in_turn = {name, above} & moved and {name, above} & blocking
            if (is_in_turn or above in before.get(name, ())) and above not in _waited_for(step, found):
                _set_after(step, [*after(step), above])
        found[name] = _waited_for(step, found)


def _waited_for(step: Written, above: dict[str, set[str]]) -> set[str]:
    direct = above.keys() if step["do"] == "answer" else {*after(step), *uses(step, "steps")} & above.keys()
    return {each for name in direct for each in (name, *above[name])}


def _set_after(step: Written, names: list[str]) -> None:
    if names != after(step):
        step["after"] = names
