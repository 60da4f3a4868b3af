"""What a planner is told of earlier turns. It comes from the server's rows, never from a client."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.db.models import Exists, OuterRef, Q

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core import snapshot
from agentdesk.core.models import User
from agentdesk.core.rows import update
from agentdesk.core.sentences import say
from agentdesk.core.values import clean_text
from agentdesk.planning import writing
from agentdesk.planning.plans import Done, Outcome, OwnRequest, Reference, Turn
from agentdesk.planning.steps import STEP
from agentdesk.runs import calls, derivation, requests
from agentdesk.runs.run_state import RunState
from agentdesk.runs.turns import TurnView, turns_of
from approvals.display.presentation import Viewer, doubts_about
from approvals.models import Action
from approvals.models.actions import UNSENT
from approvals.text.basis import Basis
from approvals.text.origins import Source
from retrieval.search import Results
from retrieval.search.hits import current_hits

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
    since = conversation.memory_until or _LONG_AGO
    # However old a request is, it can be withdrawn or doubled for as long as it waits.
    waits = Exists(Action.objects.filter(run_id=OuterRef("pk"), status__in=UNSENT))
    offers = Exists(Step.objects.filter(run=OuterRef("pk"), kind="form", status=StepStatus.DONE, action=None))
    wanted = (Q(created_at__gt=since) | waits | offers) & Q(created_at__lt=state.run.created_at)
    every = turns_of(state.user, conversation, [] if state.is_first else list(conversation.runs.filter(wanted)))
    views = [view for view in every if view.run.created_at > since]
    if not derivation.Rights(Viewer(state.user), conversation).allow(Basis.of(conversation.memory_basis)):
        conversation.memory, conversation.memory_basis = "", {}
    if len(views) >= KEPT_TURNS + _FOLDED_AT_ONCE:
        _fold(state, views[:-KEPT_TURNS])
        views = views[-KEPT_TURNS:]
    turns, bases = [_turn(view) for view in views], [_basis(view) for view in views]
    if state.agent.model_name:
        taken = _steps_of(state, views)
        turns = [replace(turn, steps=steps) for turn, steps in zip(turns, taken, strict=True)]
        bases = [basis | _passages_in(steps) for basis, steps in zip(bases, taken, strict=True)]
    own = [each for each in requests.own_requests(every) if each.age < len(views) or each.may_withdraw]
    return Recalled(conversation.memory, Basis.of(conversation.memory_basis), turns, bases, own)


def done_of(step: Step, user: User) -> Done:
    """Without its passages, which are read under the user's rights of the moment.

    A cause is in staff's words, so a customer's model gets only that of a sum which it wrote itself.
    """
    return Done(
        step=STEP.validate_python(step.filled) if step.filled else step.spec,
        outcome=Outcome.WAITING if step.is_open else Outcome(step.status),
        result=None if step.kind == "search" and not step.repeats else step.value,
        detail=step.detail,
        cause="" if user.is_customer and step.kind != "compute" else step.cause,
        round=step.round,
        ended_at=step.finished_at,
        has_action=step.action_id is not None,
        is_doubted=bool(step.action and doubts_about(step.action)),
    )


def _steps_of(state: RunState, views: list[TurnView]) -> list[list[Done]]:
    """A turn that is not withheld may be read whole, but for its searches. What is out of force is left out too."""
    rows = [[] if view.withheld else view.state.children(None) for view in views]
    searches = {step: view for view, steps in zip(views, rows, strict=True) for step in steps if _has_hits(step)}
    ids = {
        pk
        for step, view in searches.items()
        if view.rights.allow(derivation.of_step(view.state, step))
        for pk in step.passage_ids
    }
    hits = current_hits(state.user, ids) if ids else {}

    def recalled(step: Step) -> Done:
        if step not in searches:
            return done_of(step, state.user)
        kept = tuple(hits[pk] for pk in step.passage_ids if pk in hits)
        return replace(done_of(step, state.user), found=Results(kept, step.value.get("sufficient", True)))

    return [list(map(recalled, steps)) for steps in rows]


def _has_hits(step: Step) -> bool:
    return step.kind in ("search", "preview") and step.status == StepStatus.DONE and not step.repeats


def _passages_in(steps: list[Done]) -> Basis:
    return Basis(passages=frozenset(hit.passage_id for done in steps if done.found for hit in done.found.hits))


def _fold(state: RunState, old: list[TurnView]) -> None:
    conversation, turns = state.run.conversation, [_turn(view) for view in old]
    summary = writing.summarise(
        agent=state.agent, user=state.user, run_id=state.run.pk, memory=conversation.memory, turns=turns
    )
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
        done = [_bare(each.action) for each in view.actions]
        return Turn(message=view.run.text, answer=say("record.withheld"), references=done)
    steps = [step for step in view.state.steps if step.kind in ("call", "form") and "tool" in step.filled]
    return Turn(
        message=view.run.text,
        answer=view.answer,
        references=[_reference(step, view.rights.viewer) for step in steps],
        remembered=view.run.remembered,
        sent_at=view.run.created_at,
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
