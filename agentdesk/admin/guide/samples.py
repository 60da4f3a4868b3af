"""A real reply to pick fields from. The admin reads it through the gate, under their own rights."""

from typing import Any

from django.db import transaction
from django.http import QueryDict

from agentdesk.core import access
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.workspace import grants
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.consistency import lock_workspace
from agentdesk.workspace.editing import set_listed
from agentdesk.workspace.sections import all_sections
from approvals import gate
from approvals.contract.spec import open_parameters
from approvals.forms.arguments import ArgumentsForm
from approvals.gate.proposals import Proposal
from approvals.models import Agent, Channel
from approvals.policy import rights
from connectors import amounts, replies
from connectors.importing.catalogue import described_reply
from connectors.models import Tool


def agent_for(admin: User, read: Tool) -> Agent | None:
    """One through which they may make the read."""
    return next((agent for agent in rights.usable_agents(admin) if not rights.missing_right(admin, agent, read)), None)


def form_for(read: Tool, name: str, data: QueryDict | None = None) -> ArgumentsForm:
    schema = open_parameters(read)
    listed = {key: schema["properties"][key] for key in schema["required"] or schema["properties"]}
    return ArgumentsForm(
        data, schema=amounts.schema_of(read, {**schema, "properties": listed}), prefix=f"sample-{name}"
    )


@transaction.atomic
def allow(*, admin: User, read: Tool, agent: Agent) -> None:
    """Ordinary grants, on record like any other."""
    sections, person = all_sections(), grants.PERSON + admin.username
    wanted = [("tools", read.name, "used_by", person), ("agents", agent.name, "tools", read.name)]
    if agent.pk not in access.held_ids(admin.pk, "use_agent", Agent):
        wanted.append(("agents", agent.name, "used_by", person))
    for section, name, key, item in wanted:
        set_listed(section=sections[section], name=name, key=key, item=item, is_listed=True, actor=admin)


def fetch(*, admin: User, read: Tool, arguments: dict[str, Any]) -> Any:
    """The reply. Its names and types are added to what the read is known to return, and its values are not kept."""
    if (agent := agent_for(admin, read)) is None:
        raise InvalidInput(f"You may not use “{read.shown_name}”.")
    proposal = Proposal(requester=admin, agent=agent, tool=read, arguments=arguments, channel=Channel.CONSOLE)
    if not (reading := gate.read(proposal, may_wait=False)).ok:
        raise InvalidInput(" ".join(reading.reasons))
    with transaction.atomic():
        lock_workspace()
        read.refresh_from_db()
        shape = replies.merged(read.returns or described_reply(read), replies.inferred(reading.body))
        apply_data({"tools": [{"name": read.name, "returns": shape}]}, actor=admin, from_web=True)
    return reading.body
