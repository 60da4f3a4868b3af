"""Keeping waiting actions and their reviewers in step.

Rights change through pages, files, sign-in and plain SQL. So a sweeper compares who may decide each waiting action with
who could when it last looked, and no way of changing them has to report to it.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import prefetch_related_objects

from agentdesk.core import snapshot
from agentdesk.core.hooks import Hook
from agentdesk.core.locks import lock
from approvals.actions import deadlines, decisions, lifecycle
from approvals.display import shortages
from approvals.display.outlook import Outlook
from approvals.display.shortages import ShortageView
from approvals.gate import events
from approvals.models import Action, Status
from approvals.models.actions import NEEDS_A_PERSON
from approvals.policy import reviewers

# Actions that agree in all of these have the same reviewers, so a sweep that finds no change reads one row for them.
_KIND = (
    *("status", "tool_id", "risk", "requester_id", "barred", "escalated", "outlook"),
    *("requirements", "reviewer_groups", "needs_tool_reviewer", "known_reviewers", "reviewers_lacking"),
)


@dataclass(frozen=True)
class Stuck:
    """Actions that have run short of reviewers, and that one change would mend."""

    actions: list[Action]
    remedy: str
    path: str


@dataclass(frozen=True)
class Backlog:
    """What was already waiting when this person became able to decide it."""

    user_id: int
    actions: list[Action]


found_stuck: Hook[Stuck] = Hook()
found_backlog: Hook[Backlog] = Hook()


@snapshot.pinned()
def sweep() -> None:
    kinds = Action.objects.filter(status__in=NEEDS_A_PERSON).values(*_KIND).distinct()
    if outdated := [kind for kind in kinds if _changes(Action(**kind))]:
        _catch_up(outdated)


def _changes(action: Action) -> dict[str, Any]:
    current = {**reviewers.roster(action), "reviewers_lacking": sum(each.lacking for each in shortages.of(action))}
    return {name: value for name, value in current.items() if value != getattr(action, name)}


@transaction.atomic
def _catch_up(kinds: list[dict[str, Any]]) -> None:
    """All at once, so that one change of rights makes one notification for each person."""
    lock(["staffing"])
    snapshot.refresh()
    backlogs: dict[int, list[Action]] = defaultdict(list)
    stuck: list[Action] = []
    rows = Action.objects.select_for_update(no_key=True, skip_locked=True).order_by("created_at")
    for kind in kinds:
        actions = list(rows.filter(**kind))
        if not (changes := actions and _changes(actions[0])):
            continue
        Action.objects.filter(pk__in=[action.pk for action in actions]).update(**changes)
        prefetch_related_objects(actions, "decisions")
        lacking = changes.get("reviewers_lacking", kind["reviewers_lacking"])
        for action in actions:
            if _has_its_votes(action):
                _conclude(action)
                continue
            for user_id in _newcomers(action):
                backlogs[user_id].append(action)
            if lacking > action.reviewers_lacking:
                events.report(action, "lacks_reviewers", note={"lacking": lacking})
                stuck.append(action)
            elif lacking < action.reviewers_lacking:
                events.announce(action, "waiting")
        events.tell_inboxes(actions[0])
    for user_id, waiting in backlogs.items():
        found_backlog.fire(Backlog(user_id, waiting))
    _report(stuck)


def _has_its_votes(action: Action) -> bool:
    """A vote counts again when its right comes back. It may be the last one needed, with nobody left to vote."""
    votes, needs = action.decisions.all(), decisions.awaited(action)
    waits = action.status == Status.AWAITING_REVIEW and not deadlines.is_overdue(action)
    return bool(waits and votes and needs and not reviewers.shortfall(action, needs, votes))


def _conclude(action: Action) -> None:
    """Nobody is looking at it, and the re-check would not find a new section of the policy."""
    if Outlook.of(action).policy:
        why = "The policy changed while this waited, and no reviewer is left to read the change. Ask again."
        lifecycle.move(action, Status.CANCELLED, reasons=[why])
    else:
        lifecycle.move(action, Status.APPROVED)


def _newcomers(action: Action) -> set[int]:
    if action.known_reviewers is None or action.status == Status.AWAITING_CONFIRMATION:
        return set()
    voters = {vote.user_id for vote in action.decisions.all() if action.status == Status.AWAITING_REVIEW}
    return reviewers.reviewer_ids(action) - {*action.known_reviewers, *voters}


def _report(stuck: list[Action]) -> None:
    by_source: dict[object, list[ShortageView]] = defaultdict(list)
    for action in stuck:
        for shortage in shortages.of(action):
            by_source[shortage.groups or action.tool_id].append(ShortageView(shortage, action))
    by_path: dict[str, list[ShortageView]] = defaultdict(list)
    for views in by_source.values():
        by_path[views[0].remedy_path] += views
    for path, views in by_path.items():
        worst = max(views, key=lambda view: view.shortage.lacking)
        found_stuck.fire(Stuck(list(dict.fromkeys(view.action for view in views)), worst.remedy, path))
