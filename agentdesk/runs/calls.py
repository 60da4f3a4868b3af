"""Steps that call a tool, always through the gate. One that meets a busy system is put off, and holds no thread."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core.errors import Busy, Conflict, NotFound
from agentdesk.core.plain import NOT_ALLOWED, Explained, joined, plain
from agentdesk.core.sentences import say
from agentdesk.core.shares import Shares
from agentdesk.core.work import Queue
from agentdesk.planning import steps
from agentdesk.runs import origins, progress
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals import gate
from approvals.display.presentation import Viewer
from approvals.gate.proposals import Proposal
from approvals.models import Action, Channel, Status
from approvals.models.actions import OPEN_OR_DONE, RETRIABLE
from connectors import finding
from connectors.models import Connector, Tool

MOST_TRIES = 6
TURNED_DOWN = (Status.REJECTED, Status.CANCELLED, Status.SUPERSEDED)
_EXCUSE = re.compile(r"(?:^|_)(?:reason|notes?|comment)$")


def tool_named(name: str) -> Tool:
    if (tool := finding.tool_named(name)) is None:
        raise NotFound(Explained(f"There is no tool called {name}.", say("problem.gone")))
    return tool


def proposal_for(state: RunState, step: Step, tool: Tool, arguments: Mapping[str, Any]) -> Proposal:
    run = state.run
    replies = [each.value for each in state.steps if each.kind == "ask" and isinstance(each.value, str)]
    seen = origins.gather(state)
    return Proposal(
        requester=state.user,
        agent=state.agent,
        tool=tool,
        arguments=arguments,
        channel=Channel.PLAYBOOK if state.playbook_of(step) else run.channel,
        outside_agent=run.outside_agent,
        request_text="\n".join([run.text, *replies]),
        key=f"step:{run.pk}:{step.pk}:{step.tries}",
        is_first_try=step.pk in state.never_tried,
        run_id=run.pk,
        conversation_id=run.conversation_id,
        subject=run.conversation.subject,
        routing_confidence=run.confidence,
        seen=seen,
        authorship=origins.authorship_of(state, step, arguments, seen),
        origins=origins.known_origins(state, step),
        barred=frozenset(run.barred),
    )


def call_step(state: RunState, step: Step, spec: steps.Call) -> Progress:
    tool = tool_named(spec.tool)
    proposal = proposal_for(state, step, tool, {**spec.arguments, **step.secrets()})
    state.never_tried.discard(step.pk)
    with turn_at(tool.connector):
        if not state.playbook_of(step):
            _refuse_repeats(state, proposal)
        return _write(state, step, proposal) if tool.writes else _read(state, step, proposal)


def _read(state: RunState, step: Step, proposal: Proposal) -> Progress:
    reading = gate.read(proposal)
    if reading.action:
        return progress_of(state, step, reading.action)
    if reading.ok:
        return Progress(value=reading.body, detail=" ".join(reading.reasons), fields={"notes": reading.reasons})
    why = joined(reading.reasons, otherwise=NOT_ALLOWED)
    if reading.unreadable:  # The read's own event has the cause, and a model could only repeat it.
        return later(state, step) or Progress(StepStatus(reading.status), detail=plain(why))
    return Progress(StepStatus(reading.status), detail=why)


def _write(state: RunState, step: Step, proposal: Proposal) -> Progress:
    may_have_to_wait = state.playbook_of(step) or (step.records is None and _busy_records(state))
    if may_have_to_wait and (proposal.is_first_try or not gate.proposed_under(proposal)):
        preview = gate.preview(proposal)
        if preview.is_unreadable and (retry := later(state, step, *Viewer(state.user).view(preview).reasons)):
            return retry
        step.records = preview.records
        if waits_its_turn(state, step):
            why = say("step.waits_for_earlier")
            return Progress(StepStatus.PENDING, detail=why, fields={"records": step.records})
    return progress_of(state, step, gate.propose(proposal))


def later(state: RunState, step: Step, *causes: str) -> Progress | None:
    """A planner hears of a failure at once. A playbook would roll back, so it first waits out a target that is down."""
    if not state.playbook_of(step) or step.tries >= MOST_TRIES:
        return None
    fields = {"tries": step.tries + 1, "not_before": timezone.now() + timedelta(seconds=2**step.tries)}
    why = Explained(" ".join(causes), say("step.will_try_again"))
    return Progress(StepStatus.PENDING, detail=why, fields=fields)


def waits_its_turn(state: RunState, step: Step) -> bool:
    """Two waiting writes to one record would make each other stale."""
    return not _busy_records(state).isdisjoint(step.records or ())


def settle(state: RunState) -> bool:
    """Carry the outcomes of actions over to their steps. True if any step changed."""
    changed = False
    for step in state.steps:
        if step.status == StepStatus.WAITING and step.action and not step.action.is_open:
            progress.save(state, step, progress_of(state, step, step.action))
            changed = True
    return changed


def latest(action: Action) -> Action:
    """Follow a reviewer's edits, and the requester's proposing again."""
    while action.status in (Status.SUPERSEDED, *RETRIABLE):
        if (successor := action.replacements.order_by("created_at").last()) is None:
            break
        action = successor
    return action


def _refuse_repeats(state: RunState, proposal: Proposal) -> None:
    """A planner's expressions hide what it asks for until now, so this is where a repeat shows."""
    earlier = [
        action for action in (state.read_actions() if state.actions else ()) if action.tool_name == proposal.tool.name
    ]
    if any(action.request_key == proposal.key for action in earlier):
        return  # A worker was lost after proposing it, and the step only takes up its own action again.
    standing = [each for each in earlier if each.status in TURNED_DOWN or (each.writes and each.status in OPEN_OR_DONE)]
    _refuse_any_of((action, proposal.arguments) for action in standing)
    _refuse_any_of(zip(standing, gate.spelt_as(proposal, standing), strict=True))  # Only this needs live reads.


def _refuse_any_of(pairs: Iterable[tuple[Action, Mapping[str, Any]]]) -> None:
    for action, arguments in pairs:
        if action.status in TURNED_DOWN and _is_repeat(arguments, action):
            raise Conflict(say("step.just_turned_down"))
        if action.status not in TURNED_DOWN and _is_same(arguments, action):
            raise Conflict(say("step.already_proposed"))


def _is_same(arguments: Mapping[str, Any], earlier: Action) -> bool:
    """A note may be all that a call adds, so only a reason is overlooked here."""
    before = earlier.real_arguments()
    return all(before.get(name) == value for name, value in arguments.items() if not name.endswith("reason"))


def _is_repeat(arguments: Mapping[str, Any], earlier: Action) -> bool:
    """Giving another reason does not make it another request."""
    before = earlier.real_arguments()
    return all(before.get(name) == value for name, value in arguments.items() if not _EXCUSE.search(name))


def _busy_records(state: RunState) -> set[str]:
    waiting = [step.action for step in state.steps if step.action and step.status == StepStatus.WAITING]
    return {record for action in waiting if action.writes for record in action.records}


def progress_of(state: RunState, step: Step, action: Action) -> Progress:
    action = latest(action)
    fields: dict[str, Any] = {"action": action}
    if action.is_open:
        return Progress(StepStatus.WAITING, fields=fields)
    view = Viewer(state.user).view(action)
    detail = view.told.outcome
    if action.editor_id:
        fields["filled"] = {**step.filled, "arguments": action.arguments}
        detail += " " + say("step.edited", request=view.summary)
    # A model can act on a refusal. Of a system that is down, it could only repeat the address.
    is_refused = action.status == Status.DENIED or (action.status == Status.FAILED and action.result is not None)
    if is_refused and not action.is_unreadable:
        detail = Explained(" ".join(view.reasons), detail)
    status = StepStatus.DONE if action.status == Status.SUCCEEDED else StepStatus(action.status)
    # A playbook's next steps are an admin's. Anywhere else, a planner would read what the customer may not.
    result = view.result if state.user.is_customer and not state.playbook_of(step) else action.result
    return Progress(status, result if status == StepStatus.DONE else None, detail, fields)


CHAT_SECONDS = 300
_LONGEST_PAUSE = timedelta(seconds=60)

_connectors = Shares(Queue.PLANNING)


@contextmanager
def turn_at(connector: Connector) -> Iterator[None]:
    """However many people ask about a system that hangs, threads are left for those who ask about something else."""
    with _connectors.turn(connector.pk) as has_room:
        if not has_room:
            raise Busy(
                Explained(
                    f"{connector.name} has too many calls waiting for it. Try again in a moment.",
                    say("problem.busy"),
                )
            )
        yield


def put_off(state: RunState, step: Step, busy: Busy) -> Progress:
    assert step.started_at is not None
    if later := next_try(busy, since=step.started_at, in_playbook=bool(state.playbook_of(step))):
        return Progress(StepStatus.PENDING, detail=say("step.waits_for_busy"), fields={"not_before": later})
    return Progress(StepStatus.FAILED, detail=str(busy))


def next_try(busy: Busy, *, since: datetime, in_playbook: bool) -> datetime | None:
    """None when that would be too late: someone is waiting for a chat's answer, while a playbook would roll back."""
    now = timezone.now()
    later = now + max(timedelta(seconds=busy.wait), min((now - since) / 4, _LONGEST_PAUSE))
    seconds = settings.ACTION_RETRY_SECONDS if in_playbook else CHAT_SECONDS
    return later if later <= since + timedelta(seconds=seconds) else None
