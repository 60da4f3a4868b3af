"""The form of a trial run, and its outcome in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from agentdesk.admin import requesters
from agentdesk.admin.playbooks import order
from agentdesk.admin.playbooks.cards import Plan, choice
from agentdesk.admin.playbooks.schedules import people
from agentdesk.chat.models import Playbook, Step, StepStatus
from agentdesk.core.errors import Forbidden, InvalidInput
from agentdesk.core.models import User
from agentdesk.runs.playbooks.trial import Remarks, Trial
from approvals.contract.spec import contract_of
from approvals.display import cards
from approvals.forms.arguments import ArgumentsForm
from approvals.models import Action, Status
from approvals.models.actions import WAITING
from approvals.policy import reviewers
from connectors.forms import Text

_WOULD: dict[str, tuple[str, str]] = {
    Status.APPROVED: ("success", "Would run at once"),
    Status.AWAITING_CONFIRMATION: ("info", "Would need confirming"),
    Status.AWAITING_REVIEW: ("info", "Would need review"),
    Status.DRAFTED: ("warning", "Would be a draft"),
}
_DONE = {
    "call": "Read",
    "require": "Holds",
    "form": "Would be offered",
    "hand_over": "Would hand over",
    "ask": "Answered",
    "answer": "Would say",
}
_MOST_NAMED = 12


@dataclass(frozen=True)
class Line:
    step: Step
    remarks: Remarks
    tone: str
    status: str
    why: str = ""
    text: str = ""
    record: cards.Card | None = None
    reviewers: list[str] | None = None
    """None when no review is needed."""


@dataclass(frozen=True)
class Outcome:
    tone: str
    headline: str
    notes: list[str]
    lines: list[Line]


class TrialForm(forms.Form):
    outcome: Outcome | None = None

    def __init__(self, data: Mapping[str, Any], plan: Plan) -> None:
        self.sent = data if isinstance(data, QueryDict) and "trial-as" in data else None
        super().__init__(self.sent, prefix="trial", use_required_attribute=False, label_suffix="")
        self.fields["as"] = choice({"": "Choose…", **requesters.outsiders(), **people()}, "")
        self.fields["as"].label, self.fields["as"].required = "Run it as", False
        self.fields["attributes"] = requesters.Attributes()
        self.questions = {f"answer-{step['id']}": step for step in plan.steps if step["do"] == "ask"}
        for name, step in self.questions.items():
            self.fields[name] = Text(label=f"Their answer to “{order.title_of(step)}” (optional)", required=False)
        self.inputs = ArgumentsForm(self.sent, schema=plan.inputs, prefix="trial-input")

    def answer_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.questions]

    def run(self, playbook: Playbook, actor: User) -> None:
        if not self.is_valid():
            return
        if (user := requesters.chosen(self.cleaned_data["as"] or "", self.cleaned_data["attributes"])) is None:
            self.add_error("as", "Choose a person.")
            return
        trial = Trial(playbook, user=user, actor=actor)
        if currency := trial.currency_of(self.inputs.arguments()):
            self.inputs = ArgumentsForm(self.sent, schema=playbook.inputs, prefix="trial-input", currency=currency)
        if not self.inputs.is_valid():
            return
        answers = {step["id"]: self.cleaned_data[name] for name, step in self.questions.items()}
        try:
            trial.walk(self.inputs.arguments(), answers)
            self.outcome = _outcome(trial)
        except InvalidInput as refusal:
            self.inputs.blame(refusal)
        except Forbidden as refusal:
            self.add_error("as", str(refusal))


def _outcome(trial: Trial) -> Outcome:
    started = trial.steps[0]
    lines = [_line(trial, step) for step in trial.descendants(started) if not (step.repeats and trial.children(step))]
    failure = next((line.step for line in lines if line.step.went_wrong and not line.step.spec.optional), None)
    if failure:
        return Outcome("danger", f"It would stop at “{failure.title}”.", list(_undoing(trial)), lines)
    if any(line.status in ("Not known yet", "Withheld") for line in lines):
        return Outcome("warning", "Nothing would stop it, as far as the trial can tell.", [], lines)
    waits = any(line.remarks.view.action.status in WAITING for line in lines if line.remarks.view)
    return Outcome("success", f"It would run to the end{', once people have agreed' * waits}.", [], lines)


def _undoing(trial: Trial) -> Iterator[str]:
    for step in reversed(trial.steps):
        if (tool := trial.written_tool(step)) and trial.remarks[step.pk].unknown:
            fate = "would then be undone" if contract_of(tool).undo else "cannot be undone, so it would stand"
            yield f"“{step.title}” {fate}."


def _line(trial: Trial, step: Step) -> Line:
    remarks = trial.remarks[step.pk]
    action = remarks.view.action if remarks.view else None
    if step.status == StepStatus.SKIPPED and not remarks.unknown:
        return Line(step, remarks, "", "Not reached" if step.detail else "Skipped")
    if step.went_wrong:
        status = "Would be denied" if step.status == StepStatus.DENIED else "Would fail"
        goes_on = " The playbook would go on without it." * step.spec.optional
        return Line(step, remarks, "danger", status, f"{step.cause or step.detail}{goes_on}")
    if action and action.writes and action.status in _WOULD:
        return Line(step, remarks, *_WOULD[action.status], reviewers=_reviewers(action))
    if remarks.unknown:
        return Line(step, remarks, "", "Withheld" if remarks.is_withheld else "Not known yet", remarks.unknown)
    value = step.filled.get("arguments") if step.kind == "form" else step.value
    if step.kind == "search" and not step.repeats:
        value = value["quote"] or "No passage answers this."
    record = cards.card_of("", value, value) if value is not None and not isinstance(value, str) else None
    text = value if isinstance(value, str) else ""
    return Line(
        step, remarks, "success", _DONE.get(step.kind, "Done"), "", text, None if step.kind == "require" else record
    )


def _reviewers(action: Action) -> list[str] | None:
    found = reviewers.possible_reviewers(action).order_by("username")[:_MOST_NAMED]
    return [person.display_name for person in found] if action.requirements else None
