"""Steps that stand or fall together: a plan, a playbook, and the turns of a `for_each`."""

from dataclasses import asdict

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core import audit
from agentdesk.planning import steps
from agentdesk.runs import control, lease, origins, progress, rollback
from agentdesk.runs.playbooks import starting
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.gate import provenance

_DROPPED = "Not started, because an earlier step did not succeed."


def open_playbook(state: RunState, step: Step, spec: steps.Start) -> Progress:
    """The run gets its own copy of the steps, so editing the playbook never changes a run under way."""
    playbook = starting.find(user=state.user, name=spec.playbook, agent_id=state.agent.pk)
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
        if step.status == StepStatus.UNDOING and rollback.proceed(state, step):
            return True
        if step.status == StepStatus.WAITING and (step.repeats or step.is_playbook) and _settle_group(state, step):
            return True
    plan = [step for step in state.children(None) if step.round == state.run.round]
    if _failure(plan):
        return progress.skip(state, plan, _DROPPED)
    edited = any(not step.is_open and step.action and step.action.editor_id for step in plan)
    return edited and state.run.plans_again and progress.skip(state, plan, "Not started: an earlier step was edited.")


def _settle_group(state: RunState, group: Step) -> bool:
    members, everything = state.children(group), state.descendants(group)
    failure = _failure(everything)
    if failure and (progress.skip(state, everything, _DROPPED) or (group.is_playbook and _withdraw(state, everything))):
        return True
    if any(step.is_open for step in members):
        return False
    if failure:
        status = StepStatus.UNDOING if group.is_playbook else StepStatus(failure.status)
        outcome = Progress(status, detail=f"“{failure.title}” did not succeed. {failure.detail}".strip())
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
    cancelled = [step for step in waiting if step.action and control.cancel_if_unsent(step.action, state.user)]
    if cancelled:
        state.read_actions()
    return bool(questions or cancelled)
