"""Undoing a failed playbook: its writes in reverse, one at a time, each through the gate."""

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core.errors import Busy, Refusal
from agentdesk.runs import calls, lease, patience, progress
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.actions.undo import undo
from approvals.display.presentation import Viewer
from approvals.models import Action, Channel, Status
from approvals.models.actions import OPEN_OR_DONE


def proceed(state: RunState, playbook: Step) -> bool:
    """Deal with the latest write that still stands. False while its undo waits for a person or a worker."""
    undone, left, seen = (list(playbook.result.get(key, [])) for key in ("undone", "not_undone", "seen"))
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
            if later := patience.next_try(busy, since=failed_at, in_playbook=True):
                waiting = Progress(status, detail=playbook.detail, extras=playbook.result, fields={"not_before": later})
                progress.save(state, playbook, waiting)
                return True
            obstacle = str(busy)
        if obstacle is None:
            return False
        summary = Viewer(state.user).view(action).summary.rstrip(".")
        (left if obstacle else undone).append(f"{summary}. {obstacle}".strip())
        seen.append(action.key)

    def record() -> None:
        if not standing:
            progress.record(state.run, "run.rolled_back", {"restricted": {"undone": undone, "not_undone": left}})

    extras = {"undone": undone, "not_undone": left, "seen": seen}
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
    reasons = Viewer(state.user).view(reversal).reasons
    return " ".join([f"Its undo ended as {reversal.get_status_display().lower()}.", *reasons])
