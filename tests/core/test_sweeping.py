"""Sweepers and the clock, against a real Redis from which no worker takes anything."""

import json

import pytest
from celery import current_app
from django.db.models.functions import Now

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Run
from agentdesk.core import outbox, work
from agentdesk.core.rows import in_seconds
from agentdesk.core.work import Queue, broker
from agentdesk.stack.processes.beat import Scheduler
from approvals.autonomy import backtests
from retrieval.models import Collection, Source, Upload

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _empty_queues():
    current_app.loader.import_default_modules()
    lose_everything()
    yield
    lose_everything()


def lose_everything():
    broker().delete(*(queue.value for queue in Queue))


def queued():
    messages = [message for queue in Queue for message in broker().lrange(queue.value, 0, -1)]
    return sorted(json.loads(message)["headers"]["task"] for message in messages)


def sweep():
    for name in work.beat_schedule():
        if "sweep" in name:
            current_app.tasks[name].run()


def test_due_work_of_every_kind_is_queued_once_and_again_only_when_its_message_is_lost(desk):
    desk.decide(desk.refund())
    conversation = conversations.start(user=desk.requester, agent=desk.agent, channel="chat")
    messages.send(conversation=conversation, text="Hello", channel="chat")
    Run.objects.update(due_at=in_seconds(-60))
    outbox.post("email", {})
    collection = Collection.objects.create(name="notes")
    Source.objects.create(collection=collection, name="wiki", due_at=Now())
    Upload.objects.create(collection=collection, name="a.md", content=b"a")
    backtests.start(changes={}, actor=None)

    sweep()
    once = queued()
    kinds = {"approvals.execute", "chat.advance", "notifications.deliver", "retrieval.sync", "retrieval.read_upload"}
    assert set(once) == {*kinds, backtests.JOB} and once.count("approvals.execute") == 1
    sweep()
    sweep()
    assert queued() == once
    lose_everything()
    sweep()
    assert queued() == once


def test_a_backlog_in_the_queue_does_not_hide_a_lost_message_behind_it():
    work.wake_again("job", Queue.EXECUTION, range(600))
    work.wake_again("job", Queue.EXECUTION, range(601))
    assert len(queued()) == 601


def test_sweepers_never_fill_a_queue_past_its_bound(monkeypatch):
    monkeypatch.setattr(work, "MOST_WAITING", 5)
    for start in (0, 3, 100):
        work.wake_again("job", Queue.EXECUTION, range(start, start + 4))
    assert len(queued()) == 5


def test_the_clock_leaves_one_tick_of_each_job_waiting():
    scheduler = Scheduler(current_app)
    for entry in [*scheduler.schedule.values()] * 3:
        scheduler.apply_entry(entry)
    assert queued() == sorted(work.beat_schedule())
