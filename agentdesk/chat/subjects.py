"""The one record that a conversation may be fixed to. It comes from a live read, never from what anyone says."""

from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError, as_text
from agentdesk.core.models import User
from agentdesk.core.plain import OUR_FAULT, Explained, joined
from agentdesk.core.sentences import say
from agentdesk.planning.specs import AgentOptions
from agentdesk.runs.calls import tool_named
from approvals import gate
from approvals.contract.facts import setting
from approvals.contract.spec import open_parameters
from approvals.gate.proposals import Proposal
from approvals.models import Agent, Channel
from connectors.arguments import secret_names


def questions(agent: Agent) -> dict[str, Any] | None:
    """The schema of what must be given to start a conversation with this agent, if anything."""
    if (subject := AgentOptions.model_validate(agent.options).subject) is None:
        return None
    schema = open_parameters(tool_named(subject.tool))
    asked = {name: item for name, item in schema["properties"].items() if name not in subject.arguments}
    return {**schema, "properties": asked, "required": [name for name in schema["required"] if name in asked]}


def look_up(*, user: User, agent: Agent, channel: Channel | str, given: Mapping[str, Any]) -> tuple[Any, str]:
    """The record and its label."""
    if (subject := AgentOptions.model_validate(agent.options).subject) is None:
        if given:
            raise InvalidInput(f"Conversations with {agent.name} have no subject.")
        return None, ""
    tool = tool_named(subject.tool)
    scope = setting(user=user, agent_name=agent.name, channel=channel, subject=None, now=timezone.now(), key="")
    try:
        arguments = {**given, **scope.build(subject.arguments)}
        proposal = Proposal(requester=user, agent=agent, tool=tool, arguments=arguments, channel=channel)
        found = gate.read(proposal, may_wait=False)
        if not found.ok or not isinstance(found.body, dict):
            causes = found.reasons or [Explained(f"{tool.name} did not find exactly one record.")]
            raise InvalidInput(joined(causes, otherwise=say("problem.no_such_record")))
        label = scope.plus(subject=found.body).render(subject.label)
    except ExpressionError as error:
        raise InvalidInput(Explained(f"The conversation's subject cannot be looked up: {error}", OUR_FAULT)) from error
    return found.body, label or as_text([arguments[name] for name in arguments if name not in secret_names(tool)])
