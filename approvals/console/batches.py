"""Deciding several actions of one plan together. Each is still a decision of its own, under its own digest."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from agentdesk.core import money
from agentdesk.core.errors import Conflict, InvalidInput, Refusal
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.models import User
from approvals.actions import decisions
from approvals.console import queues
from approvals.console.details import ActionDetails
from approvals.contract.facts import setting_of
from approvals.display.outlook import Outlook
from approvals.display.presentation import Viewer
from approvals.execution import lookout
from approvals.gate import drift
from approvals.models import Action, Verdict
from connectors import amounts

LARGEST = 200


@dataclass(frozen=True)
class Row:
    details: ActionDetails
    tick: str
    is_ticked: bool
    has_rival: bool
    """An earlier one would change what this one watches."""
    repeats_policy_drift: bool


def waiting(viewer: Viewer, run_id: UUID) -> list[Action]:
    actions = queues.rows(queues.INBOX, viewer).filter(run_id=run_id).select_related("tool")
    return list(actions.order_by("created_at")[:LARGEST])


def tick_of(action: Action) -> str:
    """The value of its tick box, which names all that the reviewer was shown."""
    return ":".join(filter(None, [action.key, action.digest, Outlook.of(action).mark]))


def ticked_at_first(actions: Iterable[Action]) -> set[str]:
    """Where anything has changed, the reviewer has to tick the box themselves."""
    return {tick_of(action) for action in actions if not action.warnings and not action.outlook}


def rows(viewer: Viewer, actions: Sequence[Action], ticks: Collection[str]) -> list[Row]:
    found, drifts = [], []
    for place, action in enumerate(actions):
        view, tick = viewer.view(action), tick_of(action)
        has_rival = not view.outlook.will_stop and any(_outdates(each, action) for each in actions[:place])
        repeats = bool(view.outlook.policy) and view.outlook.policy in drifts
        found.append(Row(ActionDetails(view), tick, tick in ticks, has_rival, repeats))
        drifts.append(view.outlook.policy)
    return found


def total(actions: Iterable[Action]) -> str:
    """For each currency. There is none if an amount may be withheld, since it would be too low or give that away."""
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for action in actions:
        if (amount := money.exact(action.amount_size)) is not None:
            sums[action.currency] += amount
        elif action.tool and any(amounts.amounts_in(amounts.schema_of(action.tool), action.arguments)):
            return ""
    return " + ".join(money.Unit(currency).show(amount) for currency, amount in sums.items())


def decide(
    *, run_id: UUID, user: User, verdict: str, ticks: Iterable[str], comment: str
) -> tuple[list[Action], list[str]]:
    """Returns those that were decided, and a sentence for each that someone else got to first."""
    shown = {action_id: seen.partition(":")[::2] for action_id, _, seen in (tick.partition(":") for tick in ticks)}
    if not shown:
        raise InvalidInput("Tick at least one action.")
    viewer = Viewer(user)
    chosen = [action for action in waiting(viewer, run_id) if action.key in shown]
    if len(chosen) != len(shown):
        raise Conflict("Nothing was decided: one of these no longer waits for you. Look at the list again.")
    for action in chosen:
        decisions.require_digest(action, shown[action.key][0])
        if action.warnings:
            raise Conflict("Nothing was decided: an action with a warning must be decided on its own page.")
    if verdict == Verdict.APPROVE:
        outlooks = {action.key: Outlook.of(lookout.read_and_refresh(action)) for action in chosen}
        if any(outlook.mark != shown[key][1] for key, outlook in outlooks.items()):
            raise Conflict("Nothing was approved, because something has changed since you were shown these.")
        if any(outlook.will_stop for outlook in outlooks.values()):
            raise Conflict("Nothing was approved: untick those that can no longer go through.")
    comments = {action.key: comment.strip() or Outlook.of(action).reason_to_reject for action in chosen}
    if verdict == Verdict.REJECT and not all(comments.values()):
        reader = "your colleagues know" if chosen[0].requester.is_customer else "the requester knows"
        raise InvalidInput(f"Say why you reject them, so that {reader} what to do.")
    decided, missed = [], []
    for action in chosen:
        said = comments[action.key]
        try:
            decided.append(
                decisions.decide(action_id=action.pk, user=user, verdict=verdict, digest=action.digest, comment=said)
            )
        except Refusal as refusal:
            missed.append(f"{viewer.view(action).summary}: {refusal}")
    return decided, missed


def _outdates(earlier: Action, later: Action) -> bool:
    if Outlook.of(earlier).will_stop or set(earlier.records).isdisjoint(later.records):
        return False
    shared = {lookup["name"] for lookup in earlier.lookups if lookup in later.lookups}
    changes = {path: change for path, change in earlier.changes.items() if path.partition(".")[0] in shared}
    with suppress(ExpressionError):
        watched = drift.watched(later, setting_of(later, later.created_at), drift.predicted(later.state, changes))
        return bool(drift.between(later.watched, watched))
    return False
