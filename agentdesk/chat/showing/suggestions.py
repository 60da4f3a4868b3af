"""Things to try, drawn from what this user may really do through this agent."""

from dataclasses import dataclass

from agentdesk.core.models import User
from agentdesk.runs.playbooks.starting import usable_playbooks
from approvals import stops
from approvals.models import Agent
from approvals.policy import rights
from approvals.text import wording
from retrieval.rights import in_force, readable_documents

_TOOLS = 6
_PLAYBOOKS = 3
_DOCUMENTS = 3
_ICONS = {"Read": "book-open", "Look up": "search", "Do": "zap", "Playbook": "list-checks"}


@dataclass(frozen=True)
class Suggestion:
    kind: str
    text: str

    @property
    def icon(self) -> str:
        return _ICONS[self.kind]


def suggestions(user: User, agent: Agent) -> list[Suggestion]:
    documents = readable_documents(user).filter(in_force(), collection__agents=agent).order_by("-passage_count")
    names = documents.values_list("name", flat=True)[:_DOCUMENTS]
    tools = sorted((tool for tool in rights.offered_tools(user, agent) if tool.examples), key=lambda tool: tool.pk)
    chosen = [
        *[tool for tool in tools if not tool.writes][: _TOOLS // 2],
        *[tool for tool in tools if tool.writes][: _TOOLS // 2],
    ]
    return [
        *(Suggestion("Read", f"Summarise {name}") for name in names),
        *(
            Suggestion("Do" if tool.writes else "Look up", wording.label(tool.examples[0]))
            for tool in chosen
            if not stops.reason(tool=tool, agent_name=agent.name)
        ),
        *(
            Suggestion("Playbook", wording.label((playbook.examples or [playbook.shown_name])[0]))
            for playbook in usable_playbooks(user, agent)[:_PLAYBOOKS]
        ),
    ]
