"""Weeks of sample history. Each action goes through the real gate and executor, under a clock that is set back."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random
from unittest.mock import patch

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agentdesk import home
from agentdesk.core import audit
from agentdesk.core.errors import Conflict
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.serving import served
from agentdesk.demo import HISTORY_DAYS, STORE_DATA
from agentdesk.demo.clock import Clock, set_back
from agentdesk.demo.install import propose
from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from agentdesk.demo.store.sample import Record
from agentdesk.demo.stories import STORIES, Request, Story
from approvals.actions import deadlines, decisions, edits
from approvals.display.visibility import locked
from approvals.execution import claiming, executor
from approvals.models import Action, Status
from approvals.models.actions import UNSENT

MARK = "Sample history, made up by the demo."
_ADDED, _KEY = "demo.history", "demo-history-"
_WEEKDAYS = (1.2, 1.1, 1, 1, 0.85, 0.25, 0.15)
_REJECTIONS = {
    "refund_order": [
        "It is past the 30 days.",
        "There is no photograph.",
        "A replacement has been sent.",
    ],
    "cancel_order": ["It is made to measure, and the work has begun."],
    "pay_invoice": ["The supplier has promised a credit note. Wait for it."],
}


def add(report: Callable[[str], None]) -> None:
    """An interrupted run carries on with the stories that it has not begun."""
    people = User.objects.filter(attributes__sample=True, is_active=True).order_by("pk")
    requesters, reviewers = (list(people.filter(groups__name=name)) for name in ("support", "finance"))
    if not requesters or len(reviewers) < 2:
        raise Conflict("Sample history needs the demo's accounts: one in support, and two in finance.")
    if AuditEvent.objects.filter(kind=_ADDED).exists():
        raise Conflict("The demo already has its sample history.")
    ours = Action.objects.filter(request_text__endswith=MARK)
    tellers = [tell for tell, count in STORIES.items() for _ in range(count)]
    Random(0).shuffle(tellers)
    starts, life = _starts(len(tellers)), timedelta(seconds=settings.ACTION_EXPIRY_SECONDS)
    with _in_the_past() as (store, clock):
        for left in ours.filter(status__in=UNSENT):
            clock.go_to(AuditEvent.objects.filter(action_id=left.pk).latest("at").at + timedelta(seconds=1))
            decisions.cancel(action_id=left.pk, user=left.requester)
        customers = store.find("customer", status="active")
        for number, (tell, start) in enumerate(zip(tellers, starts, strict=True)):
            if not ours.filter(request_key=f"{_KEY}{number}-0").exists():
                rng = Random(number)
                clock.go_to(start)
                story = tell(rng, number, rng.choice(customers))
                requester = rng.choice([requesters[0], *requesters])
                _Scene(store, clock, rng, requester, rng.sample(reviewers, 2), life).play(number, story)
            if number % 50 == 49:
                report(f"Up to {start.day} {start:%B}")
    ours.exclude(expires_at=None).update(expires_at=F("created_at") + life)
    audit.record(_ADDED, actor=None)


def _starts(count: int) -> list[datetime]:
    """In office hours, mostly on weekdays, and a little more often as the weeks go by."""
    rng, now = Random(0), datetime.now(UTC)
    days = [now.replace(hour=0, minute=0) - timedelta(days=back) for back in range(HISTORY_DAYS)]
    weights = [_WEEKDAYS[day.weekday()] * (1.5 - back / HISTORY_DAYS / 2) for back, day in enumerate(days)]
    drawn = (day + timedelta(hours=rng.triangular(8, 17, 10)) for day in rng.choices(days, weights, k=count * 2))
    return sorted([moment for moment in drawn if moment < now - timedelta(minutes=10)][:count])


@contextmanager
def _in_the_past() -> Iterator[tuple[Database, Clock]]:
    """The store's data is served from here too, so that its replies carry the same dates."""
    with (
        closing(Database(home.home_folder() / STORE_DATA)) as store,
        served(create_app(store)) as url,
        patch.dict(os.environ, AGENTDESK_DEMO_STORE_URL=url),
        # The workers live in the present, and would expire whatever waits here.
        patch.object(settings, "ACTION_EXPIRY_SECONDS", timedelta(days=3 * HISTORY_DAYS).total_seconds()),
        # Nobody is told of what happened weeks ago.
        patch("agentdesk.notifications.news.notify"),
        set_back() as clock,
    ):
        yield store, clock


@dataclass(frozen=True)
class _Scene:
    store: Database
    clock: Clock
    rng: Random
    requester: User
    reviewers: list[User]
    life: timedelta

    def play(self, number: int, story: Story) -> None:
        for kind, record in story.records.items():
            self.store.put(kind, {**record, "sample_history": True})
        [(kind, record), *_] = story.records.items()
        for place, request in enumerate(story.requests):
            key = f"{_KEY}{number}-{place}"
            action = propose(self.requester, request.tool, request.arguments, f"{request.words}\n{MARK}", key)
            if request.fate == "overtaken":
                self._change(kind, self.store.get(kind, record["id"]))
            if action.is_open:
                self._decide(action, request)
            self._pause(150)

    def _change(self, kind: str, order: Record) -> None:
        """Someone in the back office gets there first."""
        change = {"refunded_cents": 500} if order["status"] == "delivered" else {"status": "shipped"}
        self.store.put(kind, {**order, **change})

    def _decide(self, action: Action, request: Request) -> None:
        first, reviewers = self.reviewers[0], self.reviewers
        if request.fate == "expired" and self.clock.behind > self.life * 2:
            self.clock.go_to(action.created_at + self.life)
            with transaction.atomic():
                deadlines.expire(locked(action.pk))
            return
        if request.fate == "withdrawn":
            self._pause(8)
            decisions.cancel(action_id=action.pk, user=self.requester)
            return
        if request.fate == "questioned":
            for user, text in ((first, "Have they sent any proof?"), (self.requester, "Yes, it is on their ticket.")):
                self._pause(15)
                decisions.say(action_id=action.pk, user=user, text=text)
        if request.fate == "edited":
            self._pause(25)
            half = {"amount_cents": action.arguments["amount_cents"] // 2}
            comment = "They are keeping it, so half is fair."
            action = edits.edit(action_id=action.pk, user=first, digest=action.digest, arguments=half, comment=comment)
            reviewers = reviewers[1:]
        if action.status == Status.AWAITING_CONFIRMATION:
            self._pause(10 if action.editor else 0.3)
            action = self._vote(action, self.requester)
        for reviewer in reviewers:
            if action.status == Status.AWAITING_REVIEW:
                self._pause(15 + self.clock.behind.days / 3)  # The team has become quicker.
                objection = self.rng.choice(_REJECTIONS[request.tool]) if request.fate == "rejected" else ""
                action = self._vote(action, reviewer, objection)
        if action.status == Status.AWAITING_REVIEW:  # It needs two reviewers, and one of them edited it.
            self._pause(60)
            decisions.cancel(action_id=action.pk, user=self.requester)

    def _vote(self, action: Action, user: User, objection: str = "") -> Action:
        """An approved action is claimed before any worker can see it."""
        verdict = "reject" if objection else "approve"
        with transaction.atomic():
            action = decisions.decide(
                action_id=action.pk, user=user, verdict=verdict, digest=action.digest, comment=objection
            )
            claimed = claiming.claim(action.pk)
        if claimed:
            executor.work_on(claimed)
        return action

    def _pause(self, usual_minutes: float) -> None:
        slowness = 2 if timezone.now().weekday() > 4 else 1
        self.clock.wait(usual_minutes * slowness * min(self.rng.lognormvariate(0, 0.6), 4))
