"""A tool's checks and its changes: lists whose items each hold a builder."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.forms.renderers import get_default_renderer
from django.utils.html import format_html, format_html_join

from agentdesk.admin.builder.widgets import Condition, Value, Wording, settled
from agentdesk.admin.forms.fields import Conditions, Named, Pairs
from approvals.contract.paths import PATH
from approvals.policy.conditions.fields import Field
from connectors.forms import Text


class _Items(Pairs):
    template_name = "admin/builder/list.html"

    def __init__(self, noun: str, headings: Sequence[str]) -> None:
        super().__init__(headings)
        self.noun = noun

    def draw(self, name: str, left: str, right: str) -> tuple[str, str]:
        raise NotImplementedError

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        def item(left: str, right: str) -> list[tuple[str, str]]:
            return list(zip(self.headings, self.draw(name, left, right), strict=True))

        return {"noun": self.noun, "items": [item(*row) for row in value or []], "blank": item("", "")}

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[tuple[str, str]]:
        rows = [(settled(left), settled(right)) for left, right in super().value_from_datadict(data, files, name)]
        return [row for row in rows if any(row)]


def _drawn(field: Text, name: str, text: str, label: str) -> str:
    widget: forms.Widget = field.widget
    return widget.render(name, text, {"aria-label": label}, renderer=get_default_renderer())


class _CheckItems(_Items):
    def __init__(self, fields: Sequence[Field], earlier: Mapping[str, str]) -> None:
        super().__init__("check", ("It goes ahead only if", "Otherwise people are told"))
        self.condition, self.message = Condition(fields=fields, earlier=earlier), Wording(fields=fields)

    def draw(self, name: str, left: str, right: str) -> tuple[str, str]:
        condition = _drawn(self.condition, f"{name}-left", left, "Condition")
        return condition, _drawn(self.message, f"{name}-right", right, "Message")


class Checks(Conditions):
    def __init__(self, *, fields: Sequence[Field], earlier: Mapping[str, str]) -> None:
        super().__init__(widget=_CheckItems(fields, earlier))

    def to_python(self, value: Any) -> Any:
        for number, (that, _) in enumerate(value or [], 1):
            _finished(that, f"Check {number}", "Give it a condition, or remove it.")
        return super().to_python(value)


class _ChangeItems(_Items):
    def __init__(self, fields: Sequence[Field]) -> None:
        super().__init__("change", ("This field", "Becomes"))
        self.fields = fields
        recorded = {field.path.removeprefix("state."): field for field in fields if field.path.startswith("state.")}
        self.targets = {path: field for path, field in recorded.items() if PATH.fullmatch(path)}

    def draw(self, name: str, left: str, right: str) -> tuple[str, str]:
        labels = {"": "Choose a field…", **{path: field.label for path, field in self.targets.items()}}
        labels.setdefault(left, left)
        options = format_html_join(
            "",
            '<option value="{}"{}>{}</option>',
            ((path, " selected" * (path == left), labels[path]) for path in labels),
        )
        picker = format_html('<select name="{}-left" aria-label="Changed field" data-aims>{}</select>', name, options)
        value = Value(fields=self.fields, target=self.targets.get(left))
        return picker, _drawn(value, f"{name}-right", right, "New value")


class Changes(Named):
    def __init__(self, *, fields: Sequence[Field]) -> None:
        super().__init__()
        self.widget = _ChangeItems(fields)

    def to_python(self, value: Any) -> Any:
        paths = [path for path, _ in value or []]
        for number, (path, source) in enumerate(value or [], 1):
            if not path or paths.index(path) < number - 1:
                raise ValidationError(f"Change {number}: Choose a field that no other change has.")
            _finished(source, f"Change {number}", "Say what it becomes, or remove it.")
        return super().to_python(value)


def _finished(text: str, place: str, if_empty: str) -> None:
    try:
        if not Value(fields=()).to_python(text):
            raise ValidationError(if_empty)
    except ValidationError as error:
        raise ValidationError(format_html("{}: {}", place, error.message)) from None
