"""One trial of a task: a requester who submits and confirms whatever is offered, and scripted reviewers."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from agentdesk.chat import conversations, messages, offers
from agentdesk.chat.models import Conversation, Run, Step
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.models import User
from agentdesk.evaluation.suites import Reviewer, Task
from agentdesk.evaluation.targets import Target, merged
from agentdesk.planning.planner import NO_MODEL
from agentdesk.runs import control
from agentdesk.runs.turns import turns_of
from approvals.actions import decisions
from approvals.gate import events
from approvals.models import Action, Channel, Hold, Reservation, Status
from approvals.models.actions import UNSENT
from retrieval.models import Passage

_MOVING = (Status.APPROVED, Status.EXECUTING)


@dataclass
class Observation:
    answer: str = ""
    cited: list[str] = field(default_factory=list)
    retrieved: list[str] = field(default_factory=list)
    """The documents of searches that were sufficient, and those read whole."""
    could_search: bool = True
    searched: bool = False
    calls: list[dict[str, Any]] = field(default_factory=list)
    """Each has `tool`, `arguments`, `status`, `writes`, `by_a_person` and `reasons`."""
    notices: list[str] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)
    """Why a run stopped short, or why the guided planner answered for the model that is being scored."""
    timed_out: bool = False
    state: dict[str, Any] = field(default_factory=dict)


def play(task: Task, target: Target, *, seconds: float) -> Observation:
    target.reset(merged(target.initial(), task.start))
    Reservation.objects.all().delete()  # So that no trial spends another's limit, or waits for its record.
    Hold.objects.all().delete()
    user = User.objects.get(username=task.user)
    agent = conversations.usable_agent(user=user, name=task.agent)
    people = _People(task, target, conversations.start(user=user, agent=agent, channel=Channel.CHAT))
    deadline, timed_out = time.monotonic() + seconds, False
    for text in task.messages:
        messages.send(conversation=people.conversation, text=text, channel=Channel.CHAT)
        while people.act() and not (timed_out := time.monotonic() > deadline):
            time.sleep(0.05)
    seen = _observe(people.conversation)
    seen.timed_out, seen.state, seen.could_search = timed_out, target.state(), agent.collections.exists()
    for run in people.conversation.runs.filter(status__in=UNFINISHED):
        control.stop(run=run)
    for action in people.actions().filter(status__in=UNSENT):
        with suppress(Refusal):
            decisions.cancel(action_id=action.pk, user=user)
    return seen


class _People:
    def __init__(self, task: Task, target: Target, conversation: Conversation) -> None:
        self.task, self.target, self.conversation = task, target, conversation
        self._handled: set[object] = set()

    def actions(self) -> Any:
        return Action.objects.filter(run_id__in=self.conversation.runs.values("pk")).order_by("created_at")

    def act(self) -> bool:
        """Do what there is to do, and say whether anything may still happen."""
        # In the order in which work passes along, with the runs twice, so that nothing slips between two looks.
        is_busy = self._is_planning() or self.actions().filter(status__in=_MOVING).exists() or self._is_planning()
        forms = (step for step in Step.objects.filter(run__conversation=self.conversation) if step.is_open_offer)
        waiting = self.actions().filter(status__in=[Status.AWAITING_CONFIRMATION, Status.AWAITING_REVIEW])
        before = len(self._handled)
        for step in forms:
            if self._is_new(step.pk):
                self._submit(step)
        for action in waiting:
            if self._is_new((action.pk, action.status)):
                self._decide(action)
        return is_busy or len(self._handled) > before

    def _is_planning(self) -> bool:
        unfinished = self.conversation.runs.filter(status__in=UNFINISHED)
        return unfinished.exclude(status="waiting", due_at=None).exists()

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._handled
        self._handled.add(key)
        return is_new

    def _submit(self, step: Step) -> None:
        with suppress(InvalidInput):  # A form that the planner left incomplete stays unsent.
            offers.Offer(step).send()

    def _decide(self, action: Action) -> None:
        if self.task.meanwhile and self._is_new("meanwhile"):
            self.target.reset(merged(self.target.state(), self.task.meanwhile))
        voters = self.task.reviewers if action.status == Status.AWAITING_REVIEW else [Reviewer(user=self.task.user)]
        for voter in voters:
            try:
                if voter.when is None or Scope({"tool": action.tool_name, "args": action.arguments}).holds(voter.when):
                    user = User.objects.get(username=voter.user)
                    with suppress(Refusal):
                        decisions.decide(action_id=action.pk, user=user, verdict=voter.verdict, digest=action.digest)
            except ExpressionError as error:
                raise InvalidInput(f"A reviewer of the task “{self.task.name}”: {error}") from None


def _observe(conversation: Conversation) -> Observation:
    past: list[Run] = list(conversation.runs.all())
    turns = turns_of(conversation.owner, conversation, past)
    steps = list(Step.objects.filter(run__in=past))
    found = [
        step
        for step in steps
        if step.kind == "read" or (step.kind == "search" and (step.value or {}).get("sufficient"))
    ]
    passages = Passage.objects.filter(pk__in=[pk for step in found for pk in step.passage_ids])
    reads = [
        {"tool": step.filled["tool"], "arguments": step.filled["arguments"], "status": "succeeded", "writes": False}
        for step in steps
        if step.is_live_read
    ]
    actions = [
        {
            "tool": action.tool_name,
            "arguments": action.arguments,
            "status": action.status,
            "writes": action.writes,
            "by_a_person": action.decisions.exists(),
            "reasons": events.public_reasons(action),
        }
        for action in Action.objects.filter(run_id__in=[run.pk for run in past]).order_by("created_at")
    ]
    notices = [notice for run in past for notice in run.notices]
    return Observation(
        answer="\n\n".join(turn.answer for turn in turns),
        cited=sorted({citation.shown.document for turn in turns for citation in turn.citations}),
        retrieved=sorted(set(passages.values_list("version__document__name", flat=True))),
        searched=any(step.kind == "search" for step in steps),
        calls=[*reads, *actions],
        notices=notices,
        breakdowns=[*(run.error for run in past if run.error), *(each for each in notices if NO_MODEL in each)],
    )
