"""What the cards of inputs, steps and schedules have in common."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict

from agentdesk.admin.playbooks.order import Written
from agentdesk.core import controls
from approvals.models import Agent
from connectors.forms import Text

REDRAWS = {"data-redraws": ""}
"""For a control that decides which other fields there are."""


@dataclass
class Plan:
    """The parts of a playbook that have cards, as they stand on the page."""

    agent: Agent | None
    inputs: dict[str, Any] = field(default_factory=dict)
    steps: list[Written] = field(default_factory=list)
    schedules: list[dict[str, Any]] = field(default_factory=list)

    @property
    def properties(self) -> dict[str, Any]:
        return dict(self.inputs.get("properties", {}))


class Card(forms.Form):
    """Only an open card has fields, and it changes only the keys whose fields were edited."""

    key: ClassVar[str]
    """The part of the playbook that it belongs to."""
    name: str
    """Tells it from the others of its part, wherever it is moved."""
    written: dict[str, Any]
    """What is stored of it."""
    icon: str
    heading: str
    tone = hint = ""
    is_new = False
    """It has just been added, so it takes the focus."""

    def __init__(self, plan: Plan, place: int, data: QueryDict | None = None) -> None:
        super().__init__(data, prefix=f"{self.key}-{place}", use_required_attribute=False, label_suffix="")
        self.plan, self.place, self.is_open = plan, place, False
        self.folded: list[str] = []
        """The fields under "More options"."""
        self.needed: list[str] = []
        """Those that must be filled in before the playbook is saved."""
        self.notices: list[str] = []

    @property
    def summary(self) -> str:
        raise NotImplementedError

    @classmethod
    def count(cls, plan: Plan) -> int:
        return len(getattr(plan, cls.key))

    @classmethod
    def can_show(cls, value: Any) -> bool:
        """Whether what was written as YAML has the shape that the cards need."""
        raise NotImplementedError

    @classmethod
    def insert(cls, plan: Plan, place: int, kind: str) -> None:
        raise NotImplementedError

    def remove(self) -> None:
        """Raises Conflict if something else uses it."""
        raise NotImplementedError

    def add_fields(self) -> None:
        raise NotImplementedError

    def apply(self, edited: dict[str, Any]) -> None:
        raise NotImplementedError

    def field_at(self, path: tuple[str | int, ...]) -> str:
        """The name of the field for a place inside what is stored."""
        return str(path[0]) if path else ""

    def open(self) -> None:
        if not self.is_open:
            self.is_open = True
            self.add_fields()

    def add(self, name: str, label: str, new: forms.Field, value: Any, hint: str = "", *, needed: bool = False) -> None:
        new.label, new.help_text, new.required = label, hint, False
        self.fields[name], self.initial[name] = new, new.shown(value) if isinstance(new, Text) else value
        self.needed += [name] if needed else []

    def edited(self) -> dict[str, Any]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if self._is_edited(self[name])}

    def _is_edited(self, bound: forms.BoundField) -> bool:
        widget = bound.field.widget
        if widget.value_omitted_from_data(self.data, {}, bound.html_name):
            return False
        return bool(controls.comparable(widget, bound.data) != controls.comparable(widget, controls.as_sent(bound)))

    def complain(self, name: str, message: str) -> None:
        """Beside the field if there is one, and else at the top of the card."""
        self.open()
        self.cleaned_data = {}
        self.add_error(name if name in self.fields else None, message)

    def require_needed(self) -> None:
        opened = type(self)(self.plan, self.place)
        opened.open()
        for name in opened.needed:
            if opened.initial[name] in (None, "", []) and name not in self.errors:
                self.complain(name, "Fill this in.")

    def keep_refused(self, sent: "Card") -> None:
        """Show again what could not be read."""
        for name, messages in sent.errors.items():
            self.complain(name, " ".join(map(str, messages)))
            if name in self.fields:
                self.initial[name] = sent[name].data

    def usual_fields(self) -> list[forms.BoundField]:
        return [each for each in self if each.name not in self.folded]

    def folded_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.folded]

    def is_unfolded(self) -> bool:
        return any(each.errors or (each.initial and each.name != "after") for each in self.folded_fields())


def choice(options: Mapping[str, str], current: Any, attrs: Mapping[str, str] | None = None) -> Text:
    """What is stored stays on offer even if it is none of the options."""
    offered = {**options, **({} if not current or current in options else {current: current})}
    return Text(widget=forms.Select(dict(attrs or {}), choices=list(offered.items())))


def put(target: dict[str, Any], key: str, value: Any) -> None:
    if value is None or value is False or value in ("", [], {}):
        target.pop(key, None)
    else:
        target[key] = value


def unused(name: str, taken: Collection[str]) -> str:
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if each not in taken)
