"""The actions that wait in the demo's inbox. They are proposed through the gate, like any other."""

from typing import Any

from agentdesk.demo.accounts import sample_users
from approvals import gate
from approvals.gate.proposals import Proposal
from approvals.models import Agent, Channel
from connectors.models import Tool

REQUESTS: list[tuple[str, str, dict[str, Any]]] = [
    (
        "Refund $45.50 on ORD-3001, the lamp's switch does not work",
        "refund_order",
        {"order_id": "ORD-3001", "amount_cents": 4550, "reason": "The lamp's switch does not work"},
    ),
    (
        "Refund $640 on ORD-3005, one of the two desks came with a split top",
        "refund_order",
        {"order_id": "ORD-3005", "amount_cents": 64000, "reason": "One of the two desks came with a split top"},
    ),
    ("Send DRF-401, they are waiting for their receipt", "send_email", {"draft_id": "DRF-401"}),
    ("Close TCK-304, the insurer has had our report", "close_ticket", {"ticket_id": "TCK-304"}),
]


def seed() -> None:
    """Each request has a key, so seeding again after an interruption adds none twice."""
    requester, agent = sample_users().get(username="requester"), Agent.objects.get(name="desk")
    for number, (text, tool, arguments) in enumerate(REQUESTS):
        proposal = Proposal(
            requester=requester,
            agent=agent,
            tool=Tool.objects.select_related("connector").get(name=tool),
            arguments=arguments,
            channel=Channel.API,
            request_text=text,
            key=f"demo-inbox-{number}",
        )
        gate.propose(proposal)
