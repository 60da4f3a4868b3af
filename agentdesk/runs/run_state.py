"""A run's steps as they stand: which belong together, which can start, and what their expressions see."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.functional import cached_property

from agentdesk.chat.models import Playbook, Run, Step, StepStatus
from agentdesk.core import currency_calls, expressions
from agentdesk.core.errors import Forbidden
from agentdesk.core.expressions import Scope
from agentdesk.core.prepared import among, prepared
from approvals.contract.facts import setting
from approvals.models import Action, Agent, Status
from connectors import amounts


def with_actions(rows: Iterable[Step]) -> list[Step]:
    """Most steps have no action, and a join with that wide table would cost more than all the rest."""
    steps = list(rows)
    if acting := {step: step.action_id for step in steps if step.action_id}:
        actions = {action.pk: action for action in _actions(list(acting.values()))}
        for step, action_id in acting.items():
            step.action = actions.get(action_id)
    return steps


@prepared
def _actions(ids: list[Any]) -> QuerySet[Action]:
    return Action.objects.filter(among("pk", ids))


@prepared
def _steps_of(run: Run, besides: list[int]) -> QuerySet[Step]:
    return Step.objects.filter(run=run.pk).exclude(among("pk", besides))


class RunState:
    def __init__(self, run: Run, steps: Iterable[Step] | None = None) -> None:
        self.run, self.now = run, timezone.now()
        self.user = run.conversation.owner
        self.steps = with_actions(_steps_of(run, [])) if steps is None else list(steps)
        self._by_id = {step.pk: step for step in self.steps}
        self._children: dict[int | None, list[Step]] = defaultdict(list)
        for step in self.steps:
            step.run = run
            self._children[step.parent_id].append(step)

    def refreshed(self) -> "RunState":
        """What is over never changes, so only the rest is read again."""
        over = [step for step in self.steps if not step.is_open and not (step.action and step.action.is_open)]
        rest = with_actions(_steps_of(self.run, [step.pk for step in over]))
        return RunState(self.run, sorted([*over, *rest], key=lambda step: step.pk))

    @property
    def agent(self) -> Agent:
        if self.run.conversation.agent is None:
            raise Forbidden(f"The agent {self.run.conversation.agent_name} no longer exists.")
        return self.run.conversation.agent

    @property
    def is_paused(self) -> bool:
        """Nothing new starts while it is not known what an earlier write did."""
        return any(step.action and step.action.status == Status.UNKNOWN for step in self.steps)

    def parent(self, step: Step) -> Step | None:
        return self._by_id[step.parent_id] if step.parent_id else None

    def children(self, step: Step | None) -> list[Step]:
        return self._children.get(step.pk if step else None, [])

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
            schema = Playbook.objects.filter(name=playbook.filled["playbook"]).values_list("inputs", flat=True).first()
            currencies = amounts.declaration("inputs", schema or {})
        return self._setting.plus(inputs=inputs, steps=results, item=step.item, **currencies)

    def secrets(self) -> dict[str, Any]:
        return {str(step.pk): step.secrets() for step in self.steps if step.sealed}

    def _has_what_it_needs(self, step: Step) -> bool:
        if step.index is not None:
            return True
        peers, needs = self.peers(step), step.spec.needs()
        if step.kind == "answer":  # It speaks of what came before it.
            needs |= {name for name, peer in peers.items() if peer.pk < step.pk}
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
