"""Putting a conversation in the staff queue."""

from collections.abc import Sequence

from django.urls import reverse

from agentdesk.chat.models import Handover, Run
from agentdesk.core import live
from agentdesk.core.errors import Conflict
from agentdesk.core.plain import Explained
from agentdesk.core.sentences import say
from agentdesk.notifications.models import Kind
from agentdesk.notifications.news import News, notify
from agentdesk.planning.specs import AgentOptions
from agentdesk.runs import progress
from approvals.models import Agent


def staff_groups(agent: Agent) -> list[str]:
    if not (groups := AgentOptions.model_validate(agent.options).hand_over_to):
        cause = f"Nobody has been named to take over from {agent.name}. An admin can name a group."
        raise Conflict(Explained(cause, say("problem.nobody_to_take_over")))
    return groups


def open_for(run: Run, *, reason: str, groups: Sequence[str]) -> None:
    """The caller opens the transaction."""
    fields = {"run": run, "reason": reason, "groups": list(groups)}
    if Handover.objects.get_or_create(conversation=run.conversation, closed_at=None, defaults=fields)[1]:
        progress.record(run, "run.handed_over", {"groups": list(groups), "restricted": {"reason": reason}})
        live.announce("handovers")
        owner = run.conversation.owner
        notify(
            News(
                kind=Kind.WAITING,
                title="A conversation waits for a person",
                text=f"{owner.display_name} is in the staff queue.",
                path=reverse("chat:queue"),
                groups=list(groups),
                actor_id=owner.pk,
            )
        )
