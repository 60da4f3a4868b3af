from collections import Counter
from datetime import datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from agentdesk.core.audit import sealing, verification
from agentdesk.core.errors import Conflict
from agentdesk.core.models import AuditEvent, OutboxMessage, User
from agentdesk.demo import history, stories
from approvals.actions import decisions
from approvals.display.presentation import Viewer
from approvals.models import Action

SAMPLE = Action.objects.filter(request_text__endswith=history.MARK)


def listed(store):
    return {kind: store.find(kind) for kind in store.state()}


def test_history_survives_an_interruption_and_agrees_with_its_traces(records, monkeypatch):
    monkeypatch.setattr(history, "STORIES", dict.fromkeys(stories.STORIES, 3))
    before, messages = listed(records), OutboxMessage.objects.count()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(decisions, "decide", lambda **_: (_ for _ in ()).throw(KeyboardInterrupt))
        history.add(print)
    history.add(print)

    assert SAMPLE.filter(request_key__endswith="-0").count() == 15 and not any(each.is_open for each in SAMPLE.all())
    assert (listed(records), OutboxMessage.objects.count()) == (before, messages)
    assert len(set(SAMPLE.values_list("requester"))) == 3
    assert SAMPLE.earliest("created_at").created_at < timezone.now() - timedelta(days=30)
    for action in SAMPLE.all():
        events = AuditEvent.objects.filter(action_id=action.pk).order_by("pk")
        pairs = [(action.created_at, events.first().at), (action.finished_at, events.last().at)]
        votes = events.filter(kind="action.voted")
        pairs += [(vote.created_at, event.at) for vote, event in zip(action.decisions.all(), votes, strict=True)]
        if "created_at" in (action.result or {}):
            pairs.append((datetime.fromisoformat(action.result["created_at"]), action.finished_at))
        # Far less than the minutes by which the clock moves between steps.
        assert all(abs(one - other) < timedelta(seconds=30) for one, other in pairs)
        assert list(events) == list(events.order_by("at", "pk")) and action.finished_at < timezone.now()
    paid = SAMPLE.filter(tool_name="refund_order", status="succeeded").first()
    view = Viewer(User.objects.get(username="auditor")).view(paid)
    assert view.attempts[0]["request"] and not view.evidence[0].withheld
    sealing.seal()
    assert verification.verify().problems == []
    with pytest.raises(Conflict, match="already has"):
        history.add(print)


def test_weekdays_are_busier_and_both_periods_have_work():
    starts = history._starts(sum(stories.STORIES.values()))
    by_day = Counter(start.weekday() for start in starts)
    assert min(by_day[day] for day in range(5)) > 2 * max(by_day[5], by_day[6])
    by_period = Counter((timezone.now() - start).days // 30 for start in starts)
    assert min(by_period[0], by_period[1]) > 150 and min(by_period) == 0


def test_history_is_only_for_the_demo(db):
    with pytest.raises(CommandError, match="only for the demo"):
        call_command("sample_history")
