"""The console's lists: what each holds for one person, in which order, and how it is narrowed."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Cast, TruncHour, Upper
from django.db.models.lookups import Contains
from django.utils import timezone

from agentdesk.core.models import User
from approvals.console import absences
from approvals.display.presentation import Viewer
from approvals.models import Action, Decision, Status
from approvals.models.actions import REQUEST_WORDS
from approvals.text.basis import Basis
from connectors.models import Risk


@dataclass(frozen=True)
class Queue:
    name: str
    title: str
    empty_title: str
    empty_advice: str


INBOX = Queue("inbox", "Waiting", "Nothing waits for you", "Requests that need your review appear here as they arrive.")
UNKNOWN = Queue(
    "unknown",
    "Unknown",
    "Every outcome is known",
    "When a reply is lost and nothing proves what happened, the action waits here for a person to check.",
)
DRAFTS = Queue("drafts", "Drafts", "No drafts", "Actions that a person must carry out by hand appear here.")
HISTORY = Queue("history", "History", "No history yet", "Every action that you may see is listed here, newest first.")
QUEUES = (INBOX, UNKNOWN, DRAFTS, HISTORY)

MOST_COUNTED = 999

_NEVER_LISTED = ("watched", "changes", "checks", "evidence", "reasons", "result", "after", "differences")


def rows(queue: Queue, viewer: Viewer) -> QuerySet[Action]:
    if queue == HISTORY:
        # A read that needed nobody is no business of the console's.
        return viewer.actions().exclude(risk=Risk.READ, requirements=[]).order_by("-created_at")
    risk = Case(When(risk=Risk.HIGH_STAKES, then=0), When(risk=Risk.REVERSIBLE, then=1), default=2)
    waiting = Action.objects.filter(_members(viewer)[queue.name]).select_related("requester")
    return waiting.order_by(TruncHour("expires_at"), risk, "expires_at", "pk")


def slimmed(actions: QuerySet[Action]) -> QuerySet[Action]:
    """With what a row of a list shows, and without the bulky rest."""
    return (
        actions.select_related(None).select_related("requester").defer(*_NEVER_LISTED).prefetch_related("claim__user")
    )


def counts(viewer: Viewer) -> dict[str, int]:
    """By list, in one statement. Every page shows them, so each count stops just past `MOST_COUNTED`."""
    members = _members(viewer)
    first, *others = (
        Action.objects.filter(condition).values_list(Value(name), flat=True).order_by()[: MOST_COUNTED + 1]
        for name, condition in members.items()
    )
    found = Counter(first.union(*others, all=True))
    return {name: found[name] for name in members}


def narrowed(actions: QuerySet[Action], viewer: Viewer, filters: Mapping[str, Any]) -> QuerySet[Action]:
    if words := (filters.get("q") or "").split()[:8]:
        actions = _searched(actions, viewer, words)
    for field in ("tool_name", "risk", "status"):
        if filters.get(field):
            actions = actions.filter(**{field: filters[field]})
    if filters.get("whose") == "decided":
        return actions.filter(decisions__user=viewer.user)
    if filters.get("whose"):
        return actions.filter(_claimed_by_me(viewer) if filters["whose"] == "mine" else ~_claimed())
    return actions


def _searched(actions: QuerySet[Action], viewer: Viewer, words: Sequence[str]) -> QuerySet[Action]:
    """Finding an action by an argument that is withheld would let the viewer guess it, letter by letter."""
    by_people = {word: Q(requester__in=_people_called(word)) for word in words}
    for word, by_person in by_people.items():
        actions = actions.filter(Q(Contains(REQUEST_WORDS, Upper(Value(word)))) | by_person)
    marked = actions.filter(Contains(Cast("origins", TextField()), Value('"carries"')))
    misleading = []
    for word, by_person in by_people.items():
        by_arguments = marked.exclude(by_person | Q(tool_name__icontains=word) | Q(request_text__icontains=word))
        found = list(by_arguments.select_related(None).select_related("requester").defer(*_NEVER_LISTED))
        viewer.clearance.expect(
            Basis.of(origin.get("carries", {}).get("basis")) for action in found for origin in action.origins.values()
        )
        for view in map(viewer.view, found):
            if view.withheld and word.upper() not in json.dumps(view.raw_arguments, ensure_ascii=False).upper():
                misleading.append(view.action.pk)
    return actions.exclude(pk__in=misleading)


def _people_called(word: str) -> list[int]:
    """People are found first: with a join or a subquery in its place, no index could answer the whole condition."""
    named = Q(username__icontains=word) | Q(first_name__icontains=word) | Q(last_name__icontains=word)
    return list(User.objects.filter(named).values_list("pk", flat=True))


def _members(viewer: Viewer) -> dict[str, Q]:
    user, standing = viewer.user, viewer.standing
    voted = Exists(Decision.objects.filter(action=OuterRef("pk"), user=user))
    return {
        INBOX.name: Q(status=Status.AWAITING_REVIEW) & standing.reviewable() & ~Q(voted),
        UNKNOWN.name: Q(status=Status.UNKNOWN) & (Q() if user.is_admin else standing.overseen()),
        DRAFTS.name: Q(status=Status.DRAFTED) & (standing.overseen() | Q(requester=user)),
    }


def _claimed() -> Q:
    return Q(claim__lapses_at__gt=timezone.now(), claim__isnull=False)


def _claimed_by_me(viewer: Viewer) -> Q:
    covered = absences.current().filter(cover=viewer.user).values("user")
    return _claimed() & (Q(claim__user=viewer.user) | Q(claim__user__in=covered))
