"""Who may start a playbook, and the run that doing so makes."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agentdesk.chat.models import Conversation, Playbook, Run, Step
from agentdesk.chat.models.runs import FILLED
from agentdesk.core import live, locks, snapshot
from agentdesk.core.errors import NotFound
from agentdesk.core.models import User
from agentdesk.core.plain import NO_ACCESS, Explained
from agentdesk.core.sentences import say
from agentdesk.core.values import clean_text
from agentdesk.planning.steps import Start
from agentdesk.runs import control, progress
from agentdesk.runs.playbooks import naming
from agentdesk.runs.playbooks.inputs import record_of
from agentdesk.runs.run_state import playbook_named
from approvals.models import Agent, Channel
from approvals.policy import rights
from approvals.text.basis import Basis
from approvals.text.origins import Origin
from connectors import arguments
from connectors.models import Tool


@snapshot.pinned()
def usable_playbooks(user: User, agent: Agent) -> list[Playbook]:
    """Those whose every tool the user holds. The gate still decides each call."""
    return [
        playbook
        for playbook in (_enabled(agent.pk) if rights.may_use_agent(user, agent.pk) else ())
        if all(
            step["tool"] in rights.tool_names_of(agent.pk) and rights.usable_tool(user.pk, step["tool"])
            for step in playbook.steps
            if "tool" in step
        )
    ]


@snapshot.kept
def _enabled(agent_id: int) -> list[Playbook]:
    return list(Playbook.objects.filter(agent=agent_id, enabled=True))


def find(*, user: User, name: str, agent_id: int | None = None) -> Playbook:
    playbook = playbook_named(clean_text(name))
    if (
        not playbook
        or agent_id not in (None, playbook.agent_id)
        or playbook not in usable_playbooks(user, playbook.agent)
    ):
        raise NotFound(Explained(f"There is no playbook called {name} that {user.username} may run.", NO_ACCESS))
    return playbook


def latest_runs(user: User) -> QuerySet[Run]:
    started = Step.objects.alias(json=FILLED).filter(Q(json__contains={"offer": False}), kind="playbook")
    return control.own_runs(user).filter(Exists(started.filter(run=OuterRef("pk")))).order_by("-created_at")


def checked_inputs(playbook: Playbook, inputs: Any) -> dict[str, Any]:
    """With their defaults. Inputs are typed exactly as a tool's arguments are."""
    return arguments.validate(Tool(name=playbook.name, parameters=playbook.inputs), inputs)


@transaction.atomic
def start(
    *,
    playbook: Playbook,
    user: User,
    inputs: Any,
    origins: Mapping[str, Origin] | Origin,
    conversation: Conversation | None = None,
    key: str = "",
    started_by: str = "",
    barred: Iterable[int] = (),
    as_form: bool = False,
    basis: Basis | None = None,
) -> Run:
    """On behalf of `user`, in a conversation of its own unless given one. The same key gives the first run."""
    if key:
        locks.lock([f"playbook:{user.pk}:{key}"])
        if earlier := control.own_runs(user).filter(key=key).first():
            return earlier
    record = {} if as_form else record_of(playbook, checked_inputs(playbook, inputs))
    title, named = playbook.shown_name, naming.title(playbook.name, record)
    if conversation is None:
        conversation = Conversation.objects.create(
            owner=user, agent=playbook.agent, agent_name=playbook.agent.name, title=named
        )
    elif conversation.title == naming.title(playbook.name, {}):
        Conversation.objects.filter(pk=conversation.pk).update(title=named)
    text = f"{'Fill in' if as_form else 'Run'} the playbook “{title}”{started_by and f', started by {started_by}'}."
    if not (as_form or started_by):  # Only this can begin in a customer's chat.
        with conversation.speaking():
            text = say("step.playbook_started", name=title)
    run = control.start(conversation, text=text, channel=Channel.PLAYBOOK, barred=barred)
    run.key, run.round, run.plans_again, run.goal = key, 1, False, playbook.description
    run.basis = basis.stored() if basis else {}
    run.save(update_fields=["key", "round", "plans_again", "goal", "basis"])
    spec = Start(id="playbook", playbook=playbook.name, inputs=dict(inputs), offer=as_form, verbatim=True)
    progress.new_step(
        run, spec, origins=dict.fromkeys(inputs, origins) if isinstance(origins, Origin) else origins
    ).save()
    Conversation.objects.filter(pk=conversation.pk).update(updated_at=timezone.now())
    live.announce("chat", user_id=user.pk)
    return run
