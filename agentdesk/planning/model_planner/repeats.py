"""Loop detection: a model that asks again for what the run already has."""

from collections.abc import Callable, Sequence

from agentdesk.core.values import canonical
from agentdesk.planning.plans import Done, Outcome, Situation
from agentdesk.planning.providers.messages import Unusable
from agentdesk.planning.steps import Call, Preview, Search, Step

_LOOPING = "kept repeating itself"


def without_repeats(steps: Sequence[Step], situation: Situation, writes: Callable[[Step], bool]) -> list[Step]:
    """The steps that are new. Raises Unusable if none is, or if one was just rejected."""
    fresh: list[Step] = []
    for step in steps:
        for rejected in situation.rejected:
            if isinstance(step, Call) and step.tool == rejected.tool and is_within(step.arguments, rejected.arguments):
                raise Unusable("A person rejected exactly this. Tell the user, or do what they asked.", fault=_LOOPING)
        is_needed = not step.verbatim or any(step.id in other.needs() for other in steps)
        if is_needed or not (any(_same(step, other) for other in fresh) or _is_done(step, situation.steps, writes)):
            fresh.append(step)
    if not fresh:
        raise Unusable("That has been done, and its result is above. Do something else, or answer.", fault=_LOOPING)
    return fresh


def _is_done(step: Step, earlier: Sequence[Done], writes: Callable[[Step], bool]) -> bool:
    places = [place for place, done in enumerate(earlier) if _same(step, done.step)]
    if not places:
        return False
    last = earlier[places[-1]]
    if writes(step):
        # Nothing was sent for a stale write, so it may be proposed once more against the new state.
        return len(places) > 1 or last.outcome is not Outcome.STALE
    if last.outcome is Outcome.FAILED and len(places) == 1:
        return False
    return not (isinstance(step, Call | Preview) and any(writes(done.step) for done in earlier[places[-1] :]))


def _same(step: Step, other: Step) -> bool:
    if isinstance(step, Call) and isinstance(other, Call):
        return step.tool == other.tool and canonical(step.arguments) == canonical(other.arguments)
    if isinstance(step, Search) and isinstance(other, Search):
        return step.query.casefold().strip(" ?") == other.query.casefold().strip(" ?")
    aside = {"id", "title", "after", "verbatim"}
    return step.model_dump(exclude=aside) == other.model_dump(exclude=aside)


def is_within(given: dict[str, object], stored: object) -> bool:
    """An action's stored arguments also hold defaults and bound values."""
    return isinstance(stored, dict) and all(
        canonical(stored.get(name)) == canonical(item) for name, item in given.items()
    )
