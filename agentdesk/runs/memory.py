"""What a planner is told of earlier turns. It comes from the server's rows, never from a client."""

from dataclasses import dataclass
from datetime import UTC, datetime

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core import snapshot
from agentdesk.core.rows import update
from agentdesk.core.values import clean_text
from agentdesk.planning import writing
from agentdesk.planning.plans import OwnRequest, Reference, Turn
from agentdesk.runs import calls, derivation, requests
from agentdesk.runs.run_state import RunState
from agentdesk.runs.turns import WITHHELD, TurnView, turns_of
from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.text.basis import Basis
from approvals.text.origins import Source

KEPT_TURNS = 8
_FOLDED_AT_ONCE = 4
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Recalled:
    """The summary of old turns and the recent ones in full, each with what it rests on."""

    summary: str
    summary_basis: Basis
    turns: list[Turn]
    bases: list[Basis]
    requests: list[OwnRequest]


def recall(state: RunState) -> Recalled:
    """Without whatever the user may no longer read."""
    conversation = state.run.conversation
    between = {"created_at__gt": conversation.memory_until or _LONG_AGO, "created_at__lt": state.run.created_at}
    views = turns_of(state.user, conversation, [] if state.is_first else list(conversation.runs.filter(**between)))
    if not derivation.Rights(Viewer(state.user), conversation).allow(Basis.of(conversation.memory_basis)):
        conversation.memory, conversation.memory_basis = "", {}
    if len(views) >= KEPT_TURNS + _FOLDED_AT_ONCE:
        _fold(state, views[:-KEPT_TURNS])
        views = views[-KEPT_TURNS:]
    turns, bases = [_turn(view) for view in views], [_basis(view) for view in views]
    return Recalled(
        conversation.memory, Basis.of(conversation.memory_basis), turns, bases, requests.own_requests(views)
    )


def _fold(state: RunState, old: list[TurnView]) -> None:
    conversation, turns = state.run.conversation, [_turn(view) for view in old]
    summary = writing.summarise(agent=state.agent, run_id=state.run.pk, memory=conversation.memory, turns=turns)
    snapshot.expire()
    fields = {
        "memory": clean_text(summary),
        "memory_until": old[-1].run.created_at,
        "memory_basis": Basis.joined([Basis.of(conversation.memory_basis), *map(_basis, old)]).stored(),
    }
    update(conversation, **fields)


def _turn(view: TurnView) -> Turn:
    if view.withheld:
        # What was done is still told, so that it is not done again.
        return Turn(message=view.run.text, answer=WITHHELD, references=[_bare(each.action) for each in view.actions])
    steps = [step for step in view.state.steps if step.kind in ("call", "form") and "tool" in step.filled]
    return Turn(
        message=view.run.text,
        answer=view.answer,
        references=[_reference(step, view.rights.viewer) for step in steps],
        remembered=view.run.remembered,
    )


def _basis(view: TurnView) -> Basis:
    if view.withheld:
        return Basis()
    said = view.answer
    results = Basis(results=frozenset(each.action.key for each in view.actions if each.result is not None))
    states = (derivation.of_state(each.action, said) for each in view.actions)
    return Basis.joined([derivation.of_run(view.state), results, *states])


def _bare(action: Action) -> Reference:
    typed = {name: action.arguments[name] for name, origin in action.origins.items() if origin["source"] == Source.USER}
    return Reference(tool=action.tool_name, arguments=typed, outcome=action.status)


def _reference(step: Step, viewer: Viewer) -> Reference:
    if step.action:
        action = calls.latest(step.action)
        result = viewer.view(action).result
        return Reference(tool=action.tool_name, arguments=action.arguments, result=result, outcome=action.status)
    outcome = step.status if step.status != StepStatus.DONE else "offered" if step.is_offer else "succeeded"
    return Reference(tool=step.filled["tool"], arguments=step.filled["arguments"], result=step.value, outcome=outcome)
