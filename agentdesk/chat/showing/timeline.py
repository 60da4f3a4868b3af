"""A plan as one timeline: how the whole stands, and a line for each step with its cards folded in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.template.defaultfilters import pluralize
from django.utils.functional import cached_property

from agentdesk.chat.models import RunStatus, Step, StepStatus
from agentdesk.chat.showing import marks
from agentdesk.chat.showing.marks import Mark
from agentdesk.runs import progress
from agentdesk.runs.playbooks import naming
from agentdesk.runs.turns import Answer, Record, TurnView, unmarked
from approvals.display.presentation import ActionView
from approvals.models import Status

# Of several marks, the first of these speaks for all.
_OPEN = ("yours", "stuck", "unknown", "undoing", "waiting", "working")
_NEEDS_A_LOOK = ("yours", "stuck", "unknown", "wrong", "doubted", "stands")


class Line:
    def __init__(self, plan: "Timeline", step: Step) -> None:
        turn = self.turn = plan.turn
        self.step = step
        self.turns = [Line(plan, each) for each in turn.state.children(step) if not each.is_playbook]
        self.actions = plan.actions_of(step)
        """Its action, any that this replaced, and their undos, oldest first."""
        self.action = next((view for view in reversed(self.actions) if self._is_its_own(view)), None)
        self.record: Record | None = turn.record_of(step)
        self.is_question = step.kind == "ask" and bool(step.filled) and not turn.withheld
        self.is_report = step in turn.reports
        self._is_left_standing = self.action is not None and self.action.action.key in plan.rolled_back

    @cached_property
    def mark(self) -> Mark:
        if self.turns:
            return _of_several([line.mark for line in self.turns])
        if self.step.repeats and self.step.status == StepStatus.DONE:
            return marks.NOT_NEEDED
        if self.action is None:
            mark = marks.of_step(self.step)
            return marks.YOURS if mark == marks.THEIRS and self.turn.rights.is_owner else mark
        if any(map(_is_asked_about, self.actions)):
            return marks.YOURS
        return self._after_undos(self.action)

    @property
    def title(self) -> str:
        """One turn of a repeated step, like a step that nobody named, goes by what it is about."""
        plain = progress.plain_title(self.step)
        is_unnamed = self.step.written.get("title", "") in ("", plain)
        if self._about and (self.step.index is not None or self.turn.withheld or is_unnamed):
            return self._about
        return plain if self.turn.withheld else self.step.title

    @property
    def detail(self) -> str:
        if self.turns:
            return count_of(self.turns)
        if self.action:
            return "" if self._about == self.title else self._about
        if self.is_question:
            return unmarked(self.step.filled["question"])
        is_told = self.step.status == StepStatus.PENDING or self.step.went_wrong
        return self.step.detail if is_told and not self.turn.withheld else ""

    @property
    def cautions(self) -> list[str]:
        """What folding must not hide."""
        own = (each for view in self.actions for each in (view.told.cautions if view.is_own else view.warnings))
        return list(dict.fromkeys([*own, *(each for line in self.turns for each in line.cautions)]))

    @property
    def is_unchecked(self) -> bool:
        return any(view.is_unchecked for view in self.actions) or any(line.is_unchecked for line in self.turns)

    @property
    def opens(self) -> str:
        """Why it is open by itself. The page opens it again whenever this changes."""
        if self.turns:
            return " ".join(filter(None, (line.opens for line in self.turns)))
        if self.mark.key in _NEEDS_A_LOOK:
            return f"{self.step.pk}:{self.mark.key}:{len(self.actions)}"
        is_the_reply = self.record and any(self.record.table in answer.text for answer in self.turn.answers)
        return f"{self.step.pk}:reply" if is_the_reply or self.is_report else ""

    @property
    def cards(self) -> list[Any]:
        own = [self.step] if self.is_question or self.is_report else [self.record] if self.record else []
        return [*own, *self.actions, *(card for line in self.turns for card in line.cards)]

    @property
    def leaves(self) -> list["Line"]:
        return self.turns or [self]

    @property
    def _about(self) -> str:
        if self.action:
            return self.action.told.title
        return self.record.title if self.record and not self.turn.state.playbook_of(self.step) else ""

    def _is_its_own(self, view: ActionView) -> bool:
        return view.action.undoes_id == self.actions[0].action.undoes_id

    def _undo_of(self, view: ActionView) -> ActionView | None:
        return next((each for each in reversed(self.actions) if each.action.undoes_id == view.action.pk), None)

    def _after_undos(self, view: ActionView) -> Mark:
        own, undo = marks.of_action(view), self._undo_of(view)
        if undo is None:
            return marks.NOT_UNDONE if self._is_left_standing and view is self.action and own == marks.DONE else own
        undoing = self._after_undos(undo)
        if undoing.key in ("yours", "stuck", "unknown", "doubted"):
            return undoing
        if undoing.key in _OPEN:
            return marks.UNDOING
        if undoing == marks.UNDONE:
            return marks.DONE
        return own if view.is_undone else marks.NOT_UNDONE


class Timeline:
    def __init__(self, turn: TurnView) -> None:
        self.turn = turn
        self.playbooks = [step for step in turn.state.steps if step.is_playbook]
        self.rollbacks = turn.rollbacks
        self.rolled_back = {key for step in self.playbooks for key in step.result.get("seen", [])}
        self._views = {view.action.pk: view for view in turn.actions}
        self._families: dict[UUID, list[ActionView]] = defaultdict(list)
        for view in turn.actions:
            self._families[self._first_of(view.action.pk)].append(view)
        self.lines = [Line(self, step) for step in turn.planned if step.index is None]

    def actions_of(self, step: Step) -> list[ActionView]:
        return self._families.pop(self._first_of(step.action_id), []) if step.action_id else []

    def holds(self, thing: Any) -> bool:
        return thing in self._cards

    @property
    def title(self) -> str:
        turn = self.turn
        if len(self.playbooks) != 1:
            return turn.goal or "Plan"
        [started] = self.playbooks
        return progress.plain_title(started) if turn.withheld else naming.of_run(turn.state, started, turn.rights)

    @cached_property
    def answer(self) -> Answer | None:
        """The closing words of a playbook that went through. After an undo or a doubt they sum up nothing."""
        answers = [each for each in self.turn.answers_beside_cards if self.turn.state.playbook_of(each.step)]
        whole = _of_several([line.mark for line in self._leaves])
        went_through = whole in (marks.DONE, marks.PARTLY_DONE, marks.NOT_NEEDED) and not self.rollbacks
        return answers[-1] if answers and went_through else None

    @property
    def count(self) -> str:
        return count_of(self.lines)

    @cached_property
    def mark(self) -> Mark:
        run, whole = self.turn.run, _of_several([line.mark for line in self._leaves])
        if run.held:
            return replace(marks.STOPPED, words="Paused")
        if whole.key in _OPEN:
            return whole
        if run.is_unfinished:
            return marks.UNDER_WAY
        if run.status != RunStatus.FINISHED or self.rollbacks:
            return marks.STOPPED if run.status == RunStatus.CANCELLED else replace(marks.FAILED, words="Stopped")
        changes = {line.mark for line in self._leaves if line.action and line.action.action.writes}
        return marks.UNDONE if changes == {marks.UNDONE} else marks.DONE if whole == marks.NOT_NEEDED else whole

    @property
    def standing(self) -> str:
        """What it waits for, or what it has left behind."""
        if waiting := [line for line in self._leaves if line.mark.key == self.mark.key and line.mark.key in _OPEN]:
            first, more = waiting[0], len(waiting) - 1
            view = next((each for each in reversed(first.actions) if each.action.is_open), None)
            title = view.told.title if view and view is not first.action else first.title
            needs = view.told.reviews_needed if view and view.action.status == Status.AWAITING_REVIEW else ""
            return f"{title}{f', and {more} more' if more else ''}. {needs}".strip()
        if self.turn.run.status != RunStatus.CANCELLED:
            return ""
        made = [line for line in self._leaves if line.action and line.action.action.writes]
        made = [line for line in made if line.action and line.action.action.status == Status.SUCCEEDED]
        if left := sum(line.mark != marks.UNDONE for line in made):
            return f"{left} change{pluralize(left)} still stand{pluralize(left, 's,')}."
        return "What it had changed has been undone." if made else ""

    @property
    def may_start_again(self) -> bool:
        turn = self.turn
        has_stopped = len(self.playbooks) == 1 and self.playbooks[0].went_wrong and not turn.run.is_unfinished
        return has_stopped and turn.rights.is_owner and not turn.withheld

    @cached_property
    def _leaves(self) -> list[Line]:
        return [leaf for line in self.lines for leaf in line.leaves]

    @cached_property
    def _cards(self) -> list[Any]:
        return [self.answer, *self.rollbacks, *(card for line in self.lines for card in line.cards)]

    def _first_of(self, action_id: UUID) -> UUID:
        view = self._views.get(action_id)
        before = view and (view.action.undoes_id or view.action.replaces_id)
        return self._first_of(before) if before and before in self._views else action_id


def count_of(lines: Sequence[Line]) -> str:
    keys = [line.mark.key for line in lines]
    needed = len(keys) - keys.count("skipped")
    parts = [f"{keys.count('done')} of {needed} done"] if needed else []
    others = {"doubted": "not verified", "undone": "undone", "stands": "not undone", "skipped": "not needed"}
    return ", ".join([*parts, *(f"{keys.count(key)} {words}" for key, words in others.items() if key in keys)])


def _is_asked_about(view: ActionView) -> bool:
    action = view.action
    last = action.comments.last() if view.is_own and action.is_open else None
    return last is not None and last.is_question


def _of_several(several: Sequence[Mark]) -> Mark:
    by_key = {mark.key: mark for mark in reversed(several) if mark != marks.NOT_NEEDED}
    if found := next((by_key[key] for key in (*_OPEN, "doubted", "stands") if key in by_key), None):
        return found
    if len(by_key) < 2:
        return next(iter(by_key.values()), marks.NOT_NEEDED)
    if "pending" in by_key:
        return marks.UNDER_WAY
    if "done" in by_key:
        return marks.PARTLY_UNDONE if "undone" in by_key else marks.PARTLY_DONE
    return by_key.get("wrong") or by_key.get("undone") or marks.STOPPED
