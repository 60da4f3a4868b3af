"""Steps that stand or fall together: a plan, the turns of a `for_each`, and a playbook, which is undone if it fails."""

from dataclasses import asdict

from agentdesk.chat.models import Playbook, Step, StepStatus
from agentdesk.core import audit
from agentdesk.core.errors import Busy, Refusal
from agentdesk.core.plain import Explained, joined, plain
from agentdesk.core.sentences import fixed, say
from agentdesk.planning import steps
from agentdesk.runs import calls, control, lease, origins, progress
from agentdesk.runs.playbooks import starting
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.actions.undo import undo
from approvals.display.presentation import Viewer
from approvals.display.requester import NOT_DONE
from approvals.gate import provenance
from approvals.models import Action, Channel, Status
from approvals.models.actions import OPEN_OR_DONE

_DROPPED = "step.after_a_failure"


def open_playbook(state: RunState, step: Step, spec: steps.Start) -> Progress:
    return unfold(state, step, spec, starting.find(user=state.user, name=spec.playbook, agent_id=state.agent.pk))


def unfold(state: RunState, step: Step, spec: steps.Start, playbook: Playbook) -> Progress:
    """The run gets its own copy of the steps, so editing the playbook never changes a run under way."""
    inputs = starting.checked_inputs(playbook, {**spec.inputs, **step.secrets()})
    traced = provenance.trace(inputs, schema=playbook.inputs, seen=origins.gather(state))
    defaults = dict.fromkeys(inputs.keys() - spec.inputs.keys(), origins.FROM_THE_PLAYBOOK)
    fields = {
        "origins": {**{name: asdict(origin) for name, origin in {**traced, **defaults}.items()}, **step.origins},
        "filled": {**step.filled, "inputs": {**inputs, **step.filled["inputs"]}},
    }
    rows = [progress.new_step(state.run, steps.STEP.validate_python(each), parent=step) for each in playbook.steps]

    def record() -> None:
        note = {"playbook": playbook.name, "inputs": step.filled["inputs"], "steps": playbook.steps}
        progress.record(state.run, "run.playbook_started", note, [audit.ref(playbook)])

    return Progress(StepStatus.WAITING, fields=fields, steps=rows, also=record)


def settle(state: RunState) -> bool:
    """Move each group on by what became of its members. True if anything changed."""
    for step in reversed(state.steps):
        if step.status == StepStatus.UNDOING and roll_back(state, step):
            return True
        if step.status == StepStatus.WAITING and (step.repeats or step.is_playbook) and _settle_group(state, step):
            return True
    plan = [step for step in state.children(None) if step.round == state.run.round]
    if _failure(plan):
        return progress.skip(state, plan, _DROPPED)
    edited = any(not step.is_open and step.action and step.action.editor_id for step in plan)
    return edited and state.run.plans_again and progress.skip(state, plan, "step.after_an_edit")


def _settle_group(state: RunState, group: Step) -> bool:
    members, everything = state.children(group), state.descendants(group)
    failure = _failure(everything)
    if failure and (progress.skip(state, everything, _DROPPED) or (group.is_playbook and _withdraw(state, everything))):
        return True
    if any(step.is_open for step in members):
        return False
    if failure:
        status = StepStatus.UNDOING if group.is_playbook else StepStatus(failure.status)
        not_done = say("request.headline.not_done") if state.user.is_customer else NOT_DONE
        why = failure.detail.removeprefix(f"{not_done}. ")
        failed = say("step.failed", title=failure.title)
        outcome = Progress(status, detail=joined([failed, Explained(failure.cause or why, why)]))
    elif group.repeats:
        outcome = Progress(value=[step.value for step in members if step.status != StepStatus.SKIPPED])
    else:
        answers = [step.value for step in members if step.kind == "answer" and isinstance(step.value, str)]
        outcome = Progress(value="\n\n".join(answers))
    progress.save(state, group, outcome)
    return True


def _failure(among: list[Step]) -> Step | None:
    """The first to go wrong: what followed may only have been withdrawn because of it."""
    wrong = [step for step in among if step.went_wrong and not step.spec.optional]
    return min(wrong, key=lambda step: step.finished_at.timestamp() if step.finished_at else 0, default=None)


def _withdraw(state: RunState, among: list[Step]) -> bool:
    """Nobody should be asked to approve, or to answer, for a playbook that has already failed."""
    waiting = [step for step in among if step.status == StepStatus.WAITING]
    questions = [step for step in waiting if step.kind == "ask" and not step.repeats]
    for step in questions:
        progress.save(state, step, Progress(StepStatus.CANCELLED))
    lease.save(state)
    why = fixed("step.withdrawn_after_failure")
    cancelled = [
        step for step in waiting if step.action and control.cancel_if_unsent(step.action, state.user, because=why)
    ]
    if cancelled:
        state.read_actions()
    return bool(questions or cancelled)


def roll_back(state: RunState, playbook: Step) -> bool:
    """Deal with the latest write that still stands. False while its undo waits for a person or a worker."""
    undone, left, seen, causes = (
        list(playbook.result.get(key, [])) for key in ("undone", "not_undone", "seen", "causes")
    )
    writes = [step.action for step in state.descendants(playbook) if step.action and step.status == StepStatus.DONE]
    standing = [action for action in writes if action.writes and action.key not in seen]
    status = StepStatus.UNDOING if standing else StepStatus.FAILED
    if standing:
        action = max(standing, key=lambda each: each.finished_at or each.created_at)
        if playbook.not_before and playbook.not_before > state.now:
            return False
        lease.save(state)
        try:
            obstacle = _undo(state, action)
        except Busy as busy:
            failed_at = max(step.finished_at for step in state.descendants(playbook) if step.finished_at)
            if later := calls.next_try(busy, since=failed_at, in_playbook=True):
                waiting = Progress(status, detail=playbook.detail, extras=playbook.result, fields={"not_before": later})
                progress.save(state, playbook, waiting)
                return True
            obstacle = str(busy)
        if obstacle is None:
            return False
        summary = Viewer(state.user).view(action).summary.rstrip(".")
        (left if obstacle else undone).append(f"{summary}. {plain(obstacle)}".strip())
        causes += [obstacle] if obstacle else []
        seen.append(action.key)

    def record() -> None:
        if not standing:
            note = {"undone": undone, "not_undone": left, "causes": causes}
            progress.record(state.run, "run.rolled_back", {"restricted": note})

    extras = {**playbook.result, "undone": undone, "not_undone": left, "seen": seen, "causes": causes}
    progress.save(state, playbook, Progress(status, detail=playbook.detail, extras=extras, also=record))
    return True


def _undo(state: RunState, action: Action) -> str | None:
    """Why it was not undone, "" if it was, or None while that is open."""
    try:
        reversal = action.undos.filter(status__in=OPEN_OR_DONE).first() or undo(
            action_id=action.pk,
            user=state.user,
            channel=Channel.PLAYBOOK,
            key=f"rollback:{action.pk}",
            barred=frozenset(state.run.barred),
        )
    except Busy:
        raise
    except Refusal as refusal:
        return str(refusal)
    reversal = calls.latest(reversal)
    if reversal.is_open:
        return None
    if reversal.status == Status.SUCCEEDED:
        return ""
    view = Viewer(state.user).view(reversal)
    cause = " ".join([f"Its undo ended as {reversal.get_status_display().lower()}.", *view.reasons])
    return Explained(cause, f"{say('step.not_undone')} {view.told.explanation}")
