import pytest

from agentdesk.core.models import User
from agentdesk.planning.guided.planner import plan
from agentdesk.planning.plans import Situation
from agentdesk.planning.steps import Form
from approvals.models import Agent


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("Stop the refund of ORD-2210", []),
        ("Cancel the refund on ORD-2210", []),
        ("Cancel the order ORD-3002", ["cancel_order"]),
        ("Hold the order ORD-3002", ["hold_order"]),
        ("Cancel the hold on ORD-3034", ["release_order"]),
        ("Stop the payment of INV-8472", ["cancel_payment"]),
    ],
)
def test_only_a_tool_that_can_stop_the_thing_is_offered(records, text, forms):
    situation = Situation(
        user=User.objects.get(username="requester"), agent=Agent.objects.get(name="desk"), message=text
    )
    assert [step.tool for step in plan(situation).steps if isinstance(step, Form)] == forms
