"""The forms and actions of a conversation: how they stand, and the step that withdraws, undoes or comments on one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentdesk.chat.models import Playbook, Step, StepStatus
from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.plain import plain
from agentdesk.core.sentences import say
from agentdesk.planning import steps
from agentdesk.planning.plans import OFFERED, WITHDRAWN, OwnRequest
from agentdesk.runs import calls, derivation
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from agentdesk.runs.turns import TurnView, turns_of
from approvals.actions import decisions
from approvals.actions.undo import undo
from approvals.display.presentation import ActionView
from approvals.models import Action, Channel, Comment, Status
from approvals.policy.rights import with_parties
from approvals.text import wording
from approvals.text.masking import MASK
from approvals.text.origins import Origin, Source
from connectors.names import shown_name

TYPED = Origin(Source.USER, "typed in the form")
_FORM = "form_"
_TIME_TO_SUBMIT = timedelta(minutes=5)


def own_requests(turns: Sequence[TurnView]) -> list[OwnRequest]:
    """Oldest first. A form that was submitted gives way to its action."""
    found = (each for age, turn in reversed(list(enumerate(reversed(turns)))) for each in _of_turn(turn, age))
    return list({each.key: each for each in found}.values())


def typed_earlier(spec: steps.Step, earlier: Sequence[OwnRequest]) -> dict[str, Origin]:
    """What the user typed into a form is still theirs in the form that corrects it."""
    if isinstance(spec, steps.Form):
        name, arguments = spec.tool, spec.arguments
    elif isinstance(spec, steps.Start) and spec.offer:
        name, arguments = spec.playbook, spec.inputs
    else:
        return {}
    typed = [(field, each.arguments.get(field)) for each in earlier if each.name == name for field in each.typed]
    return {field: TYPED for field, value in arguments.items() if (field, value) in typed}


def manage_step(state: RunState, step: Step, spec: steps.Manage) -> Progress:
    conversation = state.run.conversation
    turns = turns_of(state.user, conversation, list(conversation.runs.filter(created_at__lt=state.run.created_at)))
    if not any(each.key == spec.request for each in own_requests(turns)):
        raise NotFound(say("problem.no_such_request"))
    if spec.act == "keep":
        return Progress(value="The request stands, beside the new one.")
    if spec.request.startswith(_FORM):
        if spec.act != "withdraw":
            raise Conflict(say("form.not_submitted"))
        dismiss(Step.objects.get(pk=spec.request.removeprefix(_FORM)), say("form.closed_by_message"))
        return Progress(value=say("step.form_closed"))
    action_id = UUID(spec.request)
    if spec.act == "withdraw":
        decisions.cancel(action_id=action_id, user=state.user)
        return Progress(value=say("step.withdrawn"))
    if spec.act == "tell_reviewer":
        said = Comment.objects.filter(action=action_id, author=state.user, created_at__gt=state.run.created_at)
        if not said.exists():  # A worker may have been lost just after passing it on.
            decisions.say(action_id=action_id, user=state.user, text=spec.text)
        return Progress(value=say("step.reviewers_told"))
    key, run = f"step:{state.run.pk}:{step.pk}", state.run
    proposed = undo(
        action_id=action_id,
        user=state.user,
        channel=run.channel,
        key=key,
        asked_in=run.pk,
        conversation_id=run.conversation_id,
    )
    return calls.progress_of(state, step, proposed)


@transaction.atomic
def dismiss(form: Step, why: str = "") -> None:
    form = Step.objects.select_for_update().get(pk=form.pk)
    if form.action_id or "started" in form.result or (form.not_before and form.not_before > timezone.now()):
        raise Conflict(say("form.already_submitted"))
    Step.objects.filter(pk=form.pk).update(status=StepStatus.SKIPPED, detail=why or say("form.dismissed"))


@contextmanager
def submitting(form: Step) -> Iterator[bool]:
    """Keep a form from being closed while it is sent. False if it has been closed already."""
    row = Step.objects.filter(pk=form.pk, status=StepStatus.DONE)
    try:
        yield bool(row.update(not_before=timezone.now() + _TIME_TO_SUBMIT))
    finally:
        row.update(not_before=None)


def _of_turn(turn: TurnView, age: int) -> Iterator[OwnRequest]:
    for view in turn.actions:
        if view.is_own and view.action.writes and view.action.status != Status.SUPERSEDED:
            yield _of_action(view, age)
    for step in turn.state.steps:
        if step.is_offer and step.filled and not (step.action_id or "started" in step.result or turn.withheld):
            sent = _sent_by_a_program(turn, step) if step.is_open_offer else None
            yield _of_action(turn.rights.viewer.view(sent), age) if sent else _of_form(turn, step, age)


def _sent_by_a_program(turn: TurnView, form: Step) -> Action | None:
    """A program submits a form as an action of its own, so the two are matched by the records that they name."""
    if form.kind != "form":
        return None
    ids = {name: value for name, value in form.filled["arguments"].items() if type(value) is str and " " not in value}
    conversation = turn.run.conversation
    own = Action.objects.filter(requester=conversation.owner_id, agent=conversation.agent_id, channel=Channel.API)
    since = own.filter(tool_name=form.filled["tool"], created_at__gt=turn.run.created_at, arguments__contains=ids)
    action = since.order_by("created_at").first() if ids else None
    return with_parties(calls.latest(action)) if action else None


def _of_form(turn: TurnView, step: Step, age: int) -> OwnRequest:
    name, edited = step.filled.get("tool") or step.filled["playbook"], step.result.get("edited", {})
    filled = {**step.filled["arguments" if step.kind == "form" else "inputs"], **edited}
    arguments = {field: value for field, value in filled.items() if value not in (None, MASK)}
    return OwnRequest(
        key=f"{_FORM}{step.pk}",
        name=name,
        is_playbook=step.kind != "form",
        arguments=arguments,
        typed=frozenset([*edited, *step.origins]),
        age=age,
        status=OFFERED if step.is_open_offer else WITHDRAWN,
        summary=wording.past_summary(name, arguments)
        if step.kind == "form"
        else wording.default_summary(shown_name(Playbook, name), arguments, {}),
        standing=say("reply.request.form_open" if step.is_open_offer else "reply.request.form_closed"),
        may_withdraw=step.is_open_offer,
        undo_obstacle=say("reply.request.nothing_to_undo"),
        basis=derivation.of_run(turn.state),
    )


def _of_action(view: ActionView, age: int) -> OwnRequest:
    action = view.action
    last = action.comments.last() if action.status == Status.AWAITING_REVIEW else None
    standing = view.standing
    return OwnRequest(
        key=action.key,
        name=action.tool_name,
        arguments={name: value for name, value in view.raw_arguments.items() if value != MASK},
        typed=frozenset(name for name, origin in action.origins.items() if origin["where"] == TYPED.where),
        age=age,
        status=action.status,
        summary=view.summary,
        standing=standing,
        question=last.text if last and last.is_question else "",
        may_withdraw=view.may_cancel,
        undo_obstacle=""
        if view.may_undo
        else (view.declared_undo and plain(view.undo_obstacle)) or say("reply.request.cannot_be_undone"),
        basis=derivation.of_state(action, f"{view.summary} {standing}"),
    )
