from decimal import Decimal

from django.utils import timezone

from agentdesk.chat import conversations, messages
from agentdesk.planning import planner
from agentdesk.planning.models import ModelCall
from agentdesk.planning.plans import Plan
from agentdesk.planning.steps import STEP
from tests.approvals.console.pages import page_of, read, signed_in

STEPS = [
    {"id": "policy", "do": "search", "query": "refund policy", "title": "Look up the rules for Zebediah"},
    {"id": "order", "do": "call", "tool": "get_order", "arguments": {"order_id": "'ORD-1'"}},
    {"id": "pay", "do": "call", "tool": "refund_order", "arguments": {"order_id": "'ORD-1'", "amount_cents": "500"}},
]


def test_a_runs_timeline(desk, admin, drain, monkeypatch, settings):
    settings.RUN_PARALLEL_STEPS = 1
    desk.with_policy()
    desk.target.change("ORD-1", customer="Zebediah")
    monkeypatch.setattr(planner, "plan", lambda situation: Plan(steps=list(map(STEP.validate_python, STEPS))))
    conversation = conversations.start(user=desk.requester, agent=desk.agent, channel="chat")
    run = messages.send(conversation=conversation, text="Refund $5 on ORD-1", channel="chat").run
    for cost in (Decimal("0.0123"), None):
        used = {"input_tokens": 900, "output_tokens": 100, "duration_ms": 800, "cost": cost}
        ModelCall.objects.create(run_id=run.pk, model_name="main", purpose="plan", started_at=timezone.now(), **used)
    drain()
    path = f"/traces/runs/{run.pk}/"

    own, audited = read(desk.requester, path), read(admin, path)
    for part in ["Routed and planned", "Searched the documents", "Live read", "Through the gate", "Model call main"]:
        assert part in own and part in audited
    assert "2,000" in own and "at least $0.0123" in own
    for private in ("Zebediah", "within 30 days"):
        assert private in own and private not in audited
    assert signed_in(desk.reviewer).get(path).status_code == 404
    assert "The rest of the plan" in read(desk.reviewer, page_of(desk.requester.actions.get()))
    assert "$0.0123" in read(admin, "/traces/dashboard/")

    conversation.delete()
    own = read(desk.requester, path)
    assert "Through the gate" in own
    assert "customerzebediah" in own.lower() and "Queryrefund policy" in own
    assert "Queryrefund policy" not in audited
