from collections import Counter

import pytest
from django.core.management import CommandError, call_command

from agentdesk.core.errors import Conflict, Unavailable
from agentdesk.demo import history
from approvals.models import Action


def test_history_survives_an_interruption_is_marked_and_is_added_once(records, drain, monkeypatch):
    monkeypatch.setattr(history, "ROUNDS", 8)
    monkeypatch.setattr(history, "PATIENCE_SECONDS", 0)
    with pytest.raises(Unavailable, match="No worker"):
        history.add(print)

    monkeypatch.setattr(history, "_wait_for", lambda actions: drain())
    history.add(print)

    sample = Action.objects.filter(request_text=history.MARK)
    assert Counter(sample.values_list("tool_name", "status")) == {
        ("refund_order", "succeeded"): 7,
        ("refund_order", "rejected"): 1,
        ("hold_order", "succeeded"): 8,
        ("release_order", "succeeded"): 8,
    }
    with pytest.raises(Conflict, match="already has"):
        history.add(print)


def test_history_is_only_for_the_demo(db):
    with pytest.raises(CommandError, match="only for the demo"):
        call_command("sample_history")
