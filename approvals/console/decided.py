"""What a reviewer is told after deciding. It is worded afresh from the actions' rows, so it follows them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest

from agentdesk.core import pages
from agentdesk.core.values import digest
from approvals.display.outlook import Code
from approvals.display.presentation import ActionView, Viewer
from approvals.gate.rewording import why_it_stopped
from approvals.models import Action, Decision, Status, Verdict
from approvals.models.actions import OPEN

PART = "console/decided.html"
MOST_TROUBLES = 5
# Trouble with an approval of just before is told too, since its own message may have given way to this one.
_JUST_BEFORE = timedelta(minutes=1)
_TONES = ("success", "info", "warning", "danger")


@dataclass(frozen=True)
class Fate:
    view: ActionView
    tone: str
    short: str
    """For counting, as in "2 done"."""
    words: str

    @property
    def first_and_rest(self) -> tuple[str, str]:
        first, stop, rest = self.words.partition(". ")
        return first + stop.strip(), rest

    @property
    def is_trouble(self) -> bool:
        return self.tone in ("warning", "danger")


@dataclass(frozen=True)
class Decided:
    verb: str
    fates: Sequence[Fate]
    earlier: Sequence[Fate]

    @property
    def tone(self) -> str:
        return max((each.tone for each in (*self.fates, *self.earlier)), key=_TONES.index)

    @property
    def tally(self) -> str:
        return ", ".join(f"{count} {short}" for short, count in Counter(each.short for each in self.fates).items())

    @property
    def troubles(self) -> list[Fate]:
        several = self.fates if len(self.fates) > 1 else ()
        return [each for each in (*several, *self.earlier) if each.is_trouble][:MOST_TROUBLES]

    @property
    def is_running(self) -> bool:
        return any(each.short == "running" for each in self.fates)

    @property
    def marker(self) -> str:
        """Changes with the words, so that a screen reader is not told the same twice."""
        return digest([each.words for each in (*self.fates, *self.earlier)])[:16]


def tell(request: HttpRequest, actions: Iterable[Action]) -> None:
    """Leave the message for the next page. It holds only the numbers of the first and the last of their votes."""
    votes = Decision.objects.filter(action__in=list(actions), user=pages.viewer(request)).values_list("pk", flat=True)
    if found := sorted(votes):
        messages.info(request, f"{found[0]}-{found[-1]}", extra_tags=PART)


def of(viewer: Viewer, span: object) -> Decided | None:
    if not (numbers := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", str(span))):
        return None
    first, last = map(int, numbers.groups())
    theirs = Decision.objects.filter(user=viewer.user, is_confirmation=False).select_related("action")
    votes = list(theirs.filter(pk__range=(first, last))[:200])
    if not (fates := _fates(viewer, votes)):
        return None
    at = votes[0].created_at
    lately = Q(created_at__gt=at - _JUST_BEFORE) | Q(action__finished_at__gt=at - _JUST_BEFORE)
    before = theirs.filter(pk__lt=first).order_by("-pk").values("pk")[:20]
    went_otherwise = theirs.filter(lately, pk__in=before, verdict=Verdict.APPROVE).filter(
        ~Q(action__status__in=[*OPEN, Status.SUCCEEDED]) | Q(action__status=Status.UNKNOWN)
    )
    earlier = [each for each in _fates(viewer, went_otherwise) if each.is_trouble]
    return Decided("approved" if votes[0].verdict == Verdict.APPROVE else "rejected", fates, earlier)


def _fates(viewer: Viewer, votes: Iterable[Decision]) -> list[Fate]:
    return [_fate(viewer.view(vote.action), vote) for vote in votes if viewer.sees(vote.action)]


def _fate(view: ActionView, vote: Decision) -> Fate:
    action, outlook = view.action, view.outlook
    if vote.verdict == Verdict.REJECT:
        told = (
            "The customer is told, without your note." if action.requester.is_customer else "The requester is told why."
        )
        return Fate(view, "info", "rejected", f"Nothing was changed. {told}")
    if outlook.will_stop:
        return Fate(view, "warning", "to be stopped", f"It will be stopped. {' '.join(outlook.obstacles.values())}")
    match action.status:
        case Status.AWAITING_REVIEW | Status.AWAITING_CONFIRMATION if _was_sent_back(action, vote):
            waits = "its requester" if action.status == Status.AWAITING_CONFIRMATION else "review"
            return Fate(
                view, "warning", "waiting again", f"It did not run, and is back with {waits}. {view.waiting_for}"
            )
        case Status.AWAITING_REVIEW:
            return Fate(view, "info", "waiting for another reviewer", f"It has not run yet. {view.waiting_for}")
        case Status.APPROVED if Code.STRICTER in outlook.notes and view.approvals_needed:
            return Fate(view, "info", "waiting for another reviewer", f"It has not run yet. {view.approvals_needed}")
        case Status.APPROVED if delay := outlook.notes.get(Code.PAUSED) or outlook.notes.get(Code.CONFIRMATION):
            return Fate(view, "warning", "held up", f"It has not run yet. {delay}")
        case Status.APPROVED if action.waiting_for:
            return Fate(view, "warning", "held up", "It is held up, and goes on by itself when it can.")
        case Status.APPROVED | Status.EXECUTING:
            return Fate(view, "info", "running", "It is running.")
        case Status.SUCCEEDED if not view.doubts:
            return Fate(view, "success", "done", view.outcome)
    why = why_it_stopped(action) if action.status in (Status.STALE, Status.DENIED, Status.REJECTED) else ""
    return Fate(view, "danger" if view.tone == "danger" else "warning", view.status.lower(), f"{view.outcome} {why}")


def _was_sent_back(action: Action, vote: Decision) -> bool:
    return action.approved_at is not None and action.approved_at >= vote.created_at
