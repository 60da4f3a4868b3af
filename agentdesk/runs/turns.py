"""One run as a viewer may see it, under their rights of today."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.utils.functional import cached_property

from agentdesk.chat.models import Conversation, Run, RunStatus, Step, StepStatus
from agentdesk.core import snapshot
from agentdesk.core.models import User
from agentdesk.core.rows import select
from agentdesk.core.sentences import say
from agentdesk.planning.model_planner.answers import renumbered
from agentdesk.planning.tables import as_described_in
from agentdesk.runs import derivation, progress
from agentdesk.runs.run_state import RunState
from approvals.display.cards import Card, card_of
from approvals.display.presentation import ActionView, Viewer
from approvals.gate.disclosure import consent
from approvals.models import Action, Status
from approvals.policy.rights import with_parties
from approvals.text import wording
from approvals.text.masking import leaves
from retrieval import citations
from retrieval.answers import Grounding
from retrieval.models import Passage

ON_RECORD = "[On record]"
_LIKE_THE_MARK = re.compile(r"(?im)[*_]*\\?\[\W*on\W+record\W*?\][*_:]*|^[\s*_#-]*on\W+record[*_ ]*:[*_]*")
UNDONE = "undone"


@dataclass(frozen=True)
class Citation:
    shown: citations.Shown
    added_at: datetime
    standing: citations.Standing


@dataclass(frozen=True)
class Answer:
    step: Step
    text: str
    citations: list[Citation]
    record: Sequence[str] = ()
    """What the record says of it, to be shown apart from its words."""


@dataclass(frozen=True)
class Record:
    step: Step
    title: str
    table: str
    """Markdown."""
    opening: str = ""
    """The sentence with which the reply leads up to the table."""

    @property
    def card(self) -> Card:
        return card_of("", self.step.value, self.step.value)


@dataclass(frozen=True)
class Rollback:
    step: Step
    reason: str
    undone: list[str]
    not_undone: list[str]

    @property
    def advice(self) -> str:
        if self.step.status == StepStatus.UNDOING:
            return say("record.being_undone")
        return say("record.changes_stand" if self.not_undone else "record.start_again")


class CitedPassages:
    """What a viewer may see of the passages that some turns cite, read once for all of them."""

    def __init__(self, user: User, steps: Sequence[Step]) -> None:
        self.user = user
        self._cited = [pk for step in steps if step.kind == "answer" for pk in step.passage_ids]

    def citation(self, passage_id: int) -> Citation:
        return Citation(self._shown[passage_id], self._added[passage_id], self._standing[passage_id])

    @cached_property
    def _shown(self) -> dict[int, citations.Shown]:
        return {each.passage_id: each for each in citations.show(viewer=self.user, passage_ids=self._cited)}

    @cached_property
    def _standing(self) -> dict[int, citations.Standing]:
        return citations.standing(self._cited)

    @cached_property
    def _added(self) -> dict[int, datetime]:
        return dict(Passage.objects.filter(pk__in=self._cited).values_list("pk", "version__created_at"))


class TurnView:
    def __init__(self, state: RunState, actions: list[Action], rights: derivation.Rights, cited: CitedPassages) -> None:
        self.run, self.state, self.rights, self.cited = state.run, state, rights, cited
        self.withheld = not rights.allow_run(state)
        """Nothing that the run wrote may be shown, or sent to a model."""
        self.actions: list[ActionView] = [rights.viewer.view(each) for each in actions if rights.viewer.sees(each)]

    @cached_property
    def answers(self) -> list[Answer]:
        steps = self._done("answer")
        if self.withheld:
            unseen = [step for step in self.state.steps if step.kind in ("ask", "compose") or step.is_offer]
            return [Answer(step, say("record.withheld"), []) for step in (steps or unseen)[:1]]
        return [
            Answer(
                step, unmarked(step.value), list(map(self.cited.citation, step.passage_ids)), step.detail.splitlines()
            )
            for step in steps
        ]

    @property
    def status(self) -> str:
        """`waiting` is kept for waiting on a person, so that a program that polls knows when to stop."""
        executing = any(view.action.status in (Status.APPROVED, Status.EXECUTING) for view in self.actions)
        moves = self.run.status == RunStatus.WAITING and not self.run.held and (executing or self.run.due_at)
        return RunStatus.RUNNING if moves else self.run.status

    @property
    def answers_beside_cards(self) -> list[Answer]:
        """Without the tables that record cards show, or the words that led to a form that is gone."""
        forms = [step for step in self.state.children(None) if step.is_offer]
        if (
            forms
            and not self.withheld
            and not any(step.is_open or step.is_open_offer for step in forms)
            and not self.citations
        ):
            return []
        found = []
        for answer in self.answers:
            text = answer.text
            for record in self.records:
                before, table, after = f"\n\n{text}\n\n".partition(f"\n\n{record.table}\n\n")
                text = "\n\n".join([before.rpartition("\n\n")[0], after]).strip() if table else text
            found += [replace(answer, text=text)] if text else []
        if found and (last := found[-1]).step.round == self.run.round and not self.state.playbook_of(last.step):
            found[-1] = replace(last, record=[*last.record, *self._not_done])
        return found

    @property
    def _not_done(self) -> list[str]:
        """The cards stand above a model's closing words, which must not be the last that is read of them."""
        acted = {step.action_id for step in self.state.steps if step.action and not step.is_offer and not step.is_open}
        views = [view for view in self.actions if view.action.pk in acted and view.action.writes]
        undone = [view for view in views if view.action.status != Status.SUCCEEDED or view.doubts]
        return [f"{view.told.title}: {view.told.outcome}" for view in undone]

    @property
    def answer(self) -> str:
        """The whole reply as one text. What became of each action comes from its row, under a mark of its own."""
        parts, cited = [], 0
        for answer in self.answers:
            parts.append(_numbered_from(cited, answer))
            parts += [f"{ON_RECORD} {line}" for line in answer.record]
            cited += len(answer.citations)
        parts += [unmarked(step.filled["question"]) for step in self.questions]
        parts += [f"{ON_RECORD} {step.title}: {step.detail}" for step in self.closed_forms]
        for view in self.actions:
            parts.append(f"{ON_RECORD} {view.told.title}: {view.standing}")
            if view.may_confirm:  # A summary cuts long text short, and all of it would leave.
                parts += view.told.cautions
                leaving = dict(consent.departures(view.action))
                parts += [f"{each.label}: {each.text}" for each in view.arguments if each.name in leaving]
        for rollback in self.rollbacks:
            stopped = [ON_RECORD, say("card.stopped"), rollback.reason, rollback.advice]
            parts.append(" ".join(filter(None, stopped)))
            parts += [
                *(say("record.undone", change=line) for line in rollback.undone),
                *(say("record.not_undone", change=line) for line in rollback.not_undone),
            ]
        return "\n\n".join(filter(None, [*parts, *self.problems]))

    @property
    def citations(self) -> list[Citation]:
        return [citation for answer in self.answers for citation in answer.citations]

    @property
    def grounding(self) -> str | None:
        """A playbook claims nothing itself, so its reply counts as an answer if it cites."""
        if self.withheld or not self.answers:
            return None
        return self.run.grounding or (Grounding.ANSWERED if self.citations else None)

    @cached_property
    def records(self) -> list[Record]:
        """A playbook's reads are its working, and show in its timeline only."""
        found = (self.record_of(step) for step in self.state.steps if not self.state.playbook_of(step))
        return list(filter(None, found))

    @property
    def offers(self) -> list[Step]:
        may_submit = self.rights.is_owner and not self.withheld
        return [step for step in self.state.steps if step.is_open_offer] if may_submit else []

    @property
    def closed_forms(self) -> list[Step]:
        closed = [step for step in self.state.steps if step.is_offer and step.status == StepStatus.SKIPPED]
        return [step for step in closed if step.filled and not self.withheld]

    @property
    def goal(self) -> str:
        return "" if self.withheld else self.run.goal

    @property
    def choices(self) -> list[dict[str, str]]:
        return [] if self.withheld else list(self.run.choices)

    @cached_property
    def outline(self) -> list[dict[str, Any]]:
        """Each step, with the words that a planner chose for it. A playbook's were chosen for staff."""
        steps = [step for step in self.state.descendants(None) if not step.is_playbook]
        return [
            {"step": step, "id": f"step_{place}", "title": progress.plain_title(step), "status": self._status_of(step)}
            if self.withheld or (self.rights.viewer.user.is_customer and self.state.playbook_of(step))
            else {"step": step, "id": step.name, "title": step.title, "status": self._status_of(step)}
            for place, step in enumerate(steps, 1)
        ]

    @property
    def questions(self) -> list[Step]:
        asked = [step for step in self.state.steps if step.kind == "ask" and step.filled and not self.withheld]
        return [step for step in asked if step.status == StepStatus.WAITING]

    @property
    def reports(self) -> list[Step]:
        return [step for step in self._done("compose") if step.filled["filename"] and not self.withheld]

    @property
    def rollbacks(self) -> list[Rollback]:
        playbooks = [step for step in self.state.steps if step.is_playbook]
        return [self._rollback(step) for step in playbooks if step.status in (StepStatus.UNDOING, StepStatus.FAILED)]

    @property
    def warnings(self) -> list[str]:
        notes = [note for step in self.state.steps for note in step.notes]
        return [] if self.withheld else list(dict.fromkeys([*self.run.notices, *notes]))

    @property
    def problems(self) -> list[str]:
        """What went wrong that no answer, card or rollback speaks of."""
        last = [step for step in self.state.children(None) if step.round == self.run.round and not self.withheld]
        unsaid = [step.detail for step in last if step.went_wrong and not step.action_id and not step.is_playbook]
        stopped = say("record.you_stopped") if self.run.status == RunStatus.CANCELLED else ""
        return list(filter(None, [*unsaid, self.run.error, stopped]))

    @property
    def may_be_rated(self) -> bool:
        return bool(self.answers) and not any(step.is_offer or step.kind == "hand_over" for step in self.state.steps)

    @cached_property
    def planned(self) -> list[Step]:
        """The steps that a timeline has lines for."""
        steps = self.state.descendants(None)
        return [step for step in steps if step.kind != "answer" and not step.is_offer and not step.is_playbook]

    @property
    def has_timeline(self) -> bool:
        """A plan has none if it is so short that the reply shows all of it."""
        is_long = len(self.planned) > 1 and any(step.kind not in ("search", "manage") for step in self.planned)
        is_worth_one = is_long or any(step.is_playbook for step in self.state.steps)
        return is_worth_one and (self.rights.is_owner or not self.withheld)

    def record_of(self, step: Step) -> Record | None:
        return self._record(step) if step.is_live_read and (not self.withheld or self._stands_alone(step)) else None

    def _status_of(self, step: Step) -> str:
        """A step's row stays `done` when its write is undone, since later steps were worked out from its result."""
        if step.status != StepStatus.DONE:
            return step.status
        if step.repeats:
            turns = {self._status_of(each) for each in self.state.children(step)}
            return UNDONE if UNDONE in turns and StepStatus.DONE not in turns else step.status
        is_undone = any(view.action.pk == step.action_id and view.told.is_undone for view in self.actions)
        return UNDONE if is_undone else step.status

    def _record(self, read: Step) -> Record:
        title = wording.past_summary(read.filled["tool"], read.filled["arguments"])
        said = "\n\n".join([*(each.text for each in self.answers), ""])
        table = as_described_in(said, read.value)
        before, found, _ = said.partition(f"\n\n{table}\n\n")
        opening = before.rpartition("\n\n")[2] if found else ""
        return Record(read, title, table, "" if opening.startswith("**") else opening)

    def _rollback(self, playbook: Step) -> Rollback:
        """Where its own words are withheld, the actions' rows still tell which writes stand."""
        result, views = playbook.result, {view.action.key: view for view in self.actions}
        writes = [views[key] for key in result.get("seen", []) if key in views]
        undone = [view.summary for view in writes if view.is_undone]
        standing = [view.summary for view in writes if not view.is_undone]
        if self.withheld:
            return Rollback(playbook, "", undone, standing)
        # A person may since have undone what the rollback could not.
        since = [f"{summary.rstrip('.')}." for summary in undone if summary not in standing]
        left = [line for line in result.get("not_undone", []) if not line.startswith(tuple(since))]
        stored = result.get("undone", [])
        return Rollback(playbook, playbook.detail, [*stored, *(line for line in since if line not in stored)], left)

    def _stands_alone(self, read: Step) -> bool:
        """A read by the user's own words owes nothing to the rest of its turn."""
        is_typed = all(str(each).casefold() in self.run.text.casefold() for each in leaves(read.filled["arguments"]))
        return is_typed and self.rights.allow(derivation.of_step(self.state, read))

    def _done(self, kind: str) -> list[Step]:
        steps = [step for step in self.state.steps if step.kind == kind and not step.repeats]
        return [step for step in steps if step.status == StepStatus.DONE]


def _numbered_from(cited: int, answer: Answer) -> str:
    """Each answer counts its citations from 1, and a turn lists those of all its answers as one."""
    numbers = range(cited + 1, cited + len(answer.citations) + 1)
    return renumbered(answer.text, numbers) if cited and numbers else answer.text


def unmarked(text: str) -> str:
    """A planner's words must not pass for the record's."""
    return _LIKE_THE_MARK.sub("The agent says:", text)


@snapshot.pinned()
def turns_of(user: User, conversation: Conversation, runs: Sequence[Run]) -> list[TurnView]:
    if not runs:
        return []
    by_id = {run.pk: run for run in runs}
    steps: dict[Any, list[Step]] = defaultdict(list)
    actions: dict[Any, list[Action]] = defaultdict(list)
    loaded = select(Action, "run_id = ANY(%s) ORDER BY created_at", [list(by_id)])
    by_key = {action.pk: with_parties(action) for action in loaded}
    for step in select(Step, "run_id = ANY(%s) ORDER BY id", [list(by_id)]):
        if step.action_id in by_key:
            step.action = by_key[step.action_id]
        step.run = by_id[step.run_id]
        steps[step.run_id].append(step)
    for action in by_key.values():
        actions[action.run_id].append(action)
    for run_id, found in actions.items():
        replaced = {action.replaces_id for action in found}
        actions[run_id] = [each for each in found if not (each.pk in replaced and consent.was_asked_first(each))]
    for run in runs:
        run.conversation = conversation
    states, rights = [RunState(run, steps[run.pk]) for run in runs], derivation.Rights(Viewer(user), conversation)
    rights.expect(states, [action for found in actions.values() for action in found])
    cited = CitedPassages(user, [step for state in states for step in state.steps])
    return [TurnView(state, actions[state.run.pk], rights, cited) for state in states]
