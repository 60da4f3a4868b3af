"""Sample history for the autonomy pages. Every action in it goes through the real gate, to the sample store."""

import random
import time
from collections.abc import Callable
from typing import Any

from agentdesk.core import audit
from agentdesk.core.errors import Conflict, Unavailable
from agentdesk.core.models import AuditEvent, User
from agentdesk.demo.accounts import sample_users
from approvals import gate
from approvals.actions import decisions
from approvals.gate.proposals import Proposal
from approvals.models import Action, Agent, Channel, Status
from connectors.models import Tool

MARK = "Sample history, made up by the demo."
ROUNDS = 168
PATIENCE_SECONDS = 60
# Orders that the tour, the inbox and the playbooks leave alone.
_TO_REFUND, _TO_HOLD = ("ORD-3033", "ORD-3036"), "ORD-3034"
_ADDED = "demo.history"


def add(report: Callable[[str], None]) -> None:
    """Holds and releases are always confirmed. Small refunds are always approved, and larger ones often rejected."""
    people = {user.username: user for user in sample_users()}
    if not {"requester", "reviewer"} <= people.keys():
        raise Conflict("Sample history needs the demo's accounts `requester` and `reviewer`.")
    if AuditEvent.objects.filter(kind=_ADDED).exists():
        raise Conflict("The demo already has its sample history.")
    requester, reviewer, rng = people["requester"], people["reviewer"], random.Random(1)
    for number in range(ROUNDS):
        is_larger = number % 8 == 7
        cents = rng.randint(1100, 4000) if is_larger else rng.randint(20, 190)
        refund = {"order_id": _TO_REFUND[number % 2], "amount_cents": cents, "reason": MARK}
        actions = [
            _decided(f"refund {number}", "refund_order", refund, requester, reviewer, approves=not is_larger),
            _decided(f"hold {number}", "hold_order", {"order_id": _TO_HOLD}, requester, requester),
        ]
        _wait_for(actions)
        _wait_for([_decided(f"release {number}", "release_order", {"order_id": _TO_HOLD}, requester, requester)])
        if (number + 1) % 24 == 0:
            report(f"{(number + 1) * 3} of {ROUNDS * 3} sample actions")
    audit.record(_ADDED, actor=None)


def _decided(
    key: str, tool: str, arguments: dict[str, Any], requester: User, decider: User, *, approves: bool = True
) -> Action:
    """Each has a key, so an interrupted run carries on where it stopped."""
    action = gate.propose(
        Proposal(
            requester=requester,
            agent=Agent.objects.get(name="desk"),
            tool=Tool.objects.select_related("connector").get(name=tool),
            arguments=arguments,
            channel=Channel.API,
            request_text=MARK,
            key=f"demo-history-{key}",
        )
    )
    if action.status in (Status.AWAITING_CONFIRMATION, Status.AWAITING_REVIEW):
        verdict = "approve" if approves else "reject"
        decisions.decide(action_id=action.pk, user=decider, verdict=verdict, digest=action.digest, comment=MARK)
    return action


def _wait_for(actions: list[Action]) -> None:
    moving = Action.objects.filter(pk__in=[each.pk for each in actions], status__in=[Status.APPROVED, Status.EXECUTING])
    deadline = time.monotonic() + PATIENCE_SECONDS
    while moving.exists():
        if time.monotonic() > deadline:
            raise Unavailable("No worker carried out the sample actions. Is `agentdesk up --demo` running?")
        time.sleep(0.02)
