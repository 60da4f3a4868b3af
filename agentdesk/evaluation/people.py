"""The scripted people of a trial: a requester who accepts whatever is offered, and the task's reviewers."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict

from agentdesk.chat.models import Conversation, Step
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.chat.offers import Offer
from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.models import User
from agentdesk.evaluation.suites import Reviewer, Task, Then
from agentdesk.evaluation.targets import Target, merged
from approvals.actions import decisions
from approvals.forms.arguments import PICKED
from approvals.models import Action, Status

_MOVING = (Status.APPROVED, Status.EXECUTING)
_WAITING = (Status.AWAITING_CONFIRMATION, Status.AWAITING_REVIEW)


class People:
    def __init__(self, task: Task, target: Target, conversation: Conversation) -> None:
        self.task, self.target, self.conversation = task, target, conversation
        self._handled: set[object] = set()
        self._typed: dict[int, dict[str, Any]] = defaultdict(dict)
        """By form, what the requester has changed in it."""

    def actions(self) -> QuerySet[Action]:
        return Action.objects.filter(run_id__in=self.conversation.runs.values("pk")).order_by("created_at")

    def waiting(self) -> QuerySet[Action]:
        return self.actions().filter(status__in=_WAITING)

    def forms(self) -> list[Step]:
        return [step for step in Step.objects.filter(run__conversation=self.conversation) if step.is_open_offer]

    def act(self, how_far: Then) -> bool:
        """Do the next thing that there is to do, and say whether anything may still happen."""
        # In the order in which work passes along, with the runs twice, so that nothing slips between two looks.
        if self._is_planning() or self.actions().filter(status__in=_MOVING).exists() or self._is_planning():
            return True
        if how_far == "leave":
            return False
        waiting = self.waiting() if how_far == "finish" else self.waiting().filter(status=Status.AWAITING_CONFIRMATION)
        if new := [action for action in waiting if self._is_new((action.pk, action.status))]:
            for action in new:
                self._decide(action)
            return True
        # One at a time, each on the records as the last one left them, so that a form too many is a write too many.
        if form := next((step for step in self.forms() if self._is_new(step.pk)), None):
            offer = self.offer(form)
            offer.submit(shown=offer.terms, may_confirm=lambda action: False)
        return form is not None

    def edit(self, values: Mapping[str, Any]) -> bool:
        """Type into the newest open form that has these fields, if there is one."""
        for step in reversed(self.forms()):
            if values.keys() <= Offer(step).form.fields.keys():
                self._typed[step.pk] |= values
                self.offer(step).keep_edits()
                return True
        return False

    def offer(self, step: Step) -> Offer:
        """The form as a browser would send it."""
        drawn, typed, data = Offer(step).form, self._typed[step.pk], QueryDict(mutable=True)
        data.setlist(PICKED, drawn.picked)
        for field in drawn:
            value = field.field.prepare_value(typed[field.name]) if field.name in typed else field.value()
            data.setlist(field.html_name, value if isinstance(value, list) else ["" if value is None else str(value)])
        return Offer(step, data)

    def ask_the_requester(self, question: str) -> None:
        if action := self.actions().filter(status=Status.AWAITING_REVIEW).last():
            decisions.say(
                action_id=action.pk, user=User.objects.get(username=self.task.reviewers[0].user), text=question
            )

    def _is_planning(self) -> bool:
        unfinished = self.conversation.runs.filter(status__in=UNFINISHED)
        return unfinished.exclude(status="waiting", due_at=None).exists()

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._handled
        self._handled.add(key)
        return is_new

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
