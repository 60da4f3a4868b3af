"""One run as a viewer may see it, under their rights of today."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.functional import cached_property

from agentdesk.chat import offers
from agentdesk.chat.models import Conversation, Run, RunStatus, Step, StepStatus
from agentdesk.chat.runner.board import Board, with_actions
from agentdesk.core.models import User
from agentdesk.core.prepared import among, prepared
from agentdesk.planning.specs import AgentOptions
from agentdesk.planning.tables import described
from approvals import wording
from approvals.models import Action, Status
from approvals.presentation import ActionView
from approvals.visibility import Viewer
from retrieval import citations
from retrieval.models import Passage

WITHHELD = "This answer is withheld: it drew on something that you may not read."
_CAPTION = re.compile(r"\n\*\*.*\*\*\Z")


@dataclass(frozen=True)
class Citation:
    shown: citations.Shown
    added_at: datetime
    is_outdated: bool


@dataclass(frozen=True)
class Answer:
    step: Step
    text: str
    citations: list[Citation]


@dataclass(frozen=True)
class Record:
    step: Step
    title: str
    table: str
    """Markdown."""


class Sight:
    """What a viewer may see of the passages and records in some turns, read once for all of them."""

    def __init__(self, user: User, conversation: Conversation, steps: Sequence[Step]) -> None:
        self.viewer, self.conversation = Viewer(user), conversation
        self.is_owner = user.pk == conversation.owner_id
        ids = {pk for step in steps for pk in step.passage_ids}
        self._shown = {each.passage_id: each for each in citations.show(viewer=user, passage_ids=ids)} if ids else {}
        self._cited = [pk for step in steps if step.kind == "answer" for pk in step.passage_ids]

    def sees(self, step: Step) -> bool:
        if any(self._shown[pk].withheld for pk in step.passage_ids):
            return False
        if self.is_owner or not (step.action or (step.kind == "call" and step.filled)):
            return True
        if step.action:
            view = self.viewer.view(step.action)
            return view.sees_result and view.sees_state
        conversation = self.conversation
        context = Action(requester=conversation.owner, agent_name=conversation.agent_name, subject=conversation.subject)
        context.channel = step.run.channel
        return self.viewer.could_read(context, step.filled["tool"], step.filled["arguments"], step.value)

    def sees_subject(self) -> bool:
        agent = self.conversation.agent
        if self.is_owner or self.conversation.subject is None:
            return True
        lookup = AgentOptions.model_validate(agent.options).subject if agent else None
        return lookup is not None and self.viewer.has_tool(lookup.tool)

    def citation(self, passage_id: int) -> Citation:
        is_outdated = self._standing[passage_id] == citations.Standing.GONE
        return Citation(self._shown[passage_id], self._added[passage_id], is_outdated)

    @cached_property
    def _standing(self) -> dict[int, citations.Standing]:
        return citations.standing(self._cited)

    @cached_property
    def _added(self) -> dict[int, datetime]:
        return dict(Passage.objects.filter(pk__in=self._cited).values_list("pk", "version__created_at"))


class TurnView:
    def __init__(self, board: Board, actions: list[Action], sight: Sight, *, withheld: bool) -> None:
        self.run, self.board, self.sight, self.withheld = board.run, board, sight, withheld
        self.actions: list[ActionView] = [sight.viewer.view(each) for each in actions if sight.viewer.sees(each)]

    @cached_property
    def answers(self) -> list[Answer]:
        steps = self._done("answer")
        if self.withheld:
            return [Answer(step, WITHHELD, []) for step in steps[:1]]
        return [Answer(step, step.value, list(map(self.sight.citation, step.passage_ids))) for step in steps]

    @property
    def status(self) -> str:
        """`waiting` is kept for waiting on a person, so that a program that polls knows when to stop."""
        executing = any(view.action.status in (Status.APPROVED, Status.EXECUTING) for view in self.actions)
        moves = self.run.status == RunStatus.WAITING and not self.run.held and (executing or self.run.due_at)
        return RunStatus.RUNNING if moves else self.run.status

    @property
    def answers_beside_cards(self) -> list[Answer]:
        """Without the tables that record cards show, or the words that led to a form that is gone."""
        forms = [step for step in self.board.children(None) if step.is_offer]
        if forms and not any(step.is_open or offers.is_open(step) for step in forms) and not self.citations:
            return []
        found = []
        for answer in self.answers:
            text = answer.text
            for record in self.records:
                before, table, after = f"\n\n{text}\n\n".partition(f"\n\n{record.table}\n\n")
                text = f"{_CAPTION.sub('', before)}\n\n{after}".strip() if table else text
            found += [Answer(answer.step, text, answer.citations)] if text else []
        return found

    @property
    def answer(self) -> str:
        """The whole reply as one text. What became of each action is told by its row."""
        parts = [answer.text for answer in self.answers] + [step.filled["question"] for step in self.questions]
        for view in self.actions:
            reasons = [] if view.action.status == Status.SUCCEEDED else view.reasons
            parts.append(" ".join([f"{view.summary.rstrip('.')}: {view.outcome}", *reasons, *view.doubts]))
        for playbook in self.rollbacks:
            parts += [playbook.detail, *(f"Not undone: {line}" for line in playbook.result.get("not_undone", []))]
        return "\n\n".join(filter(None, [*parts, *self.problems]))

    @property
    def citations(self) -> list[Citation]:
        return [citation for answer in self.answers for citation in answer.citations]

    @cached_property
    def records(self) -> list[Record]:
        """A playbook's reads are its working, and show in its checklist."""
        reads = [step for step in self.board.steps if step.is_live_read and not self.board.playbook_of(step)]
        return [
            Record(
                step, wording.default_summary(step.filled["tool"], step.filled["arguments"], {}), described(step.value)
            )
            for step in reads
            if not self.withheld or self.sight.sees(step)
        ]

    @property
    def offers(self) -> list[Step]:
        return [step for step in self.board.steps if offers.is_open(step)] if self.sight.is_owner else []

    @property
    def questions(self) -> list[Step]:
        asked = [step for step in self.board.steps if step.kind == "ask" and step.filled and not self.withheld]
        return [step for step in asked if step.status == StepStatus.WAITING]

    @property
    def reports(self) -> list[Step]:
        return [step for step in self._done("compose") if step.filled["filename"] and not self.withheld]

    @property
    def rollbacks(self) -> list[Step]:
        playbooks = [step for step in self.board.steps if step.is_playbook and not self.withheld]
        return [step for step in playbooks if step.status in (StepStatus.UNDOING, StepStatus.FAILED)]

    @property
    def warnings(self) -> list[str]:
        notes = [note for step in self.board.steps for note in step.notes]
        doubts = [f"{view.summary.rstrip('.')}: {view.outcome}" for view in self.actions if view.doubts]
        return doubts if self.withheld else list(dict.fromkeys([*doubts, *self.run.notices, *notes]))

    @property
    def problems(self) -> list[str]:
        """What went wrong that no answer, card or rollback speaks of."""
        last = [step for step in self.board.children(None) if step.round == self.run.round and not self.withheld]
        unsaid = [step.detail for step in last if step.went_wrong and not step.action_id and not step.is_playbook]
        stopped = "You stopped this." if self.run.status == RunStatus.CANCELLED else ""
        return list(filter(None, [*unsaid, self.run.error, stopped]))

    @property
    def may_be_rated(self) -> bool:
        return bool(self.answers) and not any(step.is_offer or step.kind == "hand_over" for step in self.board.steps)

    @cached_property
    def checklist(self) -> list[dict[str, Any]]:
        """The plan, unless it is so short that the reply shows all of it."""
        lines = [
            {"step": step, "depth": (step.index is not None), "detail": "" if self.withheld else step.detail}
            for step in self.board.descendants(None)
            if step.kind != "answer" and not step.is_offer and not step.is_playbook
        ]
        return lines if len(lines) > 1 and (self.sight.is_owner or not self.withheld) else []

    def _done(self, kind: str) -> list[Step]:
        steps = [step for step in self.board.steps if step.kind == kind and not step.repeats]
        return [step for step in steps if step.status == StepStatus.DONE]


def turns_of(user: User, conversation: Conversation, runs: Sequence[Run]) -> list[TurnView]:
    """`runs` are oldest first. For anyone but the owner, pass all of them: an answer may draw on earlier turns."""
    if not runs:
        return []
    by_id = {run.pk: run for run in runs}
    steps: dict[Any, list[Step]] = defaultdict(list)
    actions: dict[Any, list[Action]] = defaultdict(list)
    for step in with_actions(_steps_in(list(by_id))):
        step.run = by_id[step.run_id]
        steps[step.run_id].append(step)
    for action in _actions_in(list(by_id)):
        actions[action.run_id].append(action)
    sight = Sight(user, conversation, [step for found in steps.values() for step in found])
    views, withheld = [], not sight.sees_subject()
    for run in runs:
        run.conversation = conversation
        withheld = (withheld and not sight.is_owner) or not all(map(sight.sees, steps[run.pk]))
        views.append(TurnView(Board(run, steps[run.pk]), actions[run.pk], sight, withheld=withheld))
    return views


@prepared
def _steps_in(run_ids: list[UUID]) -> QuerySet[Step]:
    return Step.objects.filter(among("run", run_ids))


@prepared
def _actions_in(run_ids: list[UUID]) -> QuerySet[Action]:
    rows = Action.objects.filter(among("run_id", run_ids))
    return rows.select_related("requester", "tool__connector").order_by("created_at")
