"""Earlier runs of a playbook that did not finish, and whose changes may stand in the way of the next."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from agentdesk.chat.models import Run, Step, StepStatus
from agentdesk.chat.models.runs import FILLED
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.plain import plain
from agentdesk.runs.playbooks import inputs, naming
from agentdesk.runs.run_state import playbook_named
from agentdesk.runs.turns import TurnView
from approvals.contract.identity import identify
from approvals.display.presentation import ActionView, Viewer
from approvals.models import Action, Channel, Status
from approvals.models.actions import UndoStatus
from connectors.finding import tool_named

_MOST = 20
_REFUSED = (StepStatus.DENIED, StepStatus.FAILED, StepStatus.STALE)


@dataclass(frozen=True)
class Change:
    view: ActionView
    undo: ActionView | None
    """Its latest undo, while that is open or recent."""

    @property
    def obstacle(self) -> str:
        if self.view.may_undo or self.view.action.undo_status:
            return ""
        return plain(self.view.undo_obstacle) or "You may not undo it, so ask someone who may, or an admin."


@dataclass(frozen=True)
class Earlier:
    """Only what the viewer may see of one run."""

    own_run: Run | None
    by: User | None
    """None if they may see none of its actions."""
    is_under_way: bool
    changes: list[Change]
    """Latest first, which is the order in which to undo them."""
    has_hidden: bool

    @property
    def may_undo(self) -> bool:
        return any(each.view.may_undo for each in self.changes)

    @property
    def is_cleared(self) -> bool:
        is_undone = all(each.view.action.undo_status == UndoStatus.UNDONE for each in self.changes)
        return is_undone and not self.is_under_way and not self.has_hidden


@dataclass(frozen=True)
class Obstruction:
    step: Step
    """A playbook's open form, or its refused run."""
    runs: list[Earlier]

    @property
    def to_undo(self) -> list[UUID]:
        stopped = [run for run in self.runs if not run.is_under_way]
        return [each.view.action.pk for run in stopped for each in run.changes if each.view.may_undo]


def in_the_way(turn: TurnView) -> list[Obstruction]:
    if not turn.rights.is_owner or turn.withheld:
        return []
    viewer, since = turn.rights.viewer, turn.run.created_at
    found = []
    for step in turn.state.children(None):
        if step.kind != "playbook" or not step.filled:
            continue
        if step.is_open_offer:
            given = {**step.filled["inputs"], **step.result.get("edited", {})}
            runs = _unfinished(step, given, touching=set())
        elif step.went_wrong and any(each.status in _REFUSED for each in turn.state.descendants(step)):
            runs = _unfinished(step, step.filled["inputs"], touching=_runs_on_its_records(turn, step))
        else:
            continue
        if earlier := _as_seen(viewer, runs, since):
            found.append(Obstruction(step, earlier))
    return found


def _unfinished(step: Step, given: Mapping[str, Any], touching: set[UUID]) -> dict[UUID, Run | None]:
    """Latest first. Once the playbook has gone through for the record, those before that are in nobody's way."""
    if (playbook := playbook_named(step.filled["playbook"])) is None:
        return {}
    record = inputs.record_of(playbook, given)
    if inputs.record_names(playbook) and not record:
        return {}
    starts = Step.objects.alias(json=FILLED).filter(kind="playbook").select_related("run__conversation")
    same = Q(json__contains={"playbook": playbook.name, "offer": False, "inputs": record})
    latest = list(starts.filter(same | Q(run__in=touching, json__contains={"offer": False})).order_by("-pk")[:_MOST])
    since_done = takewhile(
        lambda each: each.status != StepStatus.DONE or each.filled["playbook"] != playbook.name, latest
    )
    found: dict[UUID, Run | None] = {
        each.run_id: each.run
        for each in since_done
        if each.status != StepStatus.DONE and (step.is_offer or each.pk < step.pk)
    }
    # Deleting a conversation stops its run and removes it. Its actions and its events stay.
    deleted = AuditEvent.objects.filter(run_id__in=touching, kind__in=["run.cancelled", "run.failed"])
    deleted = deleted.exclude(run_id__in=Run.objects.filter(pk__in=touching).values("pk"))
    return found | {pk: None for pk in deleted.values_list("run_id", flat=True) if pk}


def _runs_on_its_records(turn: TurnView, started: Step) -> set[UUID]:
    """However the id was spelt, and whichever playbook it was."""
    ids, steps = naming.record_of(started).values(), turn.state.descendants(started)
    keys = {key for step in steps if step.action and step.went_wrong for key in step.action.records}
    for step in steps:
        tool = tool_named(step.filled["tool"]) if step.is_live_read else None
        if tool and any(value in ids for value in step.filled["arguments"].values()):
            keys |= set(identify(tool, step.filled["arguments"], step.value).keys)
    writes = _writes().filter(records__overlap=sorted(keys), created_at__lt=turn.run.created_at)
    return {pk for pk in writes.values_list("run_id", flat=True)[:_MOST] if pk}


def _writes() -> QuerySet[Action]:
    done = Action.objects.filter(channel=Channel.PLAYBOOK, status=Status.SUCCEEDED, undoes=None)
    return done.exclude(risk="read").order_by("-finished_at")


def _as_seen(viewer: Viewer, runs: Mapping[UUID, Run | None], since: datetime) -> list[Earlier]:
    writes: dict[UUID | None, list[Action]] = defaultdict(list)
    for action in _writes().filter(run_id__in=runs).select_related("requester", "tool").prefetch_related("undos"):
        writes[action.run_id].append(action)
    found = (_earlier(viewer, run, writes[pk], since) for pk, run in runs.items())
    return [each for each in found if each.changes or each.has_hidden or (each.own_run and each.is_under_way)]


def _earlier(viewer: Viewer, run: Run | None, writes: Iterable[Action], since: datetime) -> Earlier:
    changes, has_hidden = [], False
    for action in writes:
        undo = max(action.undos.all(), key=lambda each: each.created_at, default=None)
        is_undone = action.undo_status == UndoStatus.UNDONE
        is_recent = undo is not None and (undo.finished_at or since) >= since
        if not viewer.sees(action):
            # They learn only that there is something, and only of a record on which they could read it themselves.
            has_hidden |= not is_undone and bool(action.lookups) and viewer.sees_state(action)
        elif is_recent or not is_undone:
            shown = viewer.view(undo) if undo and is_recent and viewer.sees(undo) else None
            changes.append(Change(viewer.view(action), shown))
    own_run = run if run and run.conversation.owner_id == viewer.user.pk else None
    by = viewer.user if own_run else changes[0].view.action.requester if changes else None
    return Earlier(own_run, by, bool(by and run and run.is_unfinished), changes, has_hidden)
