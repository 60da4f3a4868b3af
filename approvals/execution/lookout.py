"""Keeping each waiting action's outlook true: when someone looks at it, and in the background at a bounded pace."""

import json
import logging
import math
import threading
from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Case, F, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from agentdesk.core import live, snapshot
from agentdesk.core.errors import Conflict
from agentdesk.core.plain import Explained
from agentdesk.core.rows import select
from agentdesk.core.sentences import say
from agentdesk.core.values import digest
from approvals.contract.reading import Reader
from approvals.display import customer
from approvals.display.outlook import Code, Outlook
from approvals.execution import dry_run, recheck
from approvals.gate import events, evidence
from approvals.models import Action, Status
from approvals.models.actions import WAITING
from approvals.policy import rights
from retrieval.search import memory

logger = logging.getLogger(__name__)

MOST_PER_SWEEP = 50
ROUND_SECONDS = 5
SOONEST_READ, LATEST_READ = timedelta(minutes=1), timedelta(minutes=15)
_one_sweep, _one_round = threading.Lock(), threading.Lock()


@snapshot.pinned()
def refresh(action: Action, reader: Reader | None = None) -> Action:
    """Bring its outlook up to date, with fresh reads if given a reader. Call it outside a transaction."""
    if action.status not in WAITING:
        return action
    rights.with_parties(action)
    basis, before = _basis(), {name: getattr(action, name) for name in ("outlook", "outlook_basis", "last_read")}
    if reader:
        action.last_read = dry_run.read(action, reader)
    if basis == action.outlook_basis:
        policy = Outlook.of(action).policy
    else:
        policy = [asdict(change) for change in evidence.drift(action)]
    action.outlook, action.outlook_basis = json.loads(json.dumps(dry_run.outlook(action, policy).stored())), basis
    after = {name: getattr(action, name) for name in before}
    # Whoever has read the records meanwhile knows better.
    rows = _waiting().filter(pk=action.pk, **({} if reader else {"last_read": before["last_read"]}))
    if after != before and rows.update(**after) and action.outlook != before["outlook"]:
        live.announce("actions", user_id=action.requester_id)
        events.tell_inboxes(action)
    return action


def read_and_refresh(action: Action) -> Action:
    """Nothing is read for a requester who has lost the right, or while a stop switch is on."""
    notes = Outlook.of(refresh(action)).notes
    may_read = action.lookups and not notes.keys() & {Code.RIGHTS, Code.PAUSED}
    return refresh(action, recheck.reader_for(action)) if may_read else action


def require_seen(action: Action, mark: str) -> None:
    """Refuse an approval that was given under another outlook than the action has."""
    is_customers_turn = action.status == Status.AWAITING_CONFIRMATION and action.requester.is_customer
    shown = customer.outlook_of(action) if is_customers_turn else Outlook.of(action)
    if action.status in WAITING and mark != shown.mark:
        cause = "Your approval was not taken, because something has changed since you were shown this."
        raise Conflict(Explained(cause, say("request.refused.changed")))


def sweep() -> None:
    """After a change to the workspace or to a document. This calls no target."""
    outdated = _waiting().exclude(outlook_basis__endswith=_basis()).order_by("?")  # So that steady changes starve none.
    _in_turn(_one_sweep, outdated.values_list("pk", flat=True)[:MOST_PER_SWEEP], reads=False)


def read_round() -> None:
    """Read the records of the few whose turn it is. One whose record another action has written comes first."""
    due = _waiting().exclude(lookups=[]).annotate(turn=Coalesce("next_read_at", F("created_at") + SOONEST_READ))
    due = due.filter(turn__lte=timezone.now()).order_by(Case(When(turn=F("created_at"), then=0), default=1), "turn")
    most = max(math.ceil(settings.ACTION_READS_PER_MINUTE * ROUND_SECONDS / 60), 0)
    _in_turn(_one_round, due.values_list("pk", flat=True)[:most], reads=True)


def read_soon(action_ids: Iterable[UUID]) -> None:
    """Someone has opened a list of these, so they go first in the next rounds."""
    free = _waiting().filter(pk__in=action_ids).exclude(lookups=[]).select_for_update(no_key=True, skip_locked=True)
    with transaction.atomic():
        Action.objects.filter(pk__in=free.values("pk")).update(next_read_at=F("created_at"))


def _in_turn(busy: threading.Lock, ids: Iterable[UUID], *, reads: bool) -> None:
    """One thread a process, so that a slow target cannot take up the others."""
    if not busy.acquire(blocking=False):
        return
    try:
        for action_id in ids:
            for action in select(Action, "id = %s", [action_id]):
                _in_the_background(action, reads=reads)
    finally:
        busy.release()


def _in_the_background(action: Action, *, reads: bool) -> None:
    rows, now = _waiting().filter(pk=action.pk), timezone.now()
    pause = min(max((now - action.created_at) / 10, SOONEST_READ), LATEST_READ)
    try:
        if not reads:
            refresh(action)
        elif rows.filter(next_read_at=action.next_read_at).update(next_read_at=now + pause):
            read_and_refresh(action)
    except Exception:  # One action that cannot be judged must not hold up the others.
        logger.exception("Could not work out the outlook of %s.", action)
        rows.update(outlook_basis=f"failed {_basis()}")  # So that it is tried again only after the next change.


def _waiting() -> QuerySet[Action]:
    return Action.objects.filter(status__in=WAITING)


def _basis() -> str:
    return digest(memory.generation_of_all())[:16]
