"""How a step or an action stands, as an icon and a few words. It is told from rows, never from a planner's words."""

from dataclasses import dataclass, replace

from agentdesk.chat.models import Step, StepStatus
from approvals.display.presentation import ActionView, doubts_about
from approvals.display.requester import NOT_DONE
from approvals.models import Status
from approvals.models.actions import UndoStatus


@dataclass(frozen=True)
class Mark:
    key: str
    tone: str
    icon: str
    words: str


TO_DO = Mark("pending", "", "circle-dashed", "To do")
UNDER_WAY = Mark("working", "info", "loader-circle", "Under way")
YOURS = Mark("yours", "info", "hand", "Waiting for you")
THEIRS = Mark("waiting", "info", "clock", "Waiting for a reply")
IN_REVIEW = Mark("waiting", "info", "clock", "Waiting for review")
STUCK = Mark("stuck", "warning", "triangle-alert", "Will be stopped")
UNKNOWN = Mark("unknown", "warning", "circle-question-mark", "Not known yet")
DONE = Mark("done", "success", "circle-check", "Done")
PARTLY_DONE = Mark("partly", "warning", "contrast", "Partly done")
NOT_VERIFIED = Mark("doubted", "warning", "triangle-alert", "Not verified")
WRONG = Mark("wrong", "danger", "circle-x", NOT_DONE)
FAILED = Mark("wrong", "danger", "circle-x", "Did not succeed")
STOPPED = Mark("stopped", "", "circle-stop", "Stopped")
NOT_STARTED = Mark("dropped", "", "circle-dashed", "Not started")
NOT_NEEDED = Mark("skipped", "", "circle-slash", "Not needed")
UNDOING = Mark("undoing", "warning", "undo-2", "Being undone")
UNDONE = Mark("undone", "", "undo-2", "Undone")
PARTLY_UNDONE = Mark("partly", "warning", "undo-2", "Partly undone")
NOT_UNDONE = Mark("stands", "warning", "triangle-alert", "Not undone")
_BY_UNDO: dict[str, Mark] = {
    UndoStatus.UNDER_WAY: UNDOING,
    UndoStatus.UNDONE: UNDONE,
    UndoStatus.UNVERIFIED: replace(NOT_VERIFIED, words=UndoStatus.UNVERIFIED.label),
}


def of_step(step: Step) -> Mark:
    if step.action and step.action.undo_status:
        return _BY_UNDO[step.action.undo_status]
    if step.action and doubts_about(step.action):
        return NOT_VERIFIED
    match step.status:
        case StepStatus.PENDING:
            return UNDER_WAY if step.started_at else TO_DO
        case StepStatus.WAITING if step.kind == "ask" and not step.repeats:
            return THEIRS
        case StepStatus.WAITING:
            return IN_REVIEW if step.action and step.action.status == Status.AWAITING_REVIEW else UNDER_WAY
        case StepStatus.DONE:
            return DONE
        case StepStatus.SKIPPED:
            return NOT_STARTED if step.detail else NOT_NEEDED
        case StepStatus.CANCELLED:
            return STOPPED if step.started_at else NOT_STARTED
    return WRONG if step.action_id else FAILED


def of_action(view: ActionView) -> Mark:
    action, words = view.action, view.told.headline if view.is_own else view.status
    if action.undo_status:
        return _BY_UNDO[action.undo_status]
    if view.outlook.will_stop or view.shortages:
        return replace(STUCK, words=words)
    if view.doubts:
        return replace(NOT_VERIFIED, words=words)
    match action.status:
        case Status.AWAITING_CONFIRMATION | Status.DRAFTED:
            mark = YOURS if view.is_own else THEIRS
        case Status.AWAITING_REVIEW:
            mark = IN_REVIEW
        case Status.APPROVED | Status.EXECUTING:
            mark = UNDER_WAY
        case Status.UNKNOWN:
            mark = UNKNOWN
        case Status.SUCCEEDED:
            return DONE
        case Status.CANCELLED | Status.SUPERSEDED:
            mark = STOPPED
        case _:
            mark = replace(WRONG, tone=view.told.tone)
    return replace(mark, words=words)


@dataclass(frozen=True)
class Stage:
    words: str
    state: str
    """`passed`, `current`, `ended` or `ahead`."""


def stages(view: ActionView) -> list[Stage]:
    """The way of a write from asked to done. One that is refused, or needs nobody, has none worth showing."""
    action = view.action
    is_agreed = action.approved_at is not None and action.status != Status.AWAITING_REVIEW
    gates = []
    if action.status == Status.AWAITING_CONFIRMATION or action.effect == "confirm":
        gates.append(("Confirmed", "Confirmation", is_agreed))
    if action.requirements:
        gates.append(("Reviewed", "Review", is_agreed))
    if not gates or not action.writes or action.status in (Status.DENIED, Status.DRAFTED):
        return []
    found, state = [Stage("Asked", "passed")], "current" if action.is_open else "ended"
    for past, coming, is_passed in [*gates, ("Done", "Result", action.status == Status.SUCCEEDED and not view.doubts)]:
        found.append(Stage(past, "passed") if is_passed else Stage(coming, state))
        state = state if is_passed else "ahead"
    return [*found[:-1], Stage(of_action(view).words, "ended")] if found[-1].state == "ended" else found
