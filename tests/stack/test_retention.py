from datetime import timedelta

import pytest
from django.utils import timezone

from agentdesk.chat.models import Conversation, Run, RunStatus
from agentdesk.core import audit
from agentdesk.core.audit import sealing, verification
from agentdesk.core.models import AuditPayload
from agentdesk.stack import tasks
from agentdesk.stack.privacy import retention
from approvals.models import Action, Status


@pytest.fixture
def history(requester):
    for name, action_status, run_status in [
        ("finished", Status.SUCCEEDED, RunStatus.FINISHED),
        ("waiting", Status.AWAITING_REVIEW, RunStatus.WAITING),
    ]:
        conversation = Conversation.objects.create(owner=requester, title=name)
        Run.objects.create(conversation=conversation, status=run_status, text=name)
        action = Action.objects.create(requester=requester, status=action_status, request_text=name)
        audit.record("action.proposed", actor=requester, action_id=action.pk, payload={"name": name})
    audit.record("user.signed_in", actor=requester, payload={"name": "finished"})
    sealing.seal()


def remembered():
    return [
        set(Conversation.objects.values_list("title", flat=True)),
        set(Action.objects.values_list("request_text", flat=True)) - {""},
        {payload.data.get("name") for payload in AuditPayload.objects.all()} - {None},
    ]


def test_old_finished_work_is_forgotten_and_the_chain_still_verifies(history, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 1)
    retention.forget_before(timezone.now() + timedelta(seconds=1))
    sealing.seal()
    assert remembered() == [{"waiting"}] * 3
    assert verification.verify().problems == []


@pytest.mark.parametrize("days", [0, 30])
def test_recent_work_is_kept(history, settings, days):
    settings.RETENTION_DAYS = days
    tasks.apply_retention()
    assert remembered() == [{"finished", "waiting"}] * 3
