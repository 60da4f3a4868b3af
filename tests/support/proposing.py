"""The gate and its decisions by name, for tests of whole workspaces."""

from agentdesk.core.models import User
from approvals import gate
from approvals.actions import decisions
from approvals.gate.proposals import Proposal
from approvals.models import Agent
from connectors.models import Tool


def proposal(username, agent, tool, arguments, **options):
    return Proposal(
        requester=User.objects.get(username=username),
        agent=Agent.objects.get(name=agent),
        tool=Tool.objects.get(name=tool),
        arguments=arguments,
        channel="api",
        **options,
    )


def propose(*parts, **options):
    return gate.propose(proposal(*parts, **options))


def approve(action, username):
    user = User.objects.get(username=username)
    return decisions.decide(action_id=action.pk, user=user, verdict="approve", digest=action.digest)


def reasons(action):
    return " ".join(reason["text"] for reason in action.reasons)
