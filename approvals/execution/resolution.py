"""Outcomes that a person states: an unknown one, and a draft that they carried out. The evidence is read first."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from agentdesk.core.errors import Conflict, Forbidden
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.models import User
from agentdesk.core.plain import Explained, joined
from agentdesk.core.rows import update
from agentdesk.core.sentences import fixed
from approvals import gate
from approvals.actions import decisions, lifecycle
from approvals.actions.edits import as_proposal
from approvals.contract.facts import setting_of
from approvals.display import visibility
from approvals.display.presentation import Viewer
from approvals.execution import attempts, lookout, outcomes, readback, recheck
from approvals.execution.readback import Finding, Shows
from approvals.gate import drift, events
from approvals.models import Action, Attempt, Outcome, Status
from approvals.models.actions import OPEN_OR_DONE
from approvals.text.masking import scrub
from approvals.text.sentences import Denial

SHOWN_LATE = "Not verified: the record now shows the change that this action predicted."
PROVED_LATE = "This was resolved as not applied, but the record now holds the proof that it was."


@dataclass(frozen=True)
class LiveLook:
    state: dict[str, Any]
    differences: list[dict[str, Any]]
    """Watched fields that are no longer as the gate read them: `path`, `before`, `after`."""
    matches_changes: bool | None
    """Whether the record is as the action predicted, or None where it predicted nothing."""
    error: str = ""
    proof: bool | None = None
    """Whether the tool's `proof` holds, if it has one."""
    finding: str = ""
    """What the record shows of the write, in a sentence."""


def look_again(*, action: Action, user: User) -> LiveLook:
    """Read an action's records now, for someone about to review or resolve it."""
    if not Viewer(user).view(action).may_read_live:
        return LiveLook({}, [], None, "You may not see this record.")
    if action.tool is None:
        return LiveLook({}, [], None, "The tool no longer exists.")
    reader = recheck.reader_for(action)
    try:
        state = readback.read_with(action, reader)
        shown = scrub(state, action.secrets())
        watched = drift.watched(action, setting_of(action, timezone.now()), shown)
    except (Denial, ExpressionError) as error:
        return LiveLook({}, [], None, str(error))
    lookout.refresh(action, reader)
    found = readback.weigh(action, _telling(list(action.attempts.all())), state)
    matches = None if found.shows in (Shows.NO_PREDICTION, Shows.UNREAD) else found.shows is Shows.PREDICTED
    return LiveLook(shown, drift.between(action.watched, watched), matches, proof=found.proof, finding=found.words)


def resolve(*, action_id: UUID, user: User, applied: bool, comment: str = "") -> Action:
    """Say whether an action of unknown outcome took effect. This frees its records for other writes."""
    viewer = Viewer(user)
    action = viewer.get(action_id)
    if not viewer.resolves(action):
        raise Forbidden("A reviewer or an admin, other than the requester, resolves an unknown outcome.")
    said = f"{user.display_name} found that it {'was' if applied else 'was not'} applied."
    return _conclude(action, viewer, Status.UNKNOWN, Status.SUCCEEDED if applied else Status.FAILED, said, comment)


def mark_done(*, action_id: UUID, user: User, comment: str = "") -> Action:
    """Say that a draft was carried out by hand. Nothing is sent."""
    viewer = Viewer(user)
    action = viewer.get(action_id)
    if not viewer.carries_out(action):
        who = "A reviewer or an admin" if action.requester.is_customer else "The requester or a reviewer"
        raise Forbidden(f"{who} marks a draft as done.")
    if action.effect != "draft":
        raise Conflict("This action is not a draft.")
    return _conclude(action, viewer, Status.DRAFTED, Status.SUCCEEDED, f"{user.display_name} carried it out.", comment)


def look_before_repeating(action: Action) -> None:
    """A request that was refused, or given up for lost, may show by now. A proof of it forbids proposing it again."""
    history = list(action.attempts.all()) if action.status == Status.FAILED else []
    if not any(each.is_in_doubt or each.status_code or each.was_taken for each in history):
        return
    found = readback.look(action, _telling(history))
    if found.proof:
        with transaction.atomic():
            attempts.flag_as_applied(visibility.locked(action.pk), PROVED_LATE)
        raise Conflict(Explained(PROVED_LATE, fixed("request.refused.went_through")))
    if found.looks_applied and "unverified" not in action.warnings:
        with transaction.atomic():
            warnings = {**visibility.locked(action.pk).warnings, "unverified": SHOWN_LATE}
            update(action, warnings=warnings)
            events.report(action, "doubted", note={"why": SHOWN_LATE})


def _conclude(action: Action, viewer: Viewer, waiting: Status, outcome: Status, said: str, comment: str) -> Action:
    if action.status == outcome:
        return action
    if action.status != waiting:
        raise decisions.already_decided(action)
    comment = decisions.tidy(action, comment, viewer.user)
    history = list(action.attempts.all())
    found = readback.look(action, _telling(history))
    with transaction.atomic():
        action = viewer.lock(action.pk)
        if action.status == outcome:
            return action
        if action.status != waiting:
            raise decisions.already_decided(action)
        if outcomes.has_news(action, history):
            raise Conflict("The target's reply has just arrived. Look at the action again.")
        if outcome == Status.FAILED and found.proof:
            outcomes.as_succeeded(action, found, {}, reasons=[found.words])  # Committed before the refusal below.
        else:
            _take_their_word(action, viewer.user, outcome, found, history, joined([said, comment]), comment)
            return action
    raise Conflict(f"{found.words} That cannot be overruled, so it is now recorded as succeeded.")


def _take_their_word(
    action: Action, user: User, outcome: Status, found: Finding, history: list[Attempt], said: str, comment: str
) -> None:
    applied = outcome == Status.SUCCEEDED
    against = _evidence_against(found, history, applied=applied)
    if against and not comment:
        raise Conflict(
            f"{against} To record that it {'was' if applied else 'was not'} done all the same, give your reason as a "
            "comment. It will be shown as not verified."
        )
    unverified = f"Not verified: this rests on {user.display_name}'s word. {against or found.words}"
    if applied:
        is_shown = found.shows is Shows.PREDICTED or found.is_conclusive
        outcomes.as_succeeded(action, found, {} if is_shown else {"unverified": unverified}, actor=user, reasons=[said])
        return
    warnings = {}
    if against or found.shows is not Shows.NO_CHANGE:
        warnings = {"unverified": unverified}
    elif any(each.was_acknowledged for each in history):
        warnings = {"unverified": "Not verified: the target took the request, so it may yet be applied."}
    note = {"evidence": found.words, **warnings, "restricted": {"after": found.after}}
    lifecycle.move(
        action, outcome, actor=user, reasons=[said], note=note, differences=[], warnings={**action.warnings, **warnings}
    )


def _evidence_against(found: Finding, history: list[Attempt], *, applied: bool) -> str:
    if found.shows is Shows.UNREAD:
        return found.words
    if applied:
        return "" if found.is_conclusive or found.shows in (Shows.PREDICTED, Shows.NO_PREDICTION) else found.words
    if found.shows is Shows.NO_PREDICTION and any(each.outcome == Outcome.APPLIED for each in history):
        return "The target says that it was applied."
    return found.words if found.has_moved else ""


def _telling(history: list[Attempt]) -> Attempt | None:
    """The attempt whose reply the evidence is weighed with."""
    return next((each for each in history if each.was_taken), history[-1] if history else None)


def propose_again(*, action_id: UUID, user: User) -> Action:
    """Put an action that certainly did not happen through the gate again, on today's state. It carries no votes."""
    viewer = Viewer(user)
    original = viewer.get(action_id)
    if user.pk != original.requester_id:
        raise Forbidden("Only the requester can propose this again.")
    if (successor := original.successor()) and successor.status in OPEN_OR_DONE:
        return successor
    if obstacle := viewer.view(original).retry_obstacle:
        raise Conflict(obstacle)
    look_before_repeating(original)
    try:
        return gate.propose(as_proposal(original))
    except IntegrityError:
        if successor := original.successor():
            return successor
        raise Conflict("The original action already has another undo.") from None
