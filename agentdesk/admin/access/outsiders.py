"""What the groups of an embed do not give its customers and its visitors."""

from collections.abc import Iterable
from dataclasses import replace

from agentdesk.admin.access.abilities import Ability, Clause, Right
from agentdesk.core.models import Audience
from approvals.models import Agent
from retrieval.models import Collection

_FOR_STAFF = (Right.REVIEW, Right.ESCALATION, Right.AUDIT)


def barring(ability: Ability, audiences: Iterable[Audience]) -> Ability:
    """With a bar for each audience that holds the grant and still cannot."""
    bars = [
        Clause(why, frozenset([-audience.pk]))
        for audience in audiences
        if any(group.name in ability.needs[0].holders for group in audience.groups.all())
        and (why := _why_not(ability, audience))
    ]
    return replace(ability, bars=[*ability.bars, *bars]) if bars else ability


def _why_not(ability: Ability, audience: Audience) -> str:
    agent = ability.thing if isinstance(ability.thing, Agent) else ability.agent
    if ability.right in _FOR_STAFF:
        return "People outside the company never review or audit."
    if agent and agent.pk != audience.through.agent_id:
        return "They can use only the agent of their embed."
    if isinstance(ability.thing, Collection):
        if audience.is_anonymous and not ability.thing.public:
            return "Visitors read only public collections."
        if ability.thing.public and agent is None:
            return "They read a public collection only through the agent of their embed."
    return ""
