"""A run in memory: which steps belong together, which can start, what their expressions see, and what is unsaved."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.functional import cached_property

from agentdesk.chat.models import Playbook, Run, Step, StepStatus
from agentdesk.chat.models.runs import OPEN_STEPS
from agentdesk.core import expressions, snapshot
from agentdesk.core.encryption import decrypt
from agentdesk.core.errors import Forbidden
from agentdesk.core.expressions import Scope, currency_calls
from agentdesk.core.leases import Ticket
from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from agentdesk.core.rows import select
from agentdesk.core.sentences import say
from approvals.contract.facts import setting
from approvals.models import Action, Agent, Status
from approvals.policy import rights
from connectors import amounts

# The latest that a conversation's owner wrote, newest first: each text, its run, and whether an outside agent sent it.
MESSAGES = """
    SELECT json_agg(json_build_array(text, run_id, outside_agent, created_at)) FROM (
        SELECT message.text, run_id, outside_agent, message.created_at
        FROM chat_message message JOIN chat_run its ON its.id = run_id
        WHERE message.conversation_id = %s AND NOT from_staff ORDER BY message.id DESC LIMIT 40
    ) latest
"""


@dataclass
class Unsaved:
    new: list[Step] = field(default_factory=list)
    changed: dict[int, tuple[Step, set[str]]] = field(default_factory=dict)
    """Each step with the names of its changed fields, by the object's id, since a new step has none of its own."""
    writes: list[Callable[[], object]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.new or self.changed or self.writes)


def with_actions(rows: Iterable[Step]) -> list[Step]:
    """Most steps have no action, and a join with that wide table would cost more than all the rest."""
    steps = list(rows)
    if acting := {step: step.action_id for step in steps if step.action_id}:
        actions = Action.objects.in_bulk(acting.values())
        for step, action_id in acting.items():
            step.action = actions.get(action_id)
    return steps


@snapshot.kept
def playbook_named(name: str) -> Playbook | None:
    return Playbook.objects.select_related("agent").filter(name=name).first()


class RunState:
    ticket: Ticket
    """Only for the worker that has claimed the run, which alone may change it."""
    is_first = is_behind = False
    """Whether the conversation has no earlier run, and whether one of those is still running."""
    has_attachments = True

    def __init__(self, run: Run, steps: Iterable[Step] | None = None) -> None:
        self.run, self.now, self.lock = run, timezone.now(), threading.RLock()
        self.steps = select(Step, "run_id = %s ORDER BY id", [run.pk]) if steps is None else list(steps)
        self.actions: dict[UUID, Action] = {}
        """All of the run's, as `read_actions` last found them."""
        self.remembered: dict[str, Any] = {}
        """What has been worked out from the steps, until the next `refresh`."""
        self.never_tried: set[int] = set()
        """The ids of the steps that this worker added and has not started, so none can have proposed anything."""
        self.messages: list[list[Any]] | None = None
        """The owner's, once they have been read."""
        self.unsaved = Unsaved()
        self._is_just_read = steps is None
        self.arrange()
        if steps is None and any(step.action_id for step in self.steps):
            self.read_actions()

    def arrange(self) -> None:
        children: dict[int | None, list[Step]] = defaultdict(list)
        for step in self.steps:
            step.run = self.run
            children[step.parent_id].append(step)
        self._by_id, self._children = {step.pk: step for step in self.steps}, children
        self._places = {id(step): place for place, step in enumerate(self.steps)}

    def refresh(self) -> None:
        """Catch up with the clock, and with the only things that others change: actions, and replies to questions."""
        self.now, self.remembered = timezone.now(), {}
        vars(self).pop("_setting", None)
        if not self._is_just_read and any(action.is_open for action in self.actions.values()):
            self.read_actions()
        self._is_just_read = False
        asking = {step.pk: step for step in self.steps if step.kind == "ask" and step.status == StepStatus.WAITING}
        for row in Step.objects.filter(pk__in=asking).exclude(status__in=OPEN_STEPS) if asking else ():
            step = asking[row.pk]
            step.status, step.result, step.finished_at = row.status, row.result, row.finished_at
            self.messages, self.has_attachments = None, True

    @snapshot.pinned()
    def read_actions(self) -> list[Action]:
        """Only those that are new, or have moved on, are read again."""
        with self.lock:
            known = [f"{action.pk}{action.status}" for action in self.actions.values()]
            moved = select(Action, "run_id = %s AND id::text || status <> ALL(%s::text[])", [self.run.pk, known])
            self.actions |= {action.pk: rights.with_parties(action) for action in moved}
            for step in self.steps:
                if step.action_id in self.actions:
                    step.action = self.actions[step.action_id]
            return list(self.actions.values())

    def add(self, steps: Sequence[Step]) -> None:
        """They get their ids when the run is next saved."""
        with self.lock:
            self.steps, self.unsaved.new = [*self.steps, *steps], [*self.unsaved.new, *steps]
            self.arrange()

    def change(self, step: Step, **fields: Any) -> None:
        with self.lock:
            for name, value in fields.items():
                setattr(step, name, value)
            self.unsaved.changed.setdefault(id(step), (step, set()))[1].update(fields)
            if action := fields.get("action"):
                self.actions[action.pk] = action

    def later(self, write: Callable[[], object]) -> None:
        """More to write when the run is next saved, in the same transaction."""
        with self.lock:
            self.unsaved.writes.append(write)

    @property
    def user(self) -> User:
        return self.run.conversation.owner

    @property
    def agent(self) -> Agent:
        if self.run.conversation.agent is None:
            raise Forbidden(
                Explained(
                    f"The agent {self.run.conversation.agent_name} no longer exists.",
                    say("problem.agent_deleted"),
                )
            )
        return self.run.conversation.agent

    @property
    def is_paused(self) -> bool:
        """Nothing new starts while it is not known what an earlier write did."""
        return any(step.action and step.action.status == Status.UNKNOWN for step in self.steps)

    def parent(self, step: Step) -> Step | None:
        return self._by_id[step.parent_id] if step.parent_id else None

    def children(self, step: Step | None) -> list[Step]:
        return self._children.get(step.pk or 0 if step else None, [])

    def descendants(self, step: Step | None) -> list[Step]:
        return [each for child in self.children(step) for each in (child, *self.descendants(child))]

    def written_as(self, step: Step) -> Step:
        """The step itself, or for one turn of a `for_each`, the step that repeats."""
        return step if step.index is None else self._by_id[step.parent_id or 0]

    def playbook_of(self, step: Step) -> Step | None:
        return self.parent(self.written_as(step))

    def peers(self, step: Step) -> dict[str, Step]:
        """The steps that its expressions can name."""
        return {peer.name: peer for peer in self.children(self.playbook_of(step))}

    def ready(self) -> list[Step]:
        pending = [step for step in self.steps if step.status == StepStatus.PENDING]
        return [step for step in pending if not self.is_postponed(step) and self._has_what_it_needs(step)]

    def is_postponed(self, step: Step) -> bool:
        return step.status == StepStatus.PENDING and step.not_before is not None and step.not_before > self.now

    def scope(self, step: Step) -> Scope:
        playbook, peers = self.playbook_of(step), self.peers(step)
        inputs = {**playbook.filled["inputs"], **playbook.secrets()} if playbook else {}
        named = {name for source in step.spec.sources() for name in expressions.fields(source, "steps")}
        results = {name: peers[name].value for name in named & peers.keys()}
        currencies = {}
        if playbook and any(currency_calls.needs_currency(source) for source in step.spec.sources()):
            stored = self.playbook_named(playbook.filled["playbook"])
            currencies = amounts.declaration("inputs", stored.inputs if stored else {})
        scope = self._setting.plus(inputs=inputs, steps=results, item=step.item, **currencies)
        if self.user.is_customer and not playbook:  # A model wrote it, and the groups' names are the company's.
            return scope.plus(user={"attributes": self.user.attributes})
        return scope

    def playbook_named(self, name: str) -> Playbook | None:
        return playbook_named(name)

    def secrets(self) -> dict[str, Any]:
        return {
            str(place): decrypt(sealed) for place, sealed in enumerate({step.sealed for step in self.steps}) if sealed
        }

    def _has_what_it_needs(self, step: Step) -> bool:
        if step.index is not None:
            return True
        peers, needs = self.peers(step), step.spec.needs()
        if step.kind == "answer":  # It speaks of what came before it.
            needs |= {name for name, peer in peers.items() if self._places[id(peer)] < self._places[id(step)]}
        return all(name in peers and not peers[name].is_open for name in needs)

    @cached_property
    def _setting(self) -> Scope:
        conversation = self.run.conversation
        return setting(
            user=self.user,
            agent_name=conversation.agent_name,
            channel=self.run.channel,
            subject=conversation.subject,
            now=self.now,
            key="",
        )
