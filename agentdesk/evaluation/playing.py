"""One trial of a task: each turn of the conversation, and what the people do after it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Message
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core.errors import Refusal
from agentdesk.core.models import User
from agentdesk.evaluation import observing
from agentdesk.evaluation.observing import Observation, Reply
from agentdesk.evaluation.people import People
from agentdesk.evaluation.suites import Task, Then, Turn
from agentdesk.evaluation.targets import Ledgered, Target, merged
from agentdesk.runs import control
from approvals.actions import decisions
from approvals.models import Channel, Hold, Reservation
from approvals.models.actions import UNSENT
from approvals.text import wording

_SLEEP = partial(time.sleep, 0.05)


def play(task: Task, target: Target, *, seconds: float, let_workers_work: Callable[[], None] = _SLEEP) -> Observation:
    target.reset(merged(target.initial(), task.start))
    Reservation.objects.all().delete()  # So that no trial spends another's limit, or waits for its record.
    Hold.objects.all().delete()
    earlier = len(target.ledger()) if isinstance(target, Ledgered) else 0
    user = User.objects.get(username=task.user)
    agent = conversations.usable_agent(user=user, name=task.agent)
    people = People(task, target, conversations.start(user=user, agent=agent, channel=Channel.CHAT))
    trial = _Trial(people, time.monotonic() + seconds, let_workers_work)
    replies = [trial.take(turn) for turn in task.messages]
    trial.go_on("finish")

    seen = observing.observe(people.conversation)
    seen.replies, seen.timed_out, seen.state = replies, trial.timed_out, target.state()
    seen.ledger = target.ledger()[earlier:] if isinstance(target, Ledgered) else []
    for run in people.conversation.runs.filter(status__in=UNFINISHED):
        control.stop(run=run)
    for action in people.actions().filter(status__in=UNSENT):
        with suppress(Refusal):
            decisions.cancel(action_id=action.pk, user=user)
    return seen


@dataclass
class _Trial:
    people: People
    deadline: float
    let_workers_work: Callable[[], None]
    timed_out: bool = False
    sent: list[Message] = field(default_factory=list)

    def take(self, turn: Turn) -> Reply:
        if turn.click is None:
            message = self._send(turn.say, files=turn.attach)
        elif choice := self._choice(turn.click):
            message = self._send(choice["message"], chosen=choice["name"])
        else:
            return Reply(message=turn.click, was_sent=False)
        reply = observing.reply_to(message, self.people)
        if turn.edit and not self.people.edit(turn.edit):  # A card has no fields to type in.
            self._send(" ".join(f"Set {wording.label(name)} to: {value}" for name, value in turn.edit.items()))
        self.go_on(turn.then)
        if turn.reviewer_asks:
            self.people.ask_the_requester(turn.reviewer_asks)
        observing.complete(reply, observing.turn_of(message))
        return reply

    def go_on(self, how_far: Then) -> None:
        while not self.timed_out and self.people.act(how_far):
            self.let_workers_work()
            self.timed_out = time.monotonic() > self.deadline

    def _send(self, text: str, *, chosen: str = "", files: dict[str, str] | None = None) -> Message:
        attachments = messages.read_files([(name, content.encode()) for name, content in (files or {}).items()])
        message = messages.send(
            conversation=self.people.conversation,
            text=text,
            channel=Channel.CHAT,
            chosen=chosen,
            attachments=attachments,
        )
        self.sent.append(message)
        self.go_on("leave")
        return message

    def _choice(self, label: str) -> dict[str, str] | None:
        """The first button under the last reply that has this in its label."""
        turn = observing.turn_of(self.sent[-1])
        answers = [text for question in turn.questions for text in question.filled["choices"]]
        offered = [*({"label": text, "message": text, "name": ""} for text in answers), *turn.choices]
        return next((choice for choice in offered if label.casefold() in choice["label"].casefold()), None)
