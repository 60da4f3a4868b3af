"""What a caller hands to the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils import timezone

from agentdesk.core.expressions import Scope
from agentdesk.core.models import User
from approvals.contract.facts import setting
from approvals.gate.disclosure.tracing import Authorship
from approvals.gate.provenance import Seen
from approvals.models import Action, Agent, Channel
from approvals.text.origins import Origin
from connectors.models import Tool


@dataclass(frozen=True, kw_only=True)
class Proposal:
    requester: User
    agent: Agent
    tool: Tool
    arguments: Mapping[str, Any]
    channel: Channel | str
    outside_agent: bool = False
    """It goes on from an outside agent's earlier request. For the present request, the gate asks `core.outside`."""
    request_text: str = ""
    """The requester's own words, for the reviewer."""
    key: str = ""
    """Proposing again under the same key returns the first action, so a retry after a crash makes no second one."""
    is_first_try: bool = False
    """The caller knows that the key is new, which saves looking it up."""
    run_id: UUID | None = None
    conversation_id: UUID | None = None
    subject: Mapping[str, Any] | None = None
    """The record that the conversation is fixed to."""
    routing_confidence: float = 1.0
    seen: Seen | None = None
    """What the planner had seen, to trace arguments to. Without it they are the caller's own."""
    authorship: Authorship | None = None
    """What a planner wrote into the arguments and had read by then, to tell what text they would take elsewhere."""
    origins: Mapping[str, Origin] = field(default_factory=dict)
    """Origins that the server already knows, such as a field that a person typed. Never a planner's word."""
    barred: frozenset[int] = frozenset()
    """People who may not review it, such as whoever set up the schedule that proposed it."""
    undoes: Action | None = None
    replaces: Action | None = None
    editor: User | None = None

    def setting(self) -> Scope:
        """The variables for reads that are made now, while there is no action yet."""
        return setting(
            user=self.requester,
            agent_name=self.agent.name,
            channel=self.channel,
            subject=self.subject,
            now=timezone.now(),
            key="",
        )
