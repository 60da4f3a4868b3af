"""Fields that turn what was typed into an entry's value, or None. Judging that value is the section's job."""

import json
from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from agentdesk.admin.forms.widgets import Area, Checkboxes, Pairs
from agentdesk.admin.marking import with_code
from agentdesk.core.values import clean
from agentdesk.workspace import decoding, reading, writing
from agentdesk.workspace.problems import InvalidWorkspace, Problem

CODE = {"class": "code", "spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}


def _text(value: Any) -> str:
    """A browser sends every line end as CRLF, which must not count as an edit."""
    return decoding.tidy(str(value or "")).strip()


class EntryField(forms.Field):
    def shown(self, value: Any) -> Any:
        """A saved value as the widget takes it."""
        return value

    def clean(self, value: Any) -> Any:
        return self.to_python(clean(value))

    def to_python(self, value: Any) -> Any:
        return _text(value) or None

    def explain(self, problem: Problem, typed: Any) -> str:
        """The message for a problem whose path is inside this field's value."""
        return problem.message


class Flag(EntryField):
    widget = forms.CheckboxInput

    def to_python(self, value: Any) -> Any:
        return bool(value)


class Number(EntryField):
    widget = forms.TextInput({"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        text = str("" if value is None else value).strip()
        try:
            return clean(json.loads(text))
        except ValueError:
            return text or None


class Several(EntryField):
    widget = Checkboxes

    def to_python(self, value: Any) -> Any:
        return sorted(value or []) or None


class Lines(EntryField):
    widget = Area

    def shown(self, value: Any) -> Any:
        return "\n".join(value or [])

    def to_python(self, value: Any) -> Any:
        return [line.strip() for line in str(value or "").splitlines() if line.strip()] or None


class Secret(EntryField):
    """It never shows what is saved. Left empty, it counts as unchanged."""

    widget = forms.PasswordInput({"autocomplete": "new-password"}, render_value=True)

    def shown(self, value: Any) -> Any:
        return ""


class Yaml(EntryField):
    widget = Area(CODE)

    def shown(self, value: Any) -> Any:
        return "" if value in (None, {}, []) else writing.dump(value).rstrip("\n")

    def to_python(self, value: Any) -> Any:
        try:
            return reading.read(value or "").data
        except InvalidWorkspace as error:
            problem = error.problems[0]
            raise ValidationError(with_code(f"Line {problem.line or 1}: {problem.message}")) from None

    def explain(self, problem: Problem, typed: Any) -> str:
        if not problem.path:
            return problem.message
        return f"Line {reading.read(typed or '').line_of(problem.path) or 1}, `{problem.place}`: {problem.message}"


class Named(EntryField):
    """A mapping of names to expressions."""

    def __init__(self, *, headings: Sequence[str] = ("Name", "Expression"), **options: Any) -> None:
        super().__init__(widget=Pairs(headings), **options)

    def shown(self, value: Any) -> Any:
        return list((value or {}).items())

    def to_python(self, value: Any) -> Any:
        names = [_text(name) for name, _ in value or []]
        if "" in names or len(set(names)) < len(names):
            raise ValidationError("Each row needs a name, and one that no other row has.")
        return {_text(name): _text(source) for name, source in value or []} or None

    def explain(self, problem: Problem, typed: Any) -> str:
        return f"`{problem.path[0]}`: {problem.message}" if problem.path else problem.message


class Conditions(EntryField):
    widget = Pairs(("Condition", "Message when it does not hold"))

    def shown(self, value: Any) -> Any:
        return [(check["that"], check.get("message", "")) for check in value or []]

    def to_python(self, value: Any) -> Any:
        return [{"that": _text(that), "message": _text(message)} for that, message in value or []] or None

    def explain(self, problem: Problem, typed: Any) -> str:
        return f"Row {int(problem.path[0]) + 1}: {problem.message}" if problem.path else problem.message
