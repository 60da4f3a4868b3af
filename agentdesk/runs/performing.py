"""Carrying out one step, of whatever kind."""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils import timezone

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core import expressions
from agentdesk.core.errors import Busy, InvalidInput, Refusal
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.interruptions import Interrupted
from agentdesk.core.plain import NO_ANSWER, Explained, all_plain, plain
from agentdesk.core.sentences import fixed, say
from agentdesk.core.values import clean
from agentdesk.planning import steps, writing
from agentdesk.runs import (
    answering,
    calls,
    currencies,
    derivation,
    groups,
    handover,
    knowledge,
    lease,
    previews,
    progress,
    requests,
)
from agentdesk.runs.playbooks import naming
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.contract.reading import Unreadable
from approvals.text.masking import scrub

logger = logging.getLogger(__name__)

Act = Callable[[RunState, Step, steps.Step, Scope], Progress]

BROKE = Explained(
    "Something went wrong on our side, so this stopped here. The cause is in the server's log.",
    fixed("problem.broke"),
)


def perform(state: RunState, step: Step) -> None:
    if step.kind != "answer" or step.repeats:  # An answer does nothing outside, so it is saved with its plan.
        lease.save(state)
    step.started_at = (step.not_before and step.started_at) or timezone.now()  # One that was put off goes on.
    progress.save(state, step, outcome_of(state, step, by_kind))
    naming.note(state, step)


def outcome_of(state: RunState, step: Step, act: Act) -> Progress:
    """`act` is given the step once its condition holds and its expressions are worked out."""
    try:
        return _attempt(state, step, act)
    except Busy as busy:
        return calls.put_off(state, step, busy)
    except Refusal as error:
        return Progress(StepStatus.FAILED, detail=str(error))
    except ExpressionError as error:
        return Progress(StepStatus.FAILED, detail=Explained(str(error), BROKE.plain))
    except (Interrupted, OperationalError, InterfaceError):
        raise
    except Exception:  # As a failed step, and not a failed run, a playbook still rolls back.
        logger.exception("Step %s of run %s failed", step.name, step.run_id)
        return Progress(StepStatus.FAILED, detail=BROKE)


def _attempt(state: RunState, step: Step, act: Act) -> Progress:
    spec = step.spec
    scope = state.scope(step) if spec.sources() else Scope({})
    try:
        scope = currencies.for_conditions(state, step, scope)
    except Unreadable as failure:
        return _without_currency(state, step, failure)
    asks_each_item = bool(spec.for_each and spec.when and "item" in expressions.variables(spec.when))
    if spec.when and not asks_each_item and not scope.holds(spec.when):
        return Progress(StepStatus.SKIPPED)
    if spec.for_each:
        return _repeat(step, scope.evaluate(spec.for_each))
    if isinstance(spec, steps.Require) and scope.holds(spec.that):
        return Progress(value=True)  # Its message may speak of things that only exist when it fails.
    spec, scope = _without_empty_inputs(spec, scope)
    try:
        scope = currencies.informed(state, spec, scope)
    except Unreadable as failure:
        return _without_currency(state, step, failure)
    spec = spec.filled(scope)
    dumped = clean(spec.model_dump(mode="json"))
    secrets = {} if step.spec.verbatim else progress.secrets_in(spec)  # Plain values were masked when planned.
    step.filled = progress.masked(scrub(dumped, state.secrets()), secrets)
    return Progress() if step.is_offer else act(state, step, spec, scope)


def _without_currency(state: RunState, step: Step, failure: Unreadable) -> Progress:
    if isinstance(failure, Busy):
        raise failure
    told = NO_ANSWER if state.user.is_customer else plain(failure)  # It may quote why an admin stopped the tool.
    why = Explained("The record that gives the amount's currency cannot be read.", told)
    return calls.later(state, step, why) or Progress(StepStatus.FAILED, detail=why)


def _without_empty_inputs(spec: steps.Step, scope: Scope) -> tuple[steps.Step, Scope]:
    """An optional input that was left empty leaves out an argument that is just that input, and is blank in a text."""
    if spec.verbatim or "inputs" not in scope.variables:
        return spec, scope
    given = scope.variables["inputs"]
    named = {f"inputs.{name}": name for source in spec.sources() for name in expressions.fields(source, "inputs")}
    empty = {source: name for source, name in named.items() if name not in given}
    if isinstance(spec, steps.Call | steps.Form):
        arguments = {name: shape for name, shape in spec.arguments.items() if str(shape) not in empty}
        return spec.model_copy(update={"arguments": arguments}), scope
    texts = [source for name in spec.templates for source in expressions.placeholders(getattr(spec, name))]
    return spec, scope.plus(inputs={**given, **{empty[source]: None for source in texts if source in empty}})


def by_kind(state: RunState, step: Step, spec: steps.Step, scope: Scope) -> Progress:
    match spec:
        case steps.Search():
            return knowledge.search_step(state, step, spec)
        case steps.Read():
            return knowledge.read_step(state, spec)
        case steps.Call():
            return calls.call_step(state, step, spec)
        case steps.Start():
            return groups.open_playbook(state, step, spec)
        case steps.Compute():
            return Progress(value=scope.build(spec.value))
        case steps.Compose() | steps.Extract():
            return _write(state, spec)
        case steps.Ask():
            return Progress(StepStatus.WAITING)
        case steps.HandOver():
            staff = handover.staff_groups(state.agent)
            return Progress(also=lambda: handover.open_for(state.run, reason=step.filled["reason"], groups=staff))
        case steps.Manage():
            return requests.manage_step(state, step, spec)
        case steps.Preview():
            return previews.preview_step(state, step, spec)
        case steps.Answer():
            return answering.answer_step(state, step, spec)
    assert isinstance(spec, steps.Require)
    return Progress(
        StepStatus.FAILED,
        detail=spec.message or Explained(f"{step.title}: this does not hold.", say("step.condition_failed")),
    )


def _write(state: RunState, spec: steps.Compose | steps.Extract) -> Progress:
    derivation.require_rights(state)
    if isinstance(spec, steps.Compose):
        text = writing.compose(spec, agent=state.agent, user=state.user, run_id=state.run.pk)
        return Progress(value=text.value, fields={"notes": all_plain(text.notices)})
    details = writing.extract(spec, agent=state.agent, user=state.user, run_id=state.run.pk)
    return Progress(value=details.value, fields={"notes": all_plain(details.notices)})


def _repeat(step: Step, items: Any) -> Progress:
    if not isinstance(items, list):
        raise ExpressionError(f"`{step.spec.for_each}` must be a list.")
    if len(items) > settings.RUN_MOST_ITEMS:
        raise InvalidInput(say("problem.too_many_repeats", count=len(items), limit=settings.RUN_MOST_ITEMS))
    same = {name: getattr(step, name) for name in ("run_id", "round", "name", "kind", "sealed", "origins")}
    turns = [
        Step(
            **same,
            parent=step,
            title=say("step.title.repeated", title=step.title, number=index + 1, total=len(items)),
            written={**step.written, "for_each": None},
            index=index,
            item=item,
        )
        for index, item in enumerate(items)
    ]
    return Progress(StepStatus.WAITING, steps=turns)
