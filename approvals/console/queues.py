"""The console's lists: what each holds for one person, in which order, and how it is narrowed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import TruncHour
from django.utils import timezone

from approvals.console import absences
from approvals.console.rows import has_amount
from approvals.display.presentation import Viewer
from approvals.models import Action, Decision, Status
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

URGENCY, AMOUNT, NEWEST, OLDEST = "urgency", "amount", "newest", "oldest"


def rows(queue: Queue, viewer: Viewer) -> QuerySet[Action]:
    if queue == HISTORY:
        # A read that needed nobody is no business of the console's.
        return viewer.actions().exclude(risk=Risk.READ, requirements=[]).order_by("-created_at", "pk")
    risk = Case(When(risk=Risk.HIGH_STAKES, then=0), When(risk=Risk.REVERSIBLE, then=1), default=2)
    waiting = Action.objects.filter(_members(viewer)[queue.name]).select_related("requester")
    return waiting.order_by(TruncHour("expires_at"), risk, "expires_at", "pk")


def in_order(actions: QuerySet[Action], viewer: Viewer, order: str) -> list[QuerySet[Action]]:
    """As parts that follow each other, so that an index can give each in order.

    There are no rates of exchange here, so each currency's amounts stand together, and what has no amount comes last.
    """
    if order == AMOUNT:
        by_amount = actions.filter(has_amount(viewer)).order_by("currency", "-amount_size", "-created_at", "pk")
        return [by_amount, actions.exclude(has_amount(viewer))]
    by_age = {NEWEST: "-created_at", OLDEST: "created_at"}
    return [actions.order_by(by_age[order], "pk") if order in by_age else actions]


def free_to_decide(viewer: Viewer) -> QuerySet[Action]:
    """What waits for them, less what others have claimed."""
    return Action.objects.filter(_members(viewer)[INBOX.name]).filter(~_claimed() | _claimed_by_me(viewer))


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
    for field in ("tool_name", "risk", "status"):
        if filters.get(field):
            actions = actions.filter(**{field: filters[field]})
    if filters.get("whose") == "decided":
        return actions.filter(decisions__user=viewer.user)
    if filters.get("whose"):
        return actions.filter(_claimed_by_me(viewer) if filters["whose"] == "mine" else ~_claimed())
    return actions


def _members(viewer: Viewer) -> dict[str, Q]:
    user, standing = viewer.user, viewer.standing
    voted = Exists(Decision.objects.filter(action=OuterRef("pk"), user=user))
    of_customers = Q(requester__audience__isnull=False) if user.is_admin else Q()
    return {
        INBOX.name: Q(status=Status.AWAITING_REVIEW) & standing.reviewable() & ~Q(voted),
        UNKNOWN.name: Q(status=Status.UNKNOWN) & (Q() if user.is_admin else standing.overseen()),
        DRAFTS.name: Q(status=Status.DRAFTED) & (standing.overseen() | Q(requester=user) | of_customers),
    }


def _claimed() -> Q:
    return Q(claim__lapses_at__gt=timezone.now(), claim__isnull=False)


def _claimed_by_me(viewer: Viewer) -> Q:
    covered = absences.current().filter(cover=viewer.user).values("user")
    return _claimed() & (Q(claim__user=viewer.user) | Q(claim__user__in=covered))
