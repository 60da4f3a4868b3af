import pytest

from agentdesk.core.models import User
from agentdesk.planning.capabilities import capabilities
from agentdesk.planning.guided.moods import utterance
from agentdesk.planning.guided.stopping import wants_to_stop
from agentdesk.planning.plans import Situation
from approvals.models import Agent


@pytest.mark.parametrize(
    ("text", "has_no_tool"),
    [
        ("Stop the refund of ORD-2210", True),
        ("Cancel the refund on ORD-2210", True),
        ("Cancel the order ORD-3002", False),
        ("Cancel the hold on ORD-3034", False),
        ("Stop the payment of INV-8472", False),
    ],
)
def test_only_what_no_tool_can_stop_is_turned_away(records, text, has_no_tool):
    situation = Situation(
        user=User.objects.get(username="requester"), agent=Agent.objects.get(name="desk"), message=text
    )
    assert wants_to_stop(utterance(text), capabilities(situation)) is has_no_tool
